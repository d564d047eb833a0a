"""The Python API."""

import os
from collections.abc import Iterator
from pathlib import Path

from sessionlens.engine import Engine
from sessionlens.models import open_bundle
from sessionlens.sources import read
from sessionlens_common.errors import UserError
from sessionlens_common.results import SessionResult, TurnResult
from sessionlens_common.transcript import Transcript, Turn

__all__ = [
    "SessionResult",
    "Transcript",
    "Turn",
    "TurnResult",
    "UserError",
    "analyze",
    "iter_analyze",
]

Location = str | os.PathLike[str]


def analyze(
    *sources: Location | Transcript, therapist: str | None = None, models: Location | None = None
) -> list[SessionResult]:
    """Analyse transcripts, recordings, corpus files or `Transcript` objects: one result a session.

    `therapist` names the therapist among a file's speakers, and `models` is a bundle's folder.
    Raises `UserError`, with the cause, for a source that cannot be read.
    """
    return list(iter_analyze(*sources, therapist=therapist, models=models))


def iter_analyze(
    *sources: Location | Transcript, therapist: str | None = None, models: Location | None = None
) -> Iterator[SessionResult]:
    """As `analyze`, but holds only a few sessions in memory at a time."""
    with Engine(open_bundle(None if models is None else Path(models))) as engine:
        given = (s if isinstance(s, Transcript) else Path(s) for s in sources)
        for outcome in engine.analyze_all(read(given, therapist)):
            if isinstance(outcome, UserError):
                raise outcome
            yield outcome
