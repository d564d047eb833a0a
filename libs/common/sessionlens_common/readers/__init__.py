"""Turns a file, as a clinic has it, into sessions."""

from collections.abc import Iterator
from pathlib import Path

from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript

MAX_BYTES = 64 * 2**20
SUFFIXES = frozenset({".txt", ".jsonl"})


def read_file(path: Path, therapist: str | None = None) -> Iterator[Transcript | UserError]:
    """The sessions in a file, or what is wrong with it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        yield UserError(f"{path.name}: {error.strerror}")
    else:
        yield from read_bytes(path.name, data, therapist)


def read_bytes(
    name: str, data: bytes, therapist: str | None = None
) -> Iterator[Transcript | UserError]:
    """The sessions in an upload, or what is wrong with it."""
    lines = [line for line in data.decode("utf-8-sig", "replace").splitlines() if line.strip()]
    try:
        if name.endswith(".jsonl"):
            for line in lines:
                yield Transcript.model_validate_json(line)
            return
        parts = [line.partition(":") for line in lines]
        turns = [{"speaker": who.lower(), "text": text.strip()} for who, _, text in parts]
        if len({turn["speaker"] for turn in turns}) < 2:
            raise ValueError
        yield Transcript.model_validate({"id": Path(name).stem, "turns": turns})
    except ValueError:
        yield UserError(f"{name}: not a transcript of a therapist and a client")


def read_corpus(path: Path) -> Iterator[Transcript]:
    """Every record of a corpus file as it stands, one-turn training examples included."""
    with path.open(encoding="utf-8-sig") as lines:
        for line in lines:
            if line.strip():
                yield Transcript.model_validate_json(line)
