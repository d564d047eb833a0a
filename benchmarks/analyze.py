"""The command and the Python API, from a cold start, beside the paper's tagger."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from benchmarks.common import ARCHIVE, Cost, Row, cost, take, write_corpus
from tests.support.stack import COMMAND

SESSION = 400  # turns
IN_PYTHON = "import sys, sessionlens; sessionlens.analyze(sys.argv[1])"


def measure(corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    sessions = take(corpora, ARCHIVE)
    archive, turns = write_corpus(folder / "archive.jsonl", sessions), sum(map(len, sessions))
    ours = cost([*COMMAND, "analyze", archive, "--json"])
    theirs = float(subprocess.check_output([sys.executable, "-m", "benchmarks.roberta", archive]))
    ratio = theirs / ours.cpu_seconds
    yield Row(f"RoBERTa-base, the therapist's share of {turns:,} turns", f"{theirs:.1f} s of CPU")
    yield Row("analyze, all of them", f"{ours.cpu_seconds:.1f} s of CPU; {_said(ours)}")
    yield Row("RoBERTa's CPU against ours", f"{ratio:.1f}x", "10x or more", ratio >= 10)
    cores = ours.cpu_seconds / ours.seconds
    yield Row("cores that it keeps busy", f"{cores:.1f} of {os.cpu_count()}")
    larger = write_corpus(folder / "larger.jsonl", take(corpora, 10 * ARCHIVE))
    grown = cost([*COMMAND, "analyze", larger, "--json"])
    flat = grown.megabytes < 1.2 * ours.megabytes
    yield Row("an archive ten times as large", _said(grown), "flat memory", flat)

    def one_session(length: int) -> Path:
        said = list(chain(*take(corpora, length)))[:length]
        path = folder / f"session-{length}.txt"
        path.write_text("".join(f"{t['speaker']}: {t['text']}\n" for t in said), encoding="utf-8")
        return path

    usual = one_session(SESSION)
    plain = _median([*COMMAND, "analyze", usual])
    met = plain.seconds < 2 and plain.megabytes < 400
    yield Row(f"analyze, {SESSION} turns", _said(plain), "under 2 s and 400 MB", met)
    report = _median([*COMMAND, "analyze", usual, "--report", folder / "report.html"])
    yield Row("the same with --report", _said(report))
    yield Row("the same in Python", _said(_median([sys.executable, "-c", IN_PYTHON, usual])))
    long = cost([*COMMAND, "analyze", one_session(10 * SESSION)])
    yield Row("one session ten times as long", _said(long))
    seconds = _median([*COMMAND, "--help"]).seconds
    yield Row("--help", f"{seconds:.2f} s", "0.2 s", seconds <= 0.2)


def _median(command: Sequence[object]) -> Cost:
    return sorted(cost(command) for _ in range(3))[1]


def _said(spent: Cost) -> str:
    return f"{spent.seconds:.2f} s, {spent.megabytes:.0f} MB"
