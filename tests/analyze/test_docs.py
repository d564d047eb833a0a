"""The manual stays true to the product."""

import re
import shlex

import pytest
import typer

from sessionlens.cli import app
from sessionlens_common.settings import Settings
from tests.support.stack import ROOT

PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"(?<!!)\[[^]]*]\((?!https:)([^)#]*)#?([^)]*)\)", text(page)):
        headings = re.findall(r"^#+ (.+)", text(page.parent / file if file else page), re.M)
        anchors = {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings}
        assert anchor in {"", *anchors}


def test_the_python_example_runs(capsys):
    [example] = re.findall(r"```python\n(.*?)```", text("docs/analyze.md"), re.S)
    exec(example, {})
    assert "client" in capsys.readouterr().out.splitlines()[-1]


def test_every_setting_is_documented():
    documented = set(re.findall(r"`([A-Z_]+)`", text("docs/platform.md")))
    assert {name.upper() for name in Settings.model_fields} <= documented


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_option_and_make_target_exists(page):
    targets = re.findall(r"^([\w-]+):", text("Makefile"), re.M)
    assert set(re.findall(r"(?:^|`)make ([\w-]+)", text(page), re.M)) <= set(targets)
    for line in re.findall(r"(?:^|`)sessionlens ([a-z][^`#\n]*)", text(page), re.M):
        command, words = typer.main.get_command(app), shlex.split(line)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        assert set(re.findall(r"--[\w-]+", line)) <= known, line
