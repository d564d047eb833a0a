import csv
import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from sessionlens.demo import SESSION as DEMO
from sessionlens.models import STARTER
from sessionlens_common.codes import APPLIES_TO, SUBSCALES
from tests.support.sessions import CALM, DISCLOSURE, with_disclosure
from tests.support.stack import COMMAND, clean_environment

HOSTILE = '<script>alert("x")</script> [bold red]**not bold**[/] \x1b[2J'


def run(folder, *arguments):
    env = clean_environment() | {"HOME": str(folder), "TMPDIR": str(folder), "COLUMNS": "200"}
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def write(path, turns):
    path.write_text("\n".join(f"{t['speaker'].title()}: {t['text']}" for t in turns), "utf-8")
    return path


def test_json_is_the_promised_line_and_nothing_is_left_on_disk(tmp_path, starter):
    done = run(tmp_path, "analyze", DEMO, "--json")
    [result] = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])
    assert (result["id"], result["model_version"]) == ("session", starter.version)
    assert all(
        -1 <= result["summary"]["alliance"][s] <= 1 for s in ("task", "bond", "goal", "overall")
    )

    flagged = False
    for index, turn in enumerate(result["turns"]):
        flagged |= "R" in turn["codes"]
        assert turn["index"] == index
        assert set(turn["probabilities"]) >= {*APPLIES_TO[turn["speaker"]], *turn["codes"]}
        assert all(-1 <= turn["alliance"][scale] <= 1 for scale in ("task", "bond", "goal"))
        assert set(turn["subscales"]) <= {*SUBSCALES, "no-code"}
        assert bool(turn["subscales"]) == (turn["speaker"] == "therapist")
        assert bool(turn["recommendation"]) == (turn["speaker"] == "client" and not flagged)
    assert flagged


def test_each_bad_file_gets_one_line_and_the_good_one_is_analysed(tmp_path):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "binary.txt").write_bytes(bytes(range(256)) * 40)
    write(tmp_path / "alone.txt", CALM[::2])
    write(tmp_path / "good.txt", CALM)
    bad = ["missing.txt", "empty.txt", "binary.txt", "alone.txt"]
    done = run(tmp_path, "analyze", *bad, "good.txt", "--json", "--export", "out.csv")

    assert done.returncode == 1
    *errors, wrote = done.stderr.splitlines()
    assert [name in line for name, line in zip(bad, errors, strict=True)] == [True] * 4
    assert (json.loads(done.stdout)["id"], wrote) == ("good", "Wrote out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as rows:
        assert [row["text"] for row in csv.DictReader(rows)] == [turn["text"] for turn in CALM]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links |= {value for name, value in attributes if name in ("href", "src")}

    def handle_data(self, data):
        self.text += data


def test_speech_stays_text_in_the_summary_and_the_report(tmp_path):
    turns = with_disclosure()
    turns[3]["text"] += f" {HOSTILE}"
    records = [{"id": "<b>one</b>", "turns": turns}, {"turns": CALM[:1]}]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    done = run(tmp_path, "analyze", "corpus.jsonl", "--report", "out.html")

    assert done.returncode == 0
    for expected in (
        DISCLOSURE,
        "[bold red]",
        "Approach mix",
        "Alliance",
        "Talk share",
        "not mean no risk",
    ):
        assert expected in done.stdout
    assert "\x1b" not in done.stdout
    page = Page((tmp_path / "out.html").read_text("utf-8"))
    assert {"svg", "rect", "polyline"} <= page.tags
    assert not {"script", "img", "link"} & page.tags
    assert page.links <= {f"#{name}" for name in page.ids}
    assert all(turn["text"] in page.text for turn in turns)
    assert (tmp_path / "out.html").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--report", "other.txt"], ".html"),
        (["--export", "other.csv"], "already exists"),
        (["--report", "nowhere/out.html"], "cannot write"),
        (["--models", "."], "not a model bundle"),
    ],
)
def test_a_wrong_option_costs_no_file(tmp_path, options, cause):
    files = [write(tmp_path / name, CALM) for name in ("good.txt", "other.txt", "other.csv")]
    done = run(tmp_path, "analyze", "good.txt", *options)
    [line] = done.stderr.splitlines()
    assert (done.returncode, cause in line) == (1, True)
    assert sorted(tmp_path.iterdir()) == sorted(files)
    assert len({file.read_bytes() for file in files}) == 1


def test_a_damaged_bundle_or_one_without_a_safety_model_is_refused(tmp_path):
    bundle = shutil.copytree(STARTER, tmp_path / "bundle")
    next((bundle / "topics").glob("*.json")).write_bytes(b"")
    assert "damaged" in run(tmp_path, "analyze", DEMO, "--models", bundle).stderr
    manifest = json.loads((bundle / "manifest.json").read_text())
    del manifest["parts"]["safety"]
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    assert "no safety model" in run(tmp_path, "analyze", DEMO, "--models", bundle).stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "sqlalchemy"}),
        (["analyze", str(DEMO)], {"torch", "sklearn", "scipy", "fastapi"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "sessionlens", *arguments]
    timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_the_summary_prints_where_output_is_not_utf8(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = run(tmp_path, "analyze", DEMO)
    assert (done.returncode, "Approach mix" in done.stdout) == (0, True)
