"""Whether speech is English, judged by how many of its words are everyday English ones."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from sessionlens_common.errors import UserError

WORDS_FILE = Path(__file__).with_name("english.txt")
# A letter of another script counts as a word, since some scripts have no spaces.
_WORD = re.compile(r"[a-zà-öø-ɏḀ-ỿ]{2,}|[^\W\d_a-zà-ɏ]")
_OTHER_LANGUAGE = re.compile(
    r"[^\W\x00-\x7f]|\b(?:el|la|le|les|que|de|se|es|un|una|je|pas|che|non|ich|und|nicht|ik|het"
    r"|niet|jag|och|jeg|nie|saya|yang|ako|ang|hai|nahi)\b"
)
_REFUSAL = (
    "the speech is not in English, the only language that the models know; "
    "use an English transcript"
)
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
    """Refuse a transcript if it, or either person's part of it, is not English."""
    parts = list(map(_sample, speakers))
    if is_foreign(" ".join(parts)) or any(len(p) > 200 and is_foreign(p) for p in parts):
        raise UserError(_REFUSAL)


def check_typed_english(speakers: Iterable[Sequence[str]]) -> list[str]:
    """For a corpus, whose typed chats hold slang and noise: mere doubt gives only a note."""
    parts = list(map(_sample, speakers))
    if not any(map(is_foreign, parts)) and not is_foreign(" ".join(parts)):
        return []
    whole = " ".join(parts).lower()
    if is_foreign(whole) and (len(whole) > _ENOUGH_CHARACTERS or _OTHER_LANGUAGE.search(whole)):
        raise UserError(_REFUSAL)
    return ["Much of the text is not everyday English, so its scores may mean little."]


def _sample(texts: Sequence[str]) -> str:
    spread = texts[:: len(texts) // _ENOUGH_TURNS + 1]
    return " ".join(text[:_ENOUGH_CHARACTERS] for text in spread)
