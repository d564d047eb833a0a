"""Every service in its own process, on Kafka, Postgres and Triton, while things go wrong."""

import itertools
import json
import random
import threading
import time

import psycopg
import pytest
from websockets.sync.client import connect

from sessionlens import wiring
from sessionlens_common.events import DEAD, TurnEvent, topics
from tests.support.calls import begin, finished, insist, record
from tests.support.clinic import SERVICES
from tests.support.kafka import inject, on_kafka
from tests.support.sessions import CALM, assert_same, embedded, fiction
from tests.support.stack import answers, free_port, wait_for
from tests.support.traces import MARKER

pytestmark = pytest.mark.platform

TOPICS = topics(wiring.steps())


def test_a_live_session_is_pushed_and_equals_the_embedded_run(clinic):
    with clinic.client("tess") as tess:
        sid = begin(tess, client=MARKER, condition="anxiety")
        url = f"{clinic.url.replace('http', 'ws')}/sessions/{sid}/follow"
        turns, seen = [*CALM, {"speaker": "client", "text": f"I grew up in {MARKER}."}], {}
        with connect(url, additional_headers=clinic.headers("sue"), proxy=None) as socket:
            for index, turn in enumerate(turns):
                insist(tess, "POST", f"/sessions/{sid}/turns", {"index": index, "turns": [turn]})
                while seen.get(index, {}).get("status") != "done":
                    seen |= {t["index"]: t for t in json.loads(socket.recv(90))["turns"]}
    [expected] = embedded(turns, client=MARKER, therapist="tess", condition="anxiety")
    assert_same(list(seen.values()), expected)

    tagger = clinic.services["multi-tagger"]
    assert tagger.metric("sessionlens_turns_total", lane="live") >= len(turns)
    assert tagger.metric("sessionlens_codes_total") >= sum(len(turn["codes"]) for turn in expected)
    for name, service in clinic.services.items():
        assert service.metric("sessionlens_model_info", service=name) == 1
        assert any(sample.name == "sessionlens_consumer_lag" for sample in service.metrics())
        assert sid not in repr(service.metrics())
    assert MARKER.encode() not in b"".join(on_kafka(clinic, TOPICS))


def test_migrate_can_be_repeated_and_doctor_finds_all_well(clinic):
    assert "(0 created)" in clinic.run("migrate").stdout
    assert [line[:2] for line in clinic.run("doctor").stdout.splitlines()] == ["ok"] * 4


