"""Finds where a text's dialogue starts and ends, and the lines that a program added to it."""

import re
from collections.abc import Sequence

from sessionlens_common.readers import names
from sessionlens_common.readers.draft import counted
from sessionlens_common.readers.english import everyday_words
from sessionlens_common.readers.labels import Line
from sessionlens_common.readers.times import LONE_STAMP
from sessionlens_common.roles.labels import spelled_role

_BEGINS = re.compile(
    r"\W{0,20}(?:(?:begin(?:ning)?|start)(?: of)?(?: the)? )?(?:transcript|verbatim|dialogue)\W*",
    re.IGNORECASE,
)
_ENDS = re.compile(
    r"\W{0,20}(?:end(?: of)?(?: the)? (?:transcript(?:ion)?|recording|session|audio|interview"
    r"|verbatim|tape|file|meeting|excerpt)|(?:transcript(?:ion)?|recording|session|meeting|audio)"
    r" (?:end(?:s|ed)|stopped)(?: after| at)?|(?-i:END))(?![\w.])[\W\d]*",
    re.IGNORECASE,
)
_FURNITURE = re.compile(
    r"[-=_*~—#`\s]{3,}|page \d+(?: of \d+)?|transcribed (?:by|with|using) (?:https?:)?\S+"
    r"|this (?:editable )?transcript was (?:computer generated|exported) .*"
    r"|people can also change the text after it was created\.|ai-generated content may be incorrect"
    r"|transcript by rev\.com.*|.{1,120} \(completed +[\d/]{6,10}\)"
    r"|(?P<who>.{1,80}) (?:(?:started|stopped) (?:transcription|recording)"
    r"|(?:joined|left) the (?:meeting|call))",
    re.IGNORECASE,
)
_COLOPHON = re.compile(
    r"transcri(?:bed|pt)|generated|copyright|©|rights reserved|confidential|https?:|www\."
    r"|(?:powered|created|recorded|exported|typed|checked) (?:by|with|using|on)|page \d",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:I|me|my|[Yy]ou|[Ww]e|[Ss]?[Hh]e)\b")
_SENTENCE = re.compile(r"(?:[?!…,—-]|[^\W\dA-Z]{2}\.)$")
_DESCRIPTION = re.compile(r"(?i)year.old|referred (?:for|by)|\b(?:fe)?male\b|trainee|aged \d")
_GREETINGS = {"hi", "hey", "hello", "hiya", "good", "morning", "welcome", "ok", "okay", "so", "mm"}
_RULE = re.compile(r"[-=_*~—\s]{3,}")
_LONGEST_FURNITURE = 250


def is_furniture(line: Line) -> bool:
    """A rule, a page number, or a program's own announcement."""
    if len(line.raw) > _LONGEST_FURNITURE or (line.speaker and line.text):
        return False
    match = _FURNITURE.fullmatch(line.raw)
    if match and match["who"]:
        return names.likeness(match["who"]) >= names.Likeness.NAME or match[0].endswith("iption")
    return bool(match or _ENDS.fullmatch(line.raw))


def left_out(margin: Sequence[Line], where: str) -> list[str]:
    """A note on a heading or a footer, in case it was speech after all."""
    numbers = [line.number for line in margin if not is_furniture(line)]
    count = counted(len(numbers), "line")
    return [f"Left out {count} {where} the dialogue, from line {numbers[0]}."] if numbers else []


def restarts(body: Sequence[Line]) -> list[str]:
    """A note if the dialogue goes on after a line that ends it."""
    ends = [line.number for line in body if not line.speaker and _ENDS.fullmatch(line.raw)]
    return [f"It goes on after ending at line {n}, and is read as one session." for n in ends[:1]]


def first_spoken(lines: Sequence[Line]) -> int:
    """Where the heading ends. `Client: R.M.` belongs to it; `Client: Hello.` does not."""
    start = 0
    seen: set[str] = set()
    found = None
    for index, line in enumerate(lines):
        if len(line.raw) < 80 and _BEGINS.fullmatch(line.raw) and len(lines) > 2 * index:
            start, found = index + 1, None
            seen.clear()
        elif line.speaker:
            again = line.speaker in seen
            seen.add(line.speaker)
            if found is None and (again or not _describes(lines, index)):
                found = index
            if again and found is not None:
                break
    return start if found is None else found


def _describes(lines: Sequence[Line], index: int) -> bool:
    """Whether a labelled line is a title, or says who someone is rather than what they said."""
    line, later = lines[index], lines[index + 1 : index + 200]
    speaker = line.speaker or ""
    if not line.text and later and later[0].speaker:
        return True
    value = line.text or next((n.text for n in later if not LONE_STAMP.fullmatch(n.raw)), "")
    words = re.findall(r"[^\W\d_]+", names.without_asides(value[:200]))
    if line.stamp or len(value) > 200 or names.without_number(speaker) != speaker:
        return False
    if line.text and len(words) <= 2 and spelled_role(value):
        return True
    if _PERSONAL.search(value):
        return False
    if line.text and _DESCRIPTION.search(value) and not value.endswith("?"):
        return True
    if _SENTENCE.search(value):
        return False
    if len(lines) > 8 and all(other.speaker != speaker for other in later):
        return True
    if not line.text:
        return False
    if _is_name(words):
        return bool(spelled_role(speaker)) or len(speaker) <= 2
    if any(map(_is_field, later[:3])):
        return True
    ends_paragraph = not line.opens_block and bool(later) and later[0].opens_block
    return ends_paragraph and bool(spelled_role(speaker)) and _is_field(lines[index - 1])


def _is_name(words: Sequence[str]) -> bool:
    first = words[0].lower() if words else ""
    initials = len(first) <= 2 and first != "no" and all(map(str.isupper, words))
    said = first in _GREETINGS or (len(words) == 1 and first in everyday_words() and not initials)
    shouted = len(words) > 2 and all(word.isupper() and word[1:] for word in words)
    return not (said or shouted) and not any(word.islower() for word in words)


def past_spoken(lines: Sequence[Line], start: int) -> int:
    """Where the footer begins: at a line after the last turn that is plainly not speech."""
    regulars = {line.speaker for line in lines[start : (start + len(lines)) // 2 + 1]}
    people = {names.without_number(name) for name in regulars if name}
    last = len(lines) - 1
    while last > start and names.without_number(lines[last].speaker or "") not in people:
        last -= 1
    has_speech = bool(lines[last].text)
    for index in range(last + 1, len(lines)):
        line = lines[index]
        if has_speech and len(line.raw) <= 2 * _LONGEST_FURNITURE and _opens_footer(line):
            rest = lines[index:]
            # A rule or a page number may be followed by more dialogue.
            if _ENDS.fullmatch(line.raw) or not any(n.speaker and n.stamp for n in rest):
                return index
        has_speech = bool(line.text)
    return len(lines)


def _opens_footer(line: Line) -> bool:
    if _ENDS.fullmatch(line.raw) or _RULE.fullmatch(line.raw):
        return True
    if is_furniture(line) or line.speaker or line.raw.endswith("?") or not line.opens_block:
        return False
    return _is_field(line) or bool(_COLOPHON.search(line.raw) and not _PERSONAL.search(line.raw))


def _is_field(line: Line) -> bool:
    return line.raw[0].isupper() and names.is_field(line.raw[:80].partition(":")[0])
