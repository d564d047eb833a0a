"""The shell blocks of the getting-started and privacy pages, and the API's example, as typed."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.clinic import PASSWORD, Clinic
from tests.support.speech import SMALLEST, save, speak
from tests.support.stack import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def commands(page):
    return [shlex.split(line)[1:] for block in blocks(page, "sh") for line in block.splitlines()]


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = Clinic(tmp_path, SMALLEST)
    yield made
    made.close()


@pytest.mark.usefixtures("name_model")
def test_a_newcomer_can_follow_the_manual(laptop, tmp_path):
    shutil.copy(ROOT / "tests" / "readers" / "samples" / "zoom-cloud.vtt", "session.vtt")
    save(tmp_path / "session.m4a", speak().mixed, "aac", 44_100)
    (tmp_path / "archive").mkdir()
    shutil.copy("session.vtt", "archive")

    def follow(page):
        for words in commands(page):
            if words == ["serve"]:
                laptop.open([None])  # with the accounts that the page makes in the monitor
            else:
                token = "robot" if words[0] == "replay" else None
                yield laptop.run(*words, token=token, stdin=f"{PASSWORD}\ny\n").stdout

    transcript, recording, _, replayed = follow("getting-started.md")
    assert "14 turns" in transcript
    assert "6 turns" in recording
    assert replayed.startswith("1 session")

    [example] = blocks("api.md", "python")
    env = laptop.environment("tess") | {"no_proxy": "127.0.0.1"}
    assert "Sleep" in subprocess.check_output([sys.executable, "-c", example], env=env, text=True)

    assert "Erased 1 session." in "".join(follow("privacy.md"))
    assert "lay awake" in (tmp_path / "store.jsonl").read_text("utf-8")
    assert len(zipfile.ZipFile("record.zip").namelist()) == 2
    assert "sue,deletion" in (tmp_path / "audit.csv").read_text("utf-8")
