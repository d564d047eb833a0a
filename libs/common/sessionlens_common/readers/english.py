"""Whether speech is English, judged by how many of its words are everyday English ones."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from sessionlens_common.errors import UserError

WORDS_FILE = Path(__file__).with_name("english.txt")
# A letter of another script counts as a word, since some scripts have no spaces.
_WORD = re.compile(r"[a-zà-öø-ɏḀ-ỿ]{2,}|[^\W\d_a-zà-ɏ]")
_ENOUGH_TURNS = 40
_ENOUGH_CHARACTERS = 400


@cache
def everyday_words() -> frozenset[str]:
    return frozenset(WORDS_FILE.read_text("utf-8").split())


def is_foreign(text: str) -> bool:
    """True only on good evidence: the fewer the words, the fewer need be known."""
    words = _WORD.findall(text.lower())
    if not words:
        return False
    known = sum(map(everyday_words().__contains__, words))
    return bool(known / len(words) + len(words) ** -0.5 < 0.6)


def check_english(speakers: Iterable[Sequence[str]]) -> None:
    """Refuse a session if it, or either person's part of it, is in another language."""
    parts = []
    for texts in speakers:
        sample = texts[:: len(texts) // _ENOUGH_TURNS + 1]
        parts.append(" ".join(text[:_ENOUGH_CHARACTERS] for text in sample))
    if is_foreign(" ".join(parts)) or any(len(p) > 200 and is_foreign(p) for p in parts):
        raise UserError(
            "the speech is not in English, the only language that the models know; "
            "use an English transcript"
        )
