"""The memory that policy training needs at the paper's size.

The sessions are the simulated clinic's, with a random vector for each client turn, so that the
encoder need not read 440,000 turns. Their words are held too, as the command holds them.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.common import UNSEEN, Row, cost, take

SESSIONS, DECISIONS = 950, 220_000


def measure(_corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    spent = cost([sys.executable, "-m", "benchmarks.policies", folder])
    what = f"Train policies on {SESSIONS} sessions and over {DECISIONS:,} decisions"
    yield Row(what, f"{spent.megabytes:,.0f} MB", "under 8 GB", spent.megabytes < 8000)


def _train(out: Path) -> None:
    from sessionlens_common.transcript import Transcript
    from sessionlens_trainer.policy import grid, spaces
    from sessionlens_trainer.policy.clinic import CONDITIONS, Clinic
    from sessionlens_trainer.policy.sessions import Session
    from sessionlens_trainer.policy.settings import Settings

    clinic, chance = Clinic(SESSIONS, CONDITIONS, 0), np.random.default_rng(0)
    short, sessions = clinic.log(6), []
    for at, client in enumerate(clinic.clients):
        turns = chain(*(session.turns for session in short[at::SESSIONS]))
        heard = [
            turn._replace(vector=chance.random(384, np.float32)) if turn.by_client else turn
            for turn in turns
        ]
        sessions.append(Session(client.setting(), heard))
    said = cycle(chain(*take(UNSEEN, 1000)))
    records = [
        Transcript.model_validate_json(
            Transcript(turns=[*islice(said, len(s.turns))]).model_dump_json()
        )
        for s in sessions
    ]
    # More algorithms and updates take longer, but no more memory: each is trained in turn.
    settings = Settings(algorithms=("cql",), rewards=("bond",), level="personal")
    shared = spaces.spaces(clinic.embeddings, sessions, settings)
    sessions = [session.with_vectors(shared.shorten) for session in sessions]
    grid.train(sessions, shared, settings, {}, out)
    assert sum(len(record.turns) for record in records) > 2 * DECISIONS


if __name__ == "__main__":
    _train(Path(sys.argv[1]))
