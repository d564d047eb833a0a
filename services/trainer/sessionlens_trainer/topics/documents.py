"""Cuts sessions into the bags of words that topics are learned from and scored on."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sessionlens_common.transcript import Transcript
from sessionlens_topics.words import word_ids

Document = list[int]

_ENOUGH_WORDS = 20
_MOST_TURNS = 10
_LEAST_WORDS = 3
_PLACEHOLDER = re.compile(r"\[[A-Z]+\]")


def without_placeholders(text: str) -> str:
    """De-identified speech holds marks such as [DATE], which nobody said."""
    return _PLACEHOLDER.sub(" ", text)


def documents(corpus: Sequence[Transcript], vocabulary: Mapping[str, int]) -> list[Document]:
    """A turn holds too few words to show which go together, so neighbouring turns are joined."""
    passages = (passage for session in corpus for passage in _passages(session, vocabulary))
    return [passage for passage in passages if len(passage) >= _LEAST_WORDS]


def _passages(session: Transcript, vocabulary: Mapping[str, int]) -> Iterator[Document]:
    passage: Document = []
    turns = 0
    for turn in session.turns:
        passage += word_ids(without_placeholders(turn.text), vocabulary)
        turns += 1
        if len(passage) >= _ENOUGH_WORDS or turns == _MOST_TURNS:
            yield passage
            passage, turns = [], 0
    yield passage
