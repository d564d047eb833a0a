"""Gathers the example responses that come with suggestions."""

from collections.abc import Sequence
from importlib.resources import as_file, files
from itertools import pairwise
from pathlib import Path

from sessionlens_common.bundle import Bundle
from sessionlens_common.transcript import Transcript
from sessionlens_policy.examples import write_examples
from sessionlens_policy.part import Spaces
from sessionlens_trainer import corpus
from sessionlens_trainer.policy.sessions import observe


def write(part: Path, bundle: Bundle, spaces: Spaces, approved: Sequence[Transcript]) -> None:
    """Ours are fictional. The training corpus is never drawn on: its words are real people's."""
    with as_file(files(__package__).joinpath("responses.jsonl")) as ours:
        records = [*corpus.load([ours]), *approved]
    found = [
        (answer.topic, turn.text, spaces.shorten(asked.vector))
        for record, session in zip(records, observe(bundle, records, quiet=True), strict=True)
        for (asked, answer), turn in zip(pairwise(session.turns), record.turns[1:], strict=True)
        if asked.vector is not None and not answer.by_client and answer.topic is not None
    ]
    write_examples(part, len(spaces.embeddings), found)
