"""Turns a file, as a clinic has it, into sessions."""

from collections.abc import Iterator
from pathlib import Path

from sessionlens_common.transcript import Transcript


def read_corpus(path: Path) -> Iterator[Transcript]:
    """Every record of a corpus file as it stands, one-turn training examples included."""
    with path.open(encoding="utf-8-sig") as lines:
        for line in lines:
            if line.strip():
                yield Transcript.model_validate_json(line)
