"""Decides which words are names, from the model's chances, capitals and what the clinic knows."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sessionlens_gateway.deidentify import lexicon
from sessionlens_gateway.deidentify.entities import WORD, Reading, Word
from sessionlens_gateway.deidentify.lexicon import Lexicon, Standing
from sessionlens_gateway.deidentify.spans import Span

# The model's chance from which a word is hidden. A name left in costs more than a word taken out.
_LIKELY, _POSSIBLE, _CONCEIVABLE = 0.5, 0.15, 0.02
_WORDS = (Standing.EVERYDAY, Standing.ORDINARY)
_CONTEXT = 24  # characters
_LAST_WORD = re.compile(r"(?<![\w'’])([\w'’]+)(\.?) $")
_NEXT_WORD = re.compile(r" ([\w'’]+)")
_MID_SENTENCE = re.compile(r"[\w,;] $")


class _Use(NamedTuple):
    """One word where it stands."""

    word: Word
    key: str
    standing: Standing
    capital: bool  # in mid-sentence, where grammar does not call for one
    before: str
    after: str


def find(readings: Sequence[Reading], known: Collection[str], words: Lexicon) -> list[list[Span]]:
    turns = [[(use, _kind(use)) for use in _uses(reading, words)] for reading in readings]
    surest_last = sorted(
        (use.word.chance, use.key, kind)
        for turn in turns
        for use, kind in turn
        # The Red Lion does not make every red thing a pub.
        if kind == "NAME" or (kind and use.standing not in _WORDS)
    )
    names = {key: kind for _, key, kind in surest_last} | dict.fromkeys(_parts(known), "NAME")
    return [
        [
            Span(use.word.start, use.word.end, hidden)
            for use, kind in turn
            if (hidden := _recalled(use, names) or kind)
        ]
        for turn in turns
    ]


def _kind(use: _Use) -> str:
    """What this use names on its own evidence, if anything."""
    chance, kind = use.word.chance, use.word.kind
    if use.key in lexicon.ROLES:
        return ""
    if use.before in lexicon.TITLES and (use.capital or use.standing not in _WORDS):
        return "NAME"
    if lexicon.identifies_nobody(use.key):
        return ""
    if use.key in lexicon.MONTHS:  # otherwise it is left to be a date
        return kind if kind == "NAME" and chance >= _CONCEIVABLE else ""
    if use.standing is Standing.PROPER or (use.capital and use.standing is not Standing.EVERYDAY):
        least = 0.0
    elif use.capital or use.standing is Standing.UNKNOWN:
        least = _CONCEIVABLE
    else:
        least = _POSSIBLE if kind == "NAME" and use.key not in lexicon.GRAMMAR else _LIKELY
    if chance < least:
        return ""
    return kind if chance >= _POSSIBLE else "NAME"  # below that, the model's kind is noise


def _recalled(use: _Use, names: dict[str, str]) -> str:
    """A word that is a name elsewhere in the session stays only where it is plainly a word."""
    if use.standing not in _WORDS:
        return names.get(use.key) or names.get(use.key.removesuffix("s"), "")
    if use.key not in names or (_is_plain(use) and use.word.chance < _CONCEIVABLE):
        return ""
    return names[use.key]


def _is_plain(use: _Use) -> bool:
    if use.capital:
        return False
    if use.key in lexicon.GRAMMAR or use.before in lexicon.ARTICLES:
        return True
    return (
        use.standing is Standing.EVERYDAY
        and use.before not in lexicon.BEFORE_A_NAME
        and (use.before in lexicon.BEFORE_A_WORD or use.after in lexicon.AFTER_A_WORD)
    )


def _uses(reading: Reading, words: Lexicon) -> Iterator[_Use]:
    text = reading.text
    for word in reading.words:
        written = text[word.start : word.end]
        left = text[max(0, word.start - _CONTEXT) : word.start]
        last, following = _LAST_WORD.search(left), _NEXT_WORD.match(text, word.end)
        before, after = _key(last[1]) if last else "", _key(following[1]) if following else ""
        if last and last[2] and before not in lexicon.SHORT_TITLES:
            before = ""
        inside = bool(before or _MID_SENTENCE.search(left))
        capital = inside and written[0].isupper() and not written.isupper()
        key = _key(written)
        yield _Use(word, key, words.standing(key), capital, before, after)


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
