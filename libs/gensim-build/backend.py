"""A build backend whose wheel is gensim's, for the Pythons that gensim has no wheel for.

Its source release holds C that an old Cython wrote and Python 3.14 cannot compile (gensim issues
3634 and 3640). Without that C, its own build writes it anew. Once gensim publishes wheels, name it
in the `train` extra like any other library and delete this folder.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "4.4.0"


def build_wheel(wheel_directory: str, *_settings: object, **_named: object) -> str:
    with tempfile.TemporaryDirectory() as folder:
        _pip("download", "--no-binary", "gensim", "--dest", folder, f"gensim=={RELEASE}")
        source = Path(folder, f"gensim-{RELEASE}")
        shutil.unpack_archive(f"{source}.tar.gz", folder, filter="data")
        for stale in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
            stale.unlink()
        # The release lacks the Cython source of its edit distance, which we do not use.
        _drop_lines(source / "setup.py", "gensim.similarities.fastss")
        _drop_lines(source / "gensim" / "similarities" / "__init__.py", "levenshtein")
        _pip("wheel", "--wheel-dir", wheel_directory, str(source))
    return next(Path(wheel_directory).glob("gensim-*.whl")).name


def _pip(command: str, *arguments: str) -> None:
    options = ["--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", command, *options, *arguments], check=True)


def _drop_lines(path: Path, holding: str) -> None:
    lines = path.read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if holding not in line), "utf-8")
