"""Finds and runs the programs that check the deployment files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.stack import ROOT, CannotStart, clean_environment


def find(name):
    places = [ROOT / ".tools" / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    if not (found := shutil.which(name, path=os.pathsep.join(map(str, places)))):
        raise CannotStart(f"{name} is not installed: see docs/deployment.md#what-has-been-run")
    return found


def run(*command, check=True, env=None, stdin="", cwd=ROOT):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=clean_environment() | (env or {}),
        input=stdin,
        text=True,
        capture_output=True,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def certify(folder, name):
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    run(
        *(find("openssl"), "req", "-x509", "-nodes", "-days", "2", "-newkey", "rsa:2048"),
        *("-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"),
        *("-keyout", key, "-out", certificate),
    )
    return certificate, key
