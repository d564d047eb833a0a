"""The whole platform on this machine: every service, Postgres, a broker and Triton."""

import asyncio
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks import live
from benchmarks.common import ARCHIVE, Row, conversations, cost, take, write_corpus
from sessionlens.models import open_bundle
from sessionlens_gateway.sweep import LIVE_FOR_SECONDS
from sessionlens_tagger.triton_repository import export
from tests.support import stack
from tests.support.clinic import SERVICES, Clinic

SESSIONS, TURNS_EACH = 200, 10
SOAK = 100_000  # turns


def measure(corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    with running(folder) as (clinic, parts):
        yield from _replay(clinic, parts, corpora)
        yield from _live(clinic, parts, corpora)


def soak(corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    with running(folder) as (clinic, _):
        sizes = []
        for name, turns in (("warm", SOAK // 10), ("soak", SOAK - SOAK // 10)):
            archive = write_corpus(folder / f"{name}.jsonl", take(corpora, turns))
            cost(_replaying(archive), clinic.environment("robot"))
            sizes.append({name: service.megabytes() for name, service in clinic.services.items()})
    for name in SERVICES:
        early, late = (size[name] for size in sizes)
        yield Row(
            f"{name}, after {SOAK // 10:,} and {SOAK:,} turns",
            f"{early:.0f} and {late:.0f} MB",
            "under 300 MB, and within 10%",
            late < min(300, 1.1 * early),
        )


@contextmanager
def running(folder: Path) -> Iterator[tuple[Clinic, dict[str, int]]]:
    """The clinic, and the process id of each of its parts."""
    with ExitStack() as started:
        postgres = stack.Postgres()
        started.callback(postgres.remove)
        broker = stack.Broker(folder)
        started.callback(broker.kill)
        export([open_bundle(None)], folder / "repository", "python")
        triton = stack.Triton(folder / "repository")
        started.callback(triton.kill)
        env = broker.env | {
            "SESSIONLENS_DATABASE_URL": postgres.new_database(),
            "SESSIONLENS_TRITON": triton.start().address,
        }
        clinic = Clinic(folder, env)
        started.callback(clinic.close)
        own = {**clinic.open(SERVICES).services, "Triton": triton, "broker": broker.process}
        parts = {name: process.popen.pid for name, process in own.items() if process}
        if not postgres.container:
            parts["Postgres"] = int(
                (postgres.folder / "data/postmaster.pid").read_text().split()[0]
            )
        yield clinic, parts


def _replay(clinic: Clinic, parts: dict[str, int], corpora: Sequence[Path]) -> Iterator[Row]:
    sessions = take(corpora, ARCHIVE)
    archive, turns = write_corpus(clinic.folder / "first.jsonl", sessions), sum(map(len, sessions))
    embedded = cost([*stack.COMMAND, "analyze", archive, "--json"]).seconds
    before = _cpu(parts)
    replayed = cost(_replaying(archive), clinic.environment("robot")).seconds
    yield Row(
        "replay against embedded analyze",
        f"{embedded / replayed:.2f}x ({turns / replayed:.0f} and {turns / embedded:.0f} turns/s)",
        "a third or more",
        replayed <= 3 * embedded,
    )
    yield Row("CPU of a replayed turn, ms", _each(before, _cpu(parts), turns))


def _live(clinic: Clinic, parts: dict[str, int], corpora: Sequence[Path]) -> Iterator[Row]:
    def percentiles(sessions: int = SESSIONS) -> tuple[float, float]:
        found = asyncio.run(live.delays(clinic, conversations(corpora), sessions, TURNS_EACH))
        median, p95 = 1000 * np.percentile(found, [50, 95])
        return median, p95

    median, half = percentiles(SESSIONS // 2)
    yield Row(
        f"{SESSIONS // 2} live sessions, turn to suggestion",
        f"p95 {half:.0f} ms, median {median:.0f} ms",
    )

    before = _cpu(parts)
    median, alone = percentiles()
    figure = f"p95 {alone:.0f} ms, median {median:.0f} ms"
    yield Row(f"{SESSIONS} live sessions, turn to suggestion", figure, "under 150 ms", alone < 150)
    yield Row("CPU of a live turn, ms", _each(before, _cpu(parts), SESSIONS * TURNS_EACH))

    time.sleep(LIVE_FOR_SECONDS)  # so that the replay is at full speed when the sessions begin
    archive = write_corpus(clinic.folder / "second.jsonl", take(corpora, SOAK))
    tagger = clinic.services["multi-tagger"]

    def replayed() -> float:
        return tagger.metric("sessionlens_turns_total", lane="bulk")

    earlier = replayed()
    with subprocess.Popen(_replaying(archive), env=clinic.environment("robot")) as replay:
        stack.wait_for(lambda: replayed() > earlier + 500, "the replay")
        earlier, began = replayed(), time.perf_counter()
        _, beside = percentiles()
        rate = (replayed() - earlier) / (time.perf_counter() - began)
        assert replay.poll() is None, "the replay ended before the live sessions did"
        replay.kill()
    figure = f"p95 {beside:.0f} ms ({beside / alone:.1f}x); the replay does {rate:.0f} turns/s"
    yield Row("the same beside a flat-out replay", figure, "2x or less", beside <= 2 * alone)


def _replaying(archive: Path) -> list[str]:
    return [*stack.COMMAND, "replay", str(archive), "--owner=tess", "--consent=analysis"]


def _cpu(parts: dict[str, int]) -> dict[str, float]:
    """Seconds so far, with those of a part's children, living or not."""
    roots = {name: psutil.Process(pid) for name, pid in parts.items()}
    return {
        name: sum(sum(p.cpu_times()[:4]) for p in (root, *root.children(recursive=True)))
        for name, root in roots.items()
    }


def _each(before: dict[str, float], after: dict[str, float], turns: int) -> str:
    spent = {name: 1000 * (after[name] - before[name]) / turns for name in before}
    return f"{sum(spent.values()):.1f}: " + ", ".join(f"{n} {ms:.1f}" for n, ms in spent.items())
