"""The compose files, the Dockerfile and the workflow, as their own tools read them."""

import re

import pytest

from tests.deploy.checkout import Checkout
from tests.deploy.images import stages
from tests.deploy.tools import run

OVERRIDES = "docker-compose.yml:deploy/compose/gpu.yml:deploy/compose/grafana.yml"


@pytest.fixture
def checkout(required, tmp_path):
    with required():
        return Checkout(tmp_path).prepare()


def published(services):
    return {
        name: {port.get("host_ip") for port in service["ports"]}
        for name, service in services.items()
        if "ports" in service
    }


def test_the_dockerfile_and_the_workflow_pass_their_linters(tool):
    assert tool("hadolint", "Dockerfile").stdout == ""
    assert tool("actionlint", ".github/workflows/ci.yml").stdout == ""


def test_secrets_are_random_private_and_kept(checkout, starter):
    first, file = checkout.settings(), checkout.folder / ".env"
    assert len({first["POSTGRES_PASSWORD"], first["GRAFANA_PASSWORD"]}) == 2
    assert re.fullmatch("[0-9a-f]{48}", first["POSTGRES_PASSWORD"])
    assert file.stat().st_mode & 0o777 == 0o600
    assert checkout.prepare().settings() == first
    assert (checkout.folder / "bundles" / f"starter-{starter.version}" / "manifest.json").exists()

    file.write_text("SESSIONLENS_AUDIO=false")  # with no line end
    again = checkout.prepare().settings()
    assert again["SESSIONLENS_AUDIO"] == "false"
    assert again["POSTGRES_PASSWORD"] != first["POSTGRES_PASSWORD"]


@pytest.mark.parametrize("password", ["POSTGRES_PASSWORD", "GRAFANA_PASSWORD"])
def test_there_is_no_default_password(checkout, password):
    checkout.set(**{password: ""})
    done = run(checkout.compose, "config", "--quiet", cwd=checkout.folder, check=False)
    assert done.returncode != 0
    assert "run make up" in done.stderr


def test_only_the_gateway_and_the_monitor_are_published_or_near_the_outside(checkout):
    config = checkout.config()
    assert published(config["services"]) == {"gateway": {"127.0.0.1"}, "monitor": {"127.0.0.1"}}
    routed = {name for name, network in config["networks"].items() if not network.get("internal")}
    outward = {n for n, s in config["services"].items() if routed & set(s.get("networks", ()))}
    assert outward == {"gateway", "monitor", "prometheus"}


def test_each_secret_reaches_only_those_who_need_it_and_settings_reach_all(checkout):
    checkout.set(
        COMPOSE_PROFILES="tls,jobs",
        SESSIONLENS_SMTP_URL="smtp://mail-secret",
        SESSIONLENS_WEBHOOK_URL="https://hook-secret",
        SESSIONLENS_TEXT_DAYS="36500",
    )
    services, settings = checkout.config()["services"], checkout.settings()

    def told(name):
        return {n for n, s in services.items() if settings[name] in str(s.get("environment"))}

    storing = {"migrate", "gateway", "asr-diarize", "multi-tagger", "alliance-scorer"}
    storing |= {"topic-labeler", "policy-recommender"}
    assert told("POSTGRES_PASSWORD") == {"postgres", *storing}
    assert told("GRAFANA_PASSWORD") == {"grafana"}
    assert told("SESSIONLENS_SMTP_URL") == told("SESSIONLENS_WEBHOOK_URL") == {"gateway"}
    assert {
        name
        for name, service in services.items()
        if service.get("environment", {}).get("SESSIONLENS_TEXT_DAYS") == "36500"
    } == storing


def test_every_container_is_pinned_confined_and_looked_after(checkout):
    checkout.set(COMPOSE_PROFILES="tls,jobs")
    for name, service in checkout.config()["services"].items():
        if "build" in service:
            assert stages()[service["build"]["target"]].user == "10001:10001"
        else:
            assert re.search(r":v?\d+\.\d+", service["image"])
        assert service["cap_drop"] == ["ALL"]
        if name not in ("migrate", "export-triton", "trainer"):
            assert service["restart"] == "unless-stopped"
            assert service["healthcheck"]["test"]
        for volume in service.get("volumes", ()):
            assert volume["type"] == "volume" or (checkout.folder / volume["source"]).exists()


def test_the_overrides_add_a_gpu_and_grafana_on_loopback(checkout):
    checkout.set(COMPOSE_FILE=OVERRIDES, COMPOSE_PROFILES="jobs")
    services = checkout.config()["services"]
    assert published(services)["grafana"] == {"127.0.0.1"}
    assert "build" not in services["triton"]
    assert "--gpu" in services["export-triton"]["command"]
    for name in ("triton", "trainer"):
        [device] = services[name]["deploy"]["resources"]["reservations"]["devices"]
        assert device["capabilities"] == ["gpu"]