def test_doctor_names_the_fix_for_each_fault(clinic, postgres, tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    done = clinic.run(
        "doctor",
        check=False,
        SESSIONLENS_KAFKA=nowhere,
        SESSIONLENS_TRITON=nowhere,
        SESSIONLENS_DATABASE_URL=postgres.new_database(),
    )
    _, database, broker, triton = done.stdout.splitlines()
    assert done.returncode == 1
    assert "sessionlens migrate" in database
    assert "SESSIONLENS_KAFKA" in broker
    assert "SESSIONLENS_TRITON" in triton


def test_a_turn_that_cannot_succeed_holds_up_no_other_and_can_be_resent(clinic, triton):
    turns = [*CALM[:3], {"speaker": "client", "text": f"{MARKER} " + "well " * 30}, *CALM[4:]]
    [expected] = embedded(turns, therapist="tess")
    triton.poison.write_text("25")
    with clinic.client("tess") as tess:
        sid = record(tess, turns)
        got = finished(tess, sid)
        triton.poison.unlink()

        assert [t["index"] for t in got if t["status"] == "not-screened"] == [3]
        for index in (0, 1, 2, 4, 5, 6, 7):
            assert got[index]["codes"] == expected[index]["codes"]
            assert got[index]["alliance"] == pytest.approx(expected[index]["alliance"], abs=1e-3)
        assert [(t["recommendation"], t["withheld"]) for t in got[3::2]] == [
            (None, "not-screened")
        ] * 3
        letters = [json.loads(value) for value in on_kafka(clinic, [DEAD])]
        assert {(x["event"]["session"], x["event"]["index"]) for x in letters} == {(sid, 3)}
        assert "sessionlens resend" in clinic.run("doctor", check=False).stdout

        assert clinic.run("resend", token="robot").stdout == "1 turns were sent again.\n"
        assert_same(finished(tess, sid), expected)


class Load(threading.Thread):
    """Live sessions that keep talking, retrying and being corrected until they are told to stop."""

    def __init__(self, clinic):
        super().__init__(daemon=True)
        self.clinic, self.stopping = clinic, threading.Event()
        self.acknowledged, self.error = {}, None

    def run(self):
        try:
            with self.clinic.client("tess") as tess:
                for round_ in itertools.count():
                    if self.stopping.is_set():
                        return
                    self.talk(tess, round_, random.Random(round_))
        except Exception as error:
            self.error = error

    def talk(self, tess, round_, chance):
        scripts = {
            begin(tess, key=f"{round_}-{n}"): script[:40]
            for n, script in enumerate(chance.sample(fiction(), 4))
        }
        for index, (sid, script) in itertools.product(range(40), scripts.items()):
            if self.stopping.wait(0.03):
                return
            body = {"index": index, "turns": script[index : index + 1]}
            for _ in range(chance.choice([1, 1, 2])):
                insist(tess, "POST", f"/sessions/{sid}/turns", body)
            said = self.acknowledged.setdefault(sid, [])
            said.append(script[index])
            if chance.random() < 0.04:
                at = chance.randrange(len(said))
                said[at] = chance.choice(CALM)
                insist(tess, "PATCH", f"/sessions/{sid}/turns/{at}", said[at])


def test_every_acknowledged_turn_gets_one_right_result_through_every_fault(
    clinic, postgres, broker, triton, starter
):
    load = Load(clinic)
    load.start()

    def carry_on():
        """Fail early if the platform does not recover, and let the next fault hit live work."""
        for service in clinic.services.values():
            service.ready()
        with clinic.client("tess") as tess:
            finished(tess, record(tess, CALM[:2]))
        assert load.error is None

    for name in SERVICES:
        time.sleep(1)
        clinic.services[name].kill()
        clinic.services[name].start()
    carry_on()

    postgres.crash()
    wait_for(lambda: not answers(f"{clinic.url}/health/ready"), "the gateway to notice")
    assert answers(f"{clinic.url}/health/live")
    postgres.start()
    carry_on()

    triton.kill()
    tagger = clinic.services["multi-tagger"]
    retries = tagger.metric("sessionlens_retries_total")
    wait_for(lambda: tagger.metric("sessionlens_retries_total") > retries + 2, "retries")
    assert not answers(f"{tagger.operations}/health/ready")
    triton.start()
    carry_on()

    if broker.ours:
        broker.kill()
        before = sum(map(len, list(load.acknowledged.values())))
        wait_for(lambda: sum(map(len, list(load.acknowledged.values()))) > before + 20, "turns")
        broker.start()
        clinic.run("migrate")
        carry_on()

    replicas = [clinic.launch(name) for name in ("multi-tagger", "policy-recommender")]
    for replica in replicas:
        wait_for(lambda r=replica: r.ready().metric("sessionlens_turns_total"), "a replica's share")

    stale = [
        TurnEvent(session=sid, index=index, revision=revision, bundle=starter.version, time=0)
        for sid in [*list(load.acknowledged)[-3:], "0" * 32]
        for index in (45, 7, 3, 3, 0)
        for revision in (9, 1, 0)
    ]
    malformed = [b"", b"\xff\x00", b"[1]", b'{"session": 3}', b"[" * 5000, None, MARKER.encode()]
    values = [event.model_dump_json().encode() for event in stale] + malformed
    headers = [("content-type", b"\xff")]
    inject(clinic, [(name, value, headers) for name in TOPICS if name != DEAD for value in values])
    carry_on()
    assert [replica.terminate() for replica in replicas] == [0, 0]
    carry_on()

    load.stopping.set()
    load.join()
    assert load.error is None
    expected = embedded(*load.acknowledged.values(), therapist="tess")
    with clinic.client("sue") as sue:
        for sid, right in zip(load.acknowledged, expected, strict=True):
            # A flag outlives the words that raised it, until a person closes it.
            for flag in insist(sue, "GET", "/flags?limit=1000"):
                if flag["session"] == sid and "R" not in right[flag["index"]]["codes"]:
                    path = f"/sessions/{sid}/turns/{flag['index']}/flag/close"
                    sue.post(path, json={"note": "Corrected."})
            assert_same(finished(sue, sid), right)
    with psycopg.connect(clinic.env["SESSIONLENS_DATABASE_URL"]) as db:
        [counts] = db.execute(
            "SELECT (SELECT count(*) FROM turn), (SELECT count(*) FROM result), "
            "(SELECT count(*) FROM pending)"
        )
    assert counts == (counts[0], 4 * counts[0], 0)

    letters = on_kafka(clinic, [DEAD])
    assert sum(b"Malformed" in letter for letter in letters) >= len(malformed)
    logs = "".join(service.log.read_text() for service in clinic.started)
    assert "will retry" in logs
    assert MARKER not in logs + b"".join(letters).decode()
    assert not any(turn["text"] in logs for turn in CALM)


def test_each_service_drains_and_exits_cleanly_on_sigterm(clinic):
    for service in clinic.services.values():
        service.popen.terminate()
    assert [service.popen.wait(60) for service in clinic.services.values()] == [0] * len(SERVICES)
