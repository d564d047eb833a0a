"""`sessionlens serve` alone, and `sessionlens replay` against it."""

import json
import signal
import subprocess

import psutil
import pytest

from sessionlens.replay import _spoken_by, archive
from sessionlens_common.transcript import Turn
from tests.support.clinic import PASSWORD, Clinic
from tests.support.sessions import CALM, assert_same, embedded, fiction, second_bundle
from tests.support.stack import COMMAND, wait_for

REPLAY = ("replay", "--consent", "analysis")


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laptop")
    made = Clinic(folder, {})
    try:
        yield made.open([None])
    finally:
        made.close()


def sessions(laptop, prefix):
    with laptop.client("sue") as sue:
        found = sue.get("/sessions").json()
    return sorted(
        (s for s in found if (s["client"] or "").startswith(prefix)),
        key=lambda s: s["client"] or "",
    )


def test_it_listens_on_loopback_only(laptop):
    held = psutil.Process(laptop.services[None].popen.pid).net_connections()
    assert {c.laddr.ip for c in held if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_folder_says_which_kinds_of_file_it_left_out(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"turns": CALM}))
    for name in ("b.PDF", "c.pdf", "d.doc", ".DS_Store"):
        (tmp_path / name).touch()
    said = []
    assert [found.id for found in archive([tmp_path], None, said.append)] == ["a-1"]
    assert said == [f"{tmp_path}: left out 3 of its files, which are not read: .doc, .pdf"]


def test_an_interrupted_replay_goes_on_without_duplicates_and_keeps_dates(laptop, tmp_path):
    scripts = [script[:30] for script in fiction()[:3]]
    records = [
        {"client": f"r{n}", "therapist": "tess", "date": f"2019-03-0{n + 1}", "turns": script}
        for n, script in enumerate(scripts)
    ]
    (tmp_path / "2019").mkdir()
    (tmp_path / "2019" / "march.jsonl").write_text("\n".join(map(json.dumps, records)))

    paced = subprocess.Popen(
        [*COMMAND, *REPLAY, tmp_path, "--speed", "8"], env=laptop.environment("robot")
    )
    wait_for(lambda: sum(s["turns"] for s in sessions(laptop, "r")) > 3, "some turns")
    paced.send_signal(signal.SIGINT)
    assert paced.wait(30) != 0
    assert sum(s["turns"] for s in sessions(laptop, "r")) < 90

    for _ in range(2):
        assert laptop.run(*REPLAY, tmp_path, token="robot").stdout.startswith("3 sessions")
    with laptop.client("sue") as sue:
        for session, record in zip(sessions(laptop, "r"), records, strict=True):
            assert session["date"].startswith(record["date"])
            [expected] = embedded(record["turns"], client=record["client"], therapist="tess")
            assert_same(sue.get(f"/sessions/{session['id']}/turns").json()["turns"], expected)


def test_what_cannot_be_sent_is_named_and_the_rest_goes(laptop, tmp_path):
    records = [
        {"id": who, "client": f"m-{who}", "therapist": who, "turns": CALM}
        for who in ("ghost", "tess")
    ]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "empty.txt").touch()
    done = laptop.run(*REPLAY, tmp_path, token="robot", check=False)
    assert done.returncode == 1
    assert sorted("empty" in line for line in done.stderr.splitlines()) == [False, True]
    assert [s["client"] for s in sessions(laptop, "m-")] == ["m-tess"]

    laptop.run(
        *REPLAY, tmp_path / "corpus.jsonl", "--owner", "tess", "--user", "sue", stdin=PASSWORD
    )
    assert [s["client"] for s in sessions(laptop, "m-")] == ["m-ghost", "m-tess"]


def test_an_archive_needs_consent_stated_and_that_overrides_no_refusal(laptop, tmp_path):
    records = [{"id": name, "client": name, "turns": CALM} for name in ("y-asked", "y-refused")]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    laptop.run("consent", "y-refused", "--new", "--withdraw", "analysis", token="tess")

    assert "--consent analysis" in laptop.run("replay", tmp_path, token="tess", check=False).stderr
    assert sessions(laptop, "y-") == []
    done = laptop.run(*REPLAY, tmp_path, token="tess", check=False)
    assert "y-refused: this client has refused" in done.stderr
    assert [s["client"] for s in sessions(laptop, "y-")] == ["y-asked"]


def test_stored_sessions_move_to_a_new_bundle(laptop, tmp_path):
    (tmp_path / "one.jsonl").write_text(json.dumps({"client": "n1", "turns": CALM}))
    laptop.run(*REPLAY, tmp_path / "one.jsonl", token="tess")
    assert laptop.services[None].terminate() == 0
    second = second_bundle(tmp_path)
    laptop.env["SESSIONLENS_MODELS"] = str(second.path)
    laptop.services[None] = laptop.launch(None).ready()

    laptop.run("replay", "--reanalyse", token="robot")
    assert {session["model_version"] for session in sessions(laptop, "")} == {second.version}


def test_the_real_pace_follows_the_times_or_else_the_words():
    timed = [
        Turn(speaker="client", text="Yes.", start=s, end=e) for s, e in ((600, 604), (610, 612))
    ]
    assert _spoken_by(timed) == [4, 12]
    assert _spoken_by([Turn(speaker="client", text="word " * 25)] * 2) == [10, 20]
