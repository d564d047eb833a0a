"""Recordings and live sound through `sessionlens serve`, with real models."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from benchmarks.speech_scores import compare
from sessionlens_common.audio import RATE
from tests.support.clinic import Clinic
from tests.support.sessions import AGREED
from tests.support.speech import SCRIPT, SMALLEST, pcm, save, speak
from tests.support.stack import COMMAND, wait_for


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    made = Clinic(tmp_path_factory.mktemp("laptop"), SMALLEST)
    try:
        made.run("fetch-models")
        yield made.open([None])
    finally:
        made.close()


@pytest.fixture
def tess(laptop):
    with laptop.client("tess") as client:
        yield client


def count(laptop, table, sid):
    with closing(sqlite3.connect(laptop.folder / "data" / "sessionlens.db")) as db:
        return db.execute(f"SELECT count(*) FROM {table} WHERE session_id = ?", [sid]).fetchone()[0]


def described(tess, sid):
    return tess.get(f"/sessions/{sid}").raise_for_status().json()


def heard(tess, sid):
    wait_for(lambda: (s := described(tess, sid))["ended_at"] and s["finished"] == s["turns"], sid)
    return tess.get(f"/sessions/{sid}/turns?limit=1000").json()["turns"]


def assert_said(turns, script, wrong=0.1):
    words, errors, matched, right = compare(script, [(t["speaker"], t["text"]) for t in turns])
    assert turns[0]["speaker"] == script[0][0]
    assert errors <= wrong * words
    assert right >= 0.98 * matched


def latest(tess):
    return tess.get("/sessions").json()[0]["id"]


def stream(laptop, sid, who="tess"):
    url = f"{laptop.url.replace('http', 'ws')}/sessions/{sid}/audio"
    return connect(url, additional_headers=laptop.headers(who), proxy=None)


def restart(laptop):
    laptop.services[None].kill()
    laptop.services[None].start().ready()


def test_a_replayed_recording_flows_like_text_and_leaves_no_sound(laptop, tess, tmp_path):
    file = save(tmp_path / "session.m4a", speak().mixed, "aac", 44_100)
    for _ in range(2):
        done = laptop.run("replay", file, "--consent=analysis", "--client=a", token="tess")
    assert "too short to score" in done.stderr
    [session] = [s for s in tess.get("/sessions").json() if s["client"] == "a"]
    turns = heard(tess, sid := session["id"])
    assert_said(turns, SCRIPT)
    assert "R" in turns[3]["codes"]
    assert (count(laptop, "chunk", sid), count(laptop, "heard", sid)) == (0, 0)
    assert tess.get(f"/sessions/{sid}/recording").status_code == 404
    stored = b"".join(f.read_bytes() for f in (laptop.folder / "data").glob("*.db*"))
    assert file.read_bytes()[20_000:20_064] not in stored


def test_a_kept_recording_plays_from_anywhere_until_that_consent_goes(laptop, tess, tmp_path):
    data = save(tmp_path / "a.mp3", speak(SCRIPT[:2]).mixed, "mp3").read_bytes()
    session = tess.post("/sessions", json={"consent": ["analysis", "audio"]}).json()
    path = f"/sessions/{session['id']}/recording"
    tess.put(path, params={"suffix": "mp3"}, content=data).raise_for_status()
    heard(tess, session["id"])
    assert tess.get(path).content == data
    assert tess.get(path, headers={"Range": "bytes=900-999"}).content == data[900:1000]
    assert count(laptop, "heard", session["id"]) == 0

    tess.put(f"/clients/{session['client_id']}/consent/audio", json={"granted": False})
    assert (tess.get(path).status_code, count(laptop, "chunk", session["id"])) == (404, 0)


def test_a_damaged_upload_is_named_in_the_queue_and_can_be_sent_again(tess, tmp_path):
    sid = tess.post("/sessions", json=AGREED).json()["id"]
    path = f"/sessions/{sid}/recording?suffix=wav"
    tess.put(path, content=b"RIFF and no more").raise_for_status()
    assert heard(tess, sid) == []
    assert "damaged" in described(tess, sid)["audio"]["error"]
    wait_for(lambda: f'{sid}"' in json.dumps(tess.get("/queue").json()["unscreened"]), "its row")

    tess.put(path, content=save(tmp_path / "a.wav", speak().mixed).read_bytes()).raise_for_status()
    assert_said(heard(tess, sid), SCRIPT)


def test_a_long_job_reports_progress_and_survives_a_killed_worker(laptop, tess, tmp_path):
    file = save(tmp_path / "a.flac", speak().mixed, "flac", repeat=10)
    sid = tess.post("/sessions", json=AGREED).json()["id"]
    tess.put(f"/sessions/{sid}/recording?suffix=flac", content=file.read_bytes())
    reached = wait_for(lambda: described(tess, sid)["audio"]["transcribed"], "a step", pause=0.02)
    restart(laptop)
    session = described(tess, sid)
    assert reached <= session["audio"]["transcribed"] < session["audio"]["seconds"]

    assert_said(heard(tess, sid), SCRIPT * 10)
    redone = laptop.services[None].metric("sessionlens_audio_seconds_total")
    assert redone <= session["audio"]["seconds"] - reached + 1
    assert described(tess, sid)["unreliable"] == []


def test_listen_gives_turns_as_they_end_and_loses_nothing_to_a_restart(laptop, tess, tmp_path):
    sound, before = speak().mixed, latest(tess) if tess.get("/sessions").json() else None
    file = save(tmp_path / "a.wav", sound)
    command = [*COMMAND, "listen", file, "--consent=analysis,audio"]
    with subprocess.Popen(command, env=laptop.environment("tess")) as listening:
        sid = wait_for(
            lambda: [
                s["id"] for s in tess.get("/sessions?under_way=1").json() if s["id"] != before
            ],
            "the session",
        )[0]
        wait_for(lambda: described(tess, sid)["finished"] >= 2, "two turns")
        assert listening.poll() is None
        restart(laptop)
    assert listening.returncode == 0
    assert_said(heard(tess, sid), SCRIPT, wrong=0.15)  # live clips are short, and cut by timing
    assert tess.get(f"/sessions/{sid}/recording").content[44:] == pcm(sound).tobytes()
    assert described(tess, sid)["open_flag"]
    assert count(laptop, "heard", sid) == 0


def test_withdrawing_consent_stops_live_sound_at_once(laptop, tess):
    session, second = tess.post("/sessions", json=AGREED).json(), bytes(2 * RATE)
    with stream(laptop, session["id"]) as socket:
        socket.send(second)
        assert [json.loads(socket.recv(30))["received"] for _ in range(2)] == [0, len(second)]
        tess.put(f"/clients/{session['client_id']}/consent/analysis", json={"granted": False})
        socket.send(second)
        with pytest.raises(ConnectionClosed, match="withdrawn consent"):
            socket.recv(30)
    assert count(laptop, "chunk", session["id"]) == 0


def test_nobody_streams_into_a_session_that_they_may_not_see(laptop, tess):
    sid = tess.post("/sessions", json=AGREED).json()["id"]
    for who, status in (("root", 403), ("robot", 404)):
        with pytest.raises(InvalidStatus, match=str(status)):
            stream(laptop, sid, who)
