"""Splits speech into words, the same way in training and in serving."""

import re
from collections.abc import Mapping

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def written_words(text: str) -> list[str]:
    """Words as written, without a possessive ending. Numbers are never a subject."""
    return [word.removesuffix("'s") for word in _WORD.findall(text.replace("’", "'"))]


def words(text: str) -> list[str]:
    return written_words(text.lower())


def word_ids(text: str, vocabulary: Mapping[str, int]) -> list[int]:
    return [vocabulary[word] for word in words(text) if word in vocabulary]
