"""Each kind of training, as its command runs it from a cold start, in its quickest form.

Training needs labels, so the sessions are always the fictional ones, repeated under new names.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, cycle, islice
from pathlib import Path

from benchmarks.common import Row, cost
from sessionlens_common.bundle import Bundle
from sessionlens_common.readers import read_corpus
from sessionlens_common.transcript import Rating, Transcript
from tests.support.stack import COMMAND, ROOT

FICTION = ROOT / "data" / "examples" / "fiction.jsonl"
SMALL, USUAL, TENFOLD = 15, 30, 150  # sessions
FEWEST_FOR_POLICIES = 20
# Two lanes of about equal length, which run side by side on a thread each. `feedback` and `all`
# are made of the other kinds' steps, so one size each is enough.
LANES = (
    {
        "alliance --method inventory-doc2vec": (SMALL, USUAL, TENFOLD),
        "topics --preset quick --count 5": (SMALL, USUAL, TENFOLD),
        "tagger --epochs 1": (SMALL, USUAL, TENFOLD),
    },
    {
        "policy --preset quick --algorithm cql": (FEWEST_FOR_POLICIES, USUAL, TENFOLD),
        "feedback": (FEWEST_FOR_POLICIES,),
        "all --preset quick": (USUAL,),
    },
)


def measure(_corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    def rows(lane: Mapping[str, Sequence[int]]) -> list[Row]:
        return [_train(kind, size, folder) for kind, sizes in lane.items() for size in sizes]

    with ThreadPoolExecutor(len(LANES)) as pool:
        yield from chain.from_iterable(pool.map(rows, LANES))


def _train(kind: str, size: int, folder: Path) -> Row:
    name, *options = kind.split()
    records, out = _sessions(size), folder / f"{name}-{size}"
    if name == "feedback":
        earlier = folder / f"policy-{size}"
        records, options = _rated(records, Bundle.open(earlier)), ["--models", str(earlier)]
    corpus = out.with_suffix(".jsonl")
    corpus.write_text("\n".join(record.model_dump_json() for record in records), encoding="utf-8")
    command = [*COMMAND, "train", name, corpus, *options, "--out", out]
    spent = cost(command, os.environ | {"OMP_NUM_THREADS": "1"})
    turns = sum(len(record.turns) for record in records)
    figure = f"{spent.cpu_seconds:.0f} s of CPU, {spent.megabytes:,.0f} MB"
    return Row(f"train {kind}, {turns:,} turns", figure)


def _sessions(count: int) -> list[Transcript]:
    fiction = list(read_corpus(FICTION))
    return [
        record.model_copy(update={"id": str(at), "client": f"{record.client}-{at // len(fiction)}"})
        for at, record in enumerate(islice(cycle(fiction), count))
    ]


def _rated(records: Sequence[Transcript], bundle: Bundle) -> list[Transcript]:
    for record in records:
        for at, turn in enumerate([t for t in record.turns if t.speaker == "client"][::5]):
            turn.rating = Rating(topic=at % 2, useful=bool(at % 2))
    return [record.model_copy(update={"model_version": bundle.version}) for record in records]
