"""What a user installs, run away from the checkout and with no network."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from sessionlens.demo import SESSION as DEMO
from sessionlens.models import STARTER
from tests.support.stack import ROOT, clean_environment

# Any attempt to reach a host ends the process.
OFFLINE = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from sessionlens.cli import main
main()
"""


def pip(python, *arguments):
    command = [sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder / "bin" / "python"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_analyses_offline(source, python, wheel, starter, tmp_path):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this copy of the source is not a git checkout")
    pip(python, "uninstall", "--yes", "sessionlens")
    pip(python, "install", "--no-compile", wheel if source == "wheel" else f"git+file://{ROOT}")

    def run(*arguments):
        env = clean_environment() | {"HOME": os.fspath(tmp_path)}
        command = [python, "-I", "-c", OFFLINE, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    done = run("analyze", DEMO, "--json", "--report", "report.html", "--export", "turns.xlsx")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["model_version"] == starter.version
    assert {turn["status"] for turn in result["turns"]} == {"done"}
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", "turns.xlsx"}
    assert '".[server]"' in run("serve").stderr
    assert '".[train]"' in run("train", "all", ROOT / "data" / "examples" / "fiction.jsonl").stderr


def test_the_wheel_holds_a_small_bundle_and_no_pickle(wheel):
    with zipfile.ZipFile(wheel) as archive:
        bundled = [f for f in archive.infolist() if f"/{STARTER.name}/" in f.filename]
    assert 0 < sum(file.file_size for file in bundled) <= 40_000_000
    assert {file.filename.rpartition(".")[2] for file in bundled} <= {"json", "npy", "npz", "onnx"}
