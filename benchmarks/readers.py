"""How fast transcripts are read and refused, and how often the therapist is found."""

import json
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import UNSEEN, Row
from sessionlens_common.errors import UserError
from sessionlens_common.readers import MAX_BYTES, read_bytes, read_corpus
from sessionlens_common.transcript import Transcript
from tests.readers.support import zipped
from tests.readers.writers import WRITERS

CUES_AN_HOUR = 480
TEXT_FORMATS = ("typed.txt", "otter.txt", "a.vtt", "a.srt", "commas.csv")


def measure(corpora: Sequence[Path], _folder: Path) -> list[Row]:
    """Times are CPU time, after a first read."""
    return [*_speed(), *_refusals(), _roles(corpora)]


def _seconds(name: str, data: bytes, outcome: type, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        (result,) = read_bytes(name, data)
        times.append(time.process_time() - start)
        if not isinstance(result, outcome):
            raise AssertionError(f"{name} did not give a {outcome.__name__}")
    return min(times)


def _speed() -> Iterator[Row]:
    names = {"therapist": "Dana Okafor", "client": "Renée Müller"}
    turns = [turn for session in read_corpus(UNSEEN[0]) for turn in session.turns]

    def seconds(name: str, hours: int) -> float:
        spoken = enumerate(islice(cycle(turns), hours * CUES_AN_HOUR))
        written = WRITERS[name]([(names[t.speaker], t.text, 7.5 * n) for n, t in spoken])
        data = written.encode() if isinstance(written, str) else written
        return _seconds(name, data, Transcript, 5)

    hour = {name: seconds(name, 1) for name in WRITERS}
    text = max(hour[name] for name in TEXT_FORMATS)
    yield Row(
        "Read an hour, slowest text format", f"{text * 1000:.0f} ms", "under 50 ms", text < 0.05
    )
    yield Row("Read an hour, slowest of all formats", f"{max(hour.values()) * 1000:.0f} ms")
    growth, worst = max((seconds(name, 10) / hour[name], name) for name in WRITERS)
    figure = f"{growth:.1f}x, for {worst}"
    yield Row("Ten hours against one, worst format", figure, "linear (under 15x)", growth < 15)


def _refusals() -> Iterator[Row]:
    files: dict[str, Callable[[], bytes]] = {
        "large.txt": lambda: b"T: Go on.\nC: I will.\n" * (MAX_BYTES // 20),
        "large.json": lambda: json.dumps({"segments": " " * MAX_BYTES}).encode(),
        "bomb.docx": lambda: zipped({"word/document.xml": bytes(2 * MAX_BYTES)}),
        "bomb.xlsx": lambda: zipped({"xl/workbook.xml": bytes(2 * MAX_BYTES)}),
        "nested.json": lambda: b"[" * 1_000_000,
    }
    slowest = largest = 0.0
    for name, make in files.items():
        data = make()
        slowest = max(slowest, _seconds(name, data, UserError, 1))
        tracemalloc.start()
        list(read_bytes(name, data))
        largest = max(largest, tracemalloc.get_traced_memory()[1] / 2**20)
        tracemalloc.stop()
    figure = f"{slowest * 1000:.0f} ms, {largest:.0f} MB"
    met = slowest < 1 and largest < 50
    yield Row("Refuse a huge, packed or nested file, worst", figure, "under 1 s and 50 MB", met)


def _roles(corpora: Sequence[Path]) -> Row:
    right = asked = 0
    sessions = [session for corpus in corpora for session in read_corpus(corpus)]
    for session in sessions:
        first = session.turns[0].speaker
        lines = (
            f"Speaker {1 + (turn.speaker != first)}: {' '.join(turn.text.split())}\n"
            for turn in session.turns
        )
        (result,) = read_bytes("hidden.txt", "".join(lines).encode())
        if isinstance(result, UserError):
            asked += 1
        else:
            right += result.turns[0].speaker == first
    figure = f"{right} of {len(sessions)} right, {asked} not called"
    return Row("Therapist found with labels hidden", figure, "99%", right >= 0.99 * len(sessions))
