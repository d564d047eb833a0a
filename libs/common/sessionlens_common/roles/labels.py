"""Labels that say by themselves who is who."""

import re

from sessionlens_common.codes import Speaker

_WORDS: dict[Speaker, str] = {
    "therapist": "therapist psychotherapist counsellor counselor clinician psychologist "
    "psychiatrist analyst practitioner trainee coach",
    "client": "client patient counselee counsellee",
}
_ABBREVIATIONS: dict[Speaker, str] = {"therapist": "t th ther co", "client": "c cl p pt"}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
_ROLE_OF_ABBREVIATION = {
    word: role for role, words in _ABBREVIATIONS.items() for word in words.split()
}


def spelled_role(label: str) -> Speaker | None:
    """The role in `Counsellor` or `Dana (therapist)`, but not in `Client's mother`."""
    words = re.findall(r"[^\W\d_]+(?:['’]s)?", label.casefold())
    roles = {_ROLE_OF_WORD[word] for word in words if word in _ROLE_OF_WORD}
    return roles.pop() if len(roles) == 1 else None


def stated_role(label: str) -> Speaker | None:
    """The role that a label spells out or abbreviates, as in `T` or `C12`."""
    return _ROLE_OF_ABBREVIATION.get(label.casefold().rstrip("0123456789.-_# ")) or spelled_role(
        label
    )
