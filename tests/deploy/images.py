"""What each of the Dockerfile's images would hold, as a Python environment."""

import re
import sys
import sysconfig
import venv
from dataclasses import dataclass, field, replace
from importlib.metadata import distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement

from tests.deploy.tools import run
from tests.support.stack import ROOT


@dataclass
class Stage:
    env: dict = field(default_factory=dict)
    extras: tuple = ()
    user: str = "root"


def stages():
    """A variable that is set from another, such as a build argument, is left out."""
    found = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        match line.split():
            case ["FROM", parent, "AS", name]:
                stage = found[name] = replace(found.get(parent, Stage()))
            case ["ENV", *pairs]:
                stage.env = stage.env | dict(p.split("=", 1) for p in pairs if "$" not in p)
            case ["USER", user]:
                stage.user = user
            case ["RUN", *_] if extras := re.search(r"\.whl\)\[(.+?)]", line):
                stage.extras = tuple(extras[1].split(","))
    return found


def build_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def install(wheel, extras, folder):
    """The wheel, and only the packages that these extras need, linked from this environment."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    run(*pip, "install", "--no-deps", "--no-compile", "--no-index", wheel)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    [ours] = distributions(path=[str(packages)])
    for needed in _needs(ours, extras):
        for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(needed.locate_file(top))


def _needs(ours, extras):
    found, seen = {}, set()
    waiting = [(ours, extra) for extra in ("", *extras)]
    while waiting:
        package, extra = waiting.pop()
        if (package.name, extra) in seen:
            continue
        seen.add((package.name, extra))
        for need in map(Requirement, package.requires or ()):
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                needed = ours if need.name == ours.name else distribution(need.name)
                found[needed.name] = needed
                waiting += [(needed, name) for name in ("", *need.extras)]
    return [package for package in found.values() if package is not ours]
