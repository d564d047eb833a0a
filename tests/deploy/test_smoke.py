"""The compose deployment at work. With TEST_COMPOSE=1, the one that `make up` has started."""

import itertools
import os
import re
import secrets
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from websockets.sync.client import connect

from tests.deploy.containers import Containers
from tests.deploy.processes import Processes
from tests.deploy.queries import ALERTS, PANELS
from tests.deploy.tools import run
from tests.support.calls import begin, finished, insist, record
from tests.support.sessions import (
    CALM,
    assert_same,
    embedded,
    second_bundle,
    with_disclosure,
)
from tests.support.stack import COMMAND, wait_for

pytestmark = pytest.mark.platform

DOCKER = bool(os.environ.get("TEST_COMPOSE"))
without_docker = pytest.mark.skipif(DOCKER, reason="it reaches inside the processes")
PASSWORD = secrets.token_hex(16)


@pytest.fixture(scope="module")
def deployment(required, tmp_path_factory):
    with required():
        made = Containers() if DOCKER else Processes(tmp_path_factory.mktemp("compose"))
    try:
        with required():
            made.open()
        yield made
    finally:
        made.close()


@pytest.fixture(scope="module")
def therapist(deployment):
    def log_in(name):
        login = insist(client, "POST", "/login", {"name": name, "password": PASSWORD})
        client.headers["Authorization"] = f"Bearer {login['token']}"

    deployment.run("migrate", "create-admin", "root", stdin=PASSWORD)
    with httpx.Client(base_url=deployment.gateway, timeout=30, trust_env=False) as client:
        log_in("root")
        account = {"name": "tess", "role": "therapist", "password": PASSWORD}
        insist(client, "POST", "/accounts", account)
        insist(client, "PATCH", "/accounts/tess", {"live_view": True})
        log_in("tess")
        yield client


def series(deployment, expression):
    answer = deployment.query(expression)
    assert answer["status"] == "success", answer
    return answer["data"]["result"]


def test_a_session_is_replayed(deployment, therapist, tmp_path):
    file = tmp_path / "session.txt"
    file.write_text("".join(f"{turn['speaker'].title()}: {turn['text']}\n" for turn in CALM))
    replay = [*COMMAND, "replay", file, "--consent=analysis", "--user=tess", "--owner=tess"]
    done = run(*replay, f"--url={deployment.gateway}", stdin=PASSWORD)
    assert done.stdout.startswith("1 session stored and analysed; 0 not")


def test_doctor_finds_all_well(deployment):
    assert "ok    triton: serves the bundle" in deployment.run("multi-tagger", "doctor")


def test_the_monitor_logs_a_therapist_in_through_the_gateway(deployment, therapist):
    with httpx.Client(base_url=deployment.monitor, timeout=30, trust_env=False) as browser:
        assert browser.get("/").status_code == 401
        browser.post("/login", data={"name": "tess", "password": PASSWORD})
        assert "<html" in browser.get("/").raise_for_status().text


def test_prometheus_answers_every_query_of_the_dashboard_and_the_alerts(deployment, therapist):
    sid = record(therapist, with_disclosure())
    assert "R" in finished(therapist, sid)[3]["codes"]

    # A quiet alert gives no series, so each series that it reads must be there.
    read = {
        selector
        for expression in ALERTS.values()
        for selector in re.findall(r"\b(?:up|sessionlens_\w+)\b(?:\{.*?})?", expression)
    }
    drawn = {query for title, queries in PANELS.items() if title != "Alerts" for query in queries}
    seen = {"sessionlens_oldest_open_flag_seconds > 0", "count(up == 1) == 6"}
    for expression in sorted(read | drawn | seen):
        wait_for(lambda e=expression: series(deployment, e), expression, seconds=60, pause=0.3)
    assert [name for name, expression in ALERTS.items() if series(deployment, expression)] == []


@without_docker
def test_no_service_image_holds_torch_and_the_monitor_has_no_database_driver(deployment):
    def holds(image, package):
        return any(deployment.folder.glob(f"images/{image}/lib/*/site-packages/{package}"))

    assert not any(holds(image, "torch") for image in ("server", "asr", "monitor"))
    assert holds("server", "psycopg")
    assert not holds("monitor", "psycopg")


@without_docker
def test_the_proxy_serves_tls_and_websockets_and_logs_no_path(deployment, therapist):
    host, root = deployment.host("proxy"), deployment.root("proxy")
    trust = ssl.create_default_context(cafile=root / "data/caddy/pki/authorities/local/root.crt")
    sid = record(therapist, CALM[:1])
    login = {"Authorization": therapist.headers["Authorization"]}
    url = f"wss://{host}:8443/sessions/{sid}/follow"
    with connect(url, ssl=trust, additional_headers=login, proxy=None) as socket:
        assert CALM[0]["text"] in socket.recv(30)
    with httpx.Client(verify=trust, trust_env=False) as browser:
        assert browser.get(f"https://{host}:4443/_stcore/health").text == "ok"
        assert browser.get(f"https://{host}:3443/{sid}").status_code == 502  # Grafana is not run
    log = deployment.running["proxy"].log
    wait_for(lambda: '"status":502' in log.read_text(), "the proxy's complaint")
    assert sid not in log.read_text()


@without_docker
def test_a_bundle_rolls_out_and_back_while_sessions_go_on(deployment, therapist, starter):
    said, stopping = {}, threading.Event()

    def another():
        said[sid := begin(therapist)] = []
        return sid

    def talk():
        while not stopping.wait(0.5):
            for sid, turns in list(said.items()):
                body = {"index": len(turns), "turns": [CALM[len(turns) % len(CALM)]]}
                insist(therapist, "POST", f"/sessions/{sid}/turns", body)
                turns.extend(body["turns"])

    def version(sid):
        return insist(therapist, "GET", f"/sessions/{sid}")["model_version"]

    second = second_bundle(deployment.folder / "bundles")
    with ThreadPoolExecutor() as pool:
        talking = pool.submit(talk)
        try:
            for models in ("/bundles/second", ""):
                another()
                deployment.checkout.set(SESSIONLENS_MODELS=models)
                deployment.up()
            last = another()
            wait_for(lambda: said[last] or talking.done(), "a turn after the roll-back")
        finally:
            stopping.set()
    talking.result()

    assert list(map(version, said)) == [starter.version, second.version, starter.version]
    for sid, right in zip(said, embedded(*said.values(), therapist="tess"), strict=True):
        assert_same(finished(therapist, sid), right)


@without_docker
def test_no_service_writes_beside_its_volumes(deployment):
    for name, service in deployment.services.items():
        mounts = itertools.chain(["/tmp"], (v["target"] for v in service.get("volumes", ())))
        written = {path.name for path in deployment.root(name).glob("*")}
        assert written <= {mount.split("/")[1] for mount in mounts}, name


def test_a_stopped_service_raises_its_alert_on_the_dashboard(deployment):
    deployment.stop("topic-labeler")

    def down():
        alerts = (found["metric"] for found in series(deployment, *PANELS["Alerts"]))
        return {a["job"] for a in alerts if a["alertname"] == "SessionLensServiceDown"}

    wait_for(lambda: down() == {"sessionlens-topic-labeler"}, "the alert", pause=0.3)
