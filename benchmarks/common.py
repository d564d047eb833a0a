"""The benchmarks' rows, their inputs, and how a command's cost is taken."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from sessionlens_common.readers import read_corpus
from tests.support.stack import ROOT

UNSEEN = (ROOT / "data" / "examples" / "fiction-dev.jsonl",)
ARCHIVE = 8000  # turns

Turns = list[dict[str, Any]]


class Row(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool | None = None


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def conversations(corpora: Sequence[Path]) -> Iterator[Turns]:
    """The corpora's sessions, round and round. Nothing is cached from one session to the next."""
    records = [record for corpus in corpora for record in read_corpus(corpus)]
    return cycle([{"speaker": t.speaker, "text": t.text} for t in r.turns] for r in records)


def take(corpora: Sequence[Path], turns: int) -> list[Turns]:
    """Whole sessions, until they hold this many turns."""
    taken = []
    for said in conversations(corpora):
        if turns <= 0:
            break
        taken.append(said)
        turns -= len(said)
    return taken


def write_corpus(path: Path, sessions: Sequence[Turns]) -> Path:
    lines = (json.dumps({"id": f"{path.stem}-{n}", "turns": t}) for n, t in enumerate(sessions))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def cost(command: Sequence[object], env: dict[str, str] | None = None) -> Cost:
    """Of a new process, from its start to its exit."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
