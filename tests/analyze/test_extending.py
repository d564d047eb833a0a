"""docs/extending.md, followed to the letter on a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import sessionlens
from tests.support.stack import ROOT

PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def test_one_package_and_one_line_add_an_analyser(tmp_path):
    package, use = blocks("python")
    (tmp_path / "sessionlens_questions").mkdir()
    (tmp_path / "sessionlens_questions" / "__init__.py").write_text(package, encoding="utf-8")

    copy = shutil.copytree(Path(sessionlens.__file__).parent, tmp_path / "sessionlens")
    wiring = (copy / "wiring.py").read_text(encoding="utf-8")
    for change in blocks("diff"):
        above, added = (line[1:] for line in change.splitlines(keepends=True))
        assert wiring.count(above) == 1
        wiring = wiring.replace(above, above + added)
    (copy / "wiring.py").write_text(wiring, encoding="utf-8")

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", use], env=environment, text=True)
    assert [printed] == blocks("text")
