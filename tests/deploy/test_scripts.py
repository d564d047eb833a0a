"""What `make up` and `make status` say, given the answers of a stand-in for Docker."""

import os

import pytest

from tests.deploy.checkout import Checkout
from tests.deploy.tools import run

DOCKER = """#!/bin/sh
case "$*" in
info) exit "${INFO:-0}" ;;
volume*) exit "${VOLUME:-1}" ;;
"compose up"*) exit "${UP:-0}" ;;
*ExitCode*) printf '%s\\n' "migrate exited 0 " "gateway running 0 healthy" "$CONTAINER" ;;
"compose logs"*) echo "asked: $*" ;;
*doctor) exit "${DOCTOR:-0}" ;;
*promtool*) echo "$ALERTS" ;;
esac
"""


@pytest.fixture
def script(required, tmp_path):
    with required():
        Checkout(tmp_path)
    (tmp_path / "docker").write_text(DOCKER)
    (tmp_path / "docker").chmod(0o755)

    def call(name, **answers):
        env = answers | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        return run(tmp_path / "deploy" / "compose" / name, env=env, cwd=tmp_path, check=False)

    return call


@pytest.mark.parametrize(
    ("name", "answers", "said"),
    [
        ("up", {"INFO": "1"}, "Docker does not answer"),
        ("up", {"VOLUME": "0"}, "restore .env"),
        ("up", {"UP": "1", "CONTAINER": "export-triton exited 1 "}, "--tail 15 export-triton"),
        ("status", {"CONTAINER": "triton running 0 unhealthy"}, "triton is not healthy"),
        ("status", {"CONTAINER": "monitor exited 0 "}, "monitor is not healthy"),
        ("status", {"ALERTS": "SessionLensDeadLetters"}, "SessionLensDeadLetters"),
    ],
)
def test_a_fault_fails_and_is_named(script, name, answers, said):
    done = script(name, **answers)
    assert done.returncode == 1
    assert said in done.stdout + done.stderr


def test_up_can_be_repeated_and_status_passes_only_if_doctor_does(script):
    assert "make admin" in script("up").stdout
    assert script("up", VOLUME="0").returncode == 0
    assert script("status").returncode == 0
    assert script("status", DOCTOR="1").returncode == 1
