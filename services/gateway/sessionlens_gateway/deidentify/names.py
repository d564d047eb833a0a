"""Decides which words are names, from the model's chances, capitals and what the clinic knows."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sessionlens_common.readers.english import everyday_words
from sessionlens_gateway.deidentify import lexicon
from sessionlens_gateway.deidentify.entities import WORD, Reading, Word
from sessionlens_gateway.deidentify.spans import Span

# The chance from which a word is a name. A name left in costs more than a word taken out.
_EVERYDAY, _RARE, _ALREADY_A_NAME = 0.5, 0.1, 0.02
_CONTEXT = 24  # characters
_LAST_WORD = re.compile(r"([\w'’]+)(\.?) $")
_NEXT_WORD = re.compile(r" ([\w'’]+)")
_MID_SENTENCE = re.compile(r"[\w,;] $")


class _Use(NamedTuple):
    """One word where it stands."""

    word: Word
    key: str
    capital: bool  # in mid-sentence, where grammar does not call for one
    before: str
    after: str


def find(readings: Sequence[Reading], known: Collection[str]) -> list[list[Span]]:
    turns = [list(_uses(reading)) for reading in readings]
    found = [[_kind(use) for use in turn] for turn in turns]
    surest_last = sorted(
        (use.word.chance, use.key, kind)
        for turn, kinds in zip(turns, found, strict=True)
        for use, kind in zip(turn, kinds, strict=True)
        # "Red Lion" does not make every red thing a pub.
        if kind and (kind == "NAME" or not _is_everyday(use.key))
    )
    names = {key: kind for _, key, kind in surest_last} | dict.fromkeys(_parts(known), "NAME")
    return [
        [
            Span(use.word.start, use.word.end, names.get(use.key, kind))
            for use, kind in zip(turn, kinds, strict=True)
            if kind or (use.key in names and _may_name(use))
        ]
        for turn, kinds in zip(turns, found, strict=True)
    ]


def _kind(use: _Use) -> str:
    """What this use names on its own evidence, if anything."""
    if lexicon.is_never_a_name(use.key):
        return ""
    everyday = _is_everyday(use.key)
    if use.before in lexicon.TITLES and (use.capital or not everyday):
        return "NAME"
    if use.capital and (not everyday or use.word.chance >= _ALREADY_A_NAME):
        return use.word.kind
    return use.word.kind if use.word.chance >= (_EVERYDAY if everyday else _RARE) else ""


def _may_name(use: _Use) -> bool:
    """A word that names somebody in this session stays only where it is plainly a word."""
    if use.capital or use.word.chance >= _ALREADY_A_NAME or not _is_everyday(use.key):
        return True
    return not (
        use.key in lexicon.GRAMMAR
        or use.before in lexicon.BEFORE_A_WORD
        or use.after in lexicon.AFTER_A_WORD
    )


def _is_everyday(key: str) -> bool:
    return len(key) == 1 or key in everyday_words() or key in lexicon.GRAMMAR


def _uses(reading: Reading) -> Iterator[_Use]:
    text = reading.text
    for word in reading.words:
        written, left = (
            text[word.start : word.end],
            text[max(0, word.start - _CONTEXT) : word.start],
        )
        last, following = _LAST_WORD.search(left), _NEXT_WORD.match(text, word.end)
        before = _key(last[1]) if last else ""
        if last and last[2] and before not in lexicon.SHORT_TITLES:
            before = ""
        inside = bool(before or _MID_SENTENCE.search(left))
        capital = inside and written[0].isupper() and not written.isupper()
        yield _Use(word, _key(written), capital, before, _key(following[1]) if following else "")


def _parts(known: Collection[str]) -> set[str]:
    """The words of each name. An initial, as in "t.okafor", or a title names nobody."""
    keys = {_key(word) for name in known for word in WORD.findall(name)}
    return {key for key in keys if len(key) > 1 and key not in lexicon.ROLES}


def _key(word: str) -> str:
    """Without case or accents, since a recogniser writes José as Jose."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
