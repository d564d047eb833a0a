"""The benchmarks' rows, their inputs, and how a command's cost is taken."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from sessionlens_common.readers import read_corpus
from tests.support.stack import ROOT

UNSEEN = (ROOT / "data" / "examples" / "fiction-dev.jsonl",)
ARCHIVE = 8000  # turns

# Linux starts a child's peak memory at its parent's, so the parent has to be a small process.
_TIMER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""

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
    timed = [sys.executable, "-S", "-c", _TIMER, *map(str, command)]
    return Cost(*map(float, subprocess.check_output(timed, env=env).split()))
