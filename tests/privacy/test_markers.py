"""The whole platform, with a marker word in all that it is given, while things go wrong."""

import json
import re
import threading
from contextlib import suppress

import httpx
import psutil
import pytest

from sessionlens import wiring
from sessionlens_common.events import DEAD, topics
from sessionlens_common.store import Store
from tests.support.calls import begin, finished, insist, record
from tests.support.clinic import PASSWORD, SERVICES, Clinic
from tests.support.kafka import inject, on_kafka
from tests.support.sessions import CALM, with_disclosure
from tests.support.speech import SCRIPT, SMALLEST, save, speak
from tests.support.stack import answers, free_port, wait_for
from tests.support.traces import MARKER, files_with, holds, marked, tables_with

pytestmark = pytest.mark.platform

SPOKEN = "pineapple"  # the smallest Whisper can spell this one
TOPICS = topics(wiring.steps())
# Python reports each address that it looks up or connects to, however briefly.
WATCH = """
import os, sys
def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        address = arguments[:2] if event.endswith("info") else arguments[1]
        with open(os.path.join(os.path.dirname(__file__), "addresses"), "a") as out:
            print(*address[:2], file=out)
sys.addaudithook(note)
"""


class Sockets(threading.Thread):
    """Sees what libraries in C open, which Python's hook does not."""

    def __init__(self, clinic):
        super().__init__(daemon=True)
        self.clinic, self.seen, self.stopping = clinic, set(), threading.Event()

    def run(self):
        while not self.stopping.wait(0.3):
            for service in list(self.clinic.started):
                with suppress(psutil.Error):
                    held = psutil.Process(service.popen.pid).net_connections()
                    served = {c.laddr.port for c in held if c.status == psutil.CONN_LISTEN}
                    self.seen |= {c.raddr for c in held if c.raddr and c.laddr.port not in served}


@pytest.fixture(scope="module")
def clinic(postgres, broker, triton, tmp_path_factory):
    folder, watch = tmp_path_factory.mktemp("clinic"), tmp_path_factory.mktemp("watch")
    (watch / "sitecustomize.py").write_text(WATCH)
    (folder / "tmp").mkdir()
    env = broker.env | SMALLEST
    Clinic(folder, env).run("fetch-models")
    env |= {
        "SESSIONLENS_DATABASE_URL": postgres.new_database(),
        "SESSIONLENS_TRITON": triton.address,
        "SESSIONLENS_WEBHOOK_URL": f"http://127.0.0.1:{free_port()}",  # nothing answers there
        "SESSIONLENS_RESEND_SECONDS": "3",
        "SESSIONLENS_LOG_LEVEL": "DEBUG",
        "TMPDIR": str(folder / "tmp"),
        "PYTHONPATH": str(watch),
    }
    made = Clinic(folder, env)
    made.addresses, made.sockets = watch / "addresses", Sockets(made)
    made.sockets.start()
    try:
        yield made.open([*SERVICES, "asr-diarize"]).open_monitor()
    finally:
        made.sockets.stopping.set()
        made.close()


@pytest.fixture(scope="module")
def errors(clinic, postgres, triton, tmp_path_factory):
    """Drives the platform, and gives the error pages and the commands' complaints."""
    outside, failures = tmp_path_factory.mktemp("outside"), []

    def fail(client, *request, **more):
        answer = client.request(*request, **more)
        assert answer.is_error
        failures.append(answer.text)

    with clinic.client("tess") as tess, clinic.client("sue") as sue:
        agreed = {"client": MARKER, "consent": ["analysis", "audio", "training", "research"]}
        sid = record(tess, marked(with_disclosure()), condition=MARKER, **agreed)
        path, said = f"/sessions/{sid}", {"speaker": "client", "text": MARKER}
        finished(tess, sid)
        insist(tess, "POST", f"{path}/turns/1/notes", {"text": MARKER})
        assert insist(sue, "POST", "/search", {"words": MARKER})["hits"]

        script = [SCRIPT[0], ("client", f"I bought a {SPOKEN} at the market on the way here.")]
        recording = save(outside / "a.flac", speak(script).mixed, "flac")
        clinic.run("replay", recording, f"--client={MARKER}", token="tess")
        clinic.run("export-corpus", outside / "corpus.jsonl", token="sue")
        clinic.run("export-client", MARKER, outside / "client.zip", token="sue")

        fail(tess, "POST", f"{path}/turns", json={"index": 0, "turns": [said]})
        fail(tess, "POST", f"{path}/turns", json={"index": 8, "turns": [said | {"end": MARKER}]})
        fail(tess, "POST", f"{path}/turns", content=f'{{"turns": "{MARKER}')
        fail(tess, "GET", f"/sessions/{MARKER}")
        fail(tess, "POST", "/login", json={"name": MARKER, "password": MARKER})
        empty = f"/sessions/{begin(tess, client=MARKER)}"
        for suffix in ("txt", "json", "docx"):
            fail(tess, "PUT", f"{empty}/transcript?suffix={suffix}", content=f"[{MARKER} and so on")
        (damaged := outside / "b.m4a").write_text(MARKER * 100)
        done = clinic.run("replay", damaged, f"--client={MARKER}", token="tess", check=False)
        assert "damaged" in done.stderr
        failures.append(done.stderr)

        triton.poison.write_text("25")
        poisoned = record(tess, [said | {"text": f"{MARKER} " + "well " * 30}], client=MARKER)
        assert finished(tess, poisoned)[0]["status"] == "not-screened"
        triton.poison.unlink()
        inject(clinic, [("turn.recorded", json.dumps({"session": SPOKEN[::-1]}).encode(), [])])

        with httpx.Client(base_url=clinic.monitor, trust_env=False) as browser:
            fail(browser, "POST", "/login", data={"name": MARKER, "password": MARKER})
            browser.post("/login", data={"name": "sue", "password": PASSWORD})
            assert holds(browser.get(f"/files{path}/report").text)
        postgres.crash()
        fail(tess, "POST", f"{path}/turns", json={"index": 8, "turns": [said]})
        postgres.start()
        wait_for(lambda: answers(f"{clinic.url}/health/ready"), "the gateway")
        finished(tess, record(tess, CALM))
    return failures


@pytest.mark.parametrize("marker", [MARKER, SPOKEN])
def test_it_is_in_no_error_metric_event_log_or_temporary_file(clinic, errors, marker):
    logs = "".join(service.log.read_text() for service in clinic.started)
    assert all(sign in logs for sign in ("gave up on turn", "will retry", "was not sent"))
    events = on_kafka(clinic, TOPICS)
    assert len(events) > 4 * len(CALM)
    assert not holds(b"".join(events), marker)
    assert not holds("".join(errors), marker)
    for name in (*SERVICES, "asr-diarize"):
        assert not holds(repr(clinic.services[name].metrics()), marker)
    assert files_with(clinic.folder, marker) == []


@pytest.mark.usefixtures("errors")
def test_a_dead_letter_repeats_nothing_of_a_malformed_event(clinic):
    letters = b"".join(on_kafka(clinic, [DEAD]))
    assert b"Malformed" in letters
    assert not holds(letters, SPOKEN[::-1])


@pytest.mark.usefixtures("errors")
def test_after_erasure_it_is_nowhere_at_all(clinic, tmp_path):
    store = Store.postgres(clinic.env["SESSIONLENS_DATABASE_URL"])
    assert all("turn" in tables_with(store, marker) for marker in (MARKER, SPOKEN))
    clinic.run("backup", tmp_path / "before" / "backup.db")
    clinic.run("hold", MARKER, token="root")
    assert "legal hold" in clinic.run("erase", MARKER, "--yes", token="sue", check=False).stderr
    clinic.run("hold", MARKER, "--release", token="root")
    assert "Erased 5 sessions" in clinic.run("erase", MARKER, token="sue", stdin="y\n").stdout
    clinic.run("audit", clinic.folder / "audit.csv", token="root")
    assert "deletion" in (clinic.folder / "audit.csv").read_text(encoding="utf-8")

    clinic.run("restore", tmp_path / "before" / "backup.db", "--replace")
    clinic.run("backup", clinic.folder / "after.db")
    for marker in (MARKER, SPOKEN):
        assert (tables_with(store, marker), files_with(clinic.folder, marker)) == (set(), [])
    store.engine.dispose()


@pytest.mark.usefixtures("errors")
def test_it_connects_only_to_the_services_that_it_was_given(clinic):
    given = set(re.findall(r"(127\.0\.0\.1):(\d+)", " ".join(clinic.env.values())))
    in_python = {tuple(line.split()) for line in clinic.addresses.read_text().splitlines()}
    seen = {(host.removeprefix("::ffff:"), str(port)) for host, port in clinic.sockets.seen.copy()}
    assert in_python | seen == given
