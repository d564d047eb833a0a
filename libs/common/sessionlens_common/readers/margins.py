"""Finds where a text's dialogue starts and ends, and the lines that a program added to it."""

import re
from collections.abc import Sequence

from sessionlens_common.readers import names
from sessionlens_common.readers.english import everyday_words
from sessionlens_common.readers.labels import Line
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
    r"[-=_*~—#\s]{3,}|page \d+(?: of \d+)?|transcribed (?:by|with|using) (?:https?:)?\S+"
    r"|this (?:editable )?transcript was (?:computer generated|exported) .*"
    r"|people can also change the text after it was created\.|ai-generated content may be incorrect"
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


def first_spoken(lines: Sequence[Line]) -> int:
    """Where the heading ends. `Client: R.M.` belongs to it; `Client: Hello.` does not."""
    start = 0
    seen = set()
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
    """Whether a labelled line says who someone is, rather than what they said."""
    line = lines[index]
    speaker, value = line.speaker or "", line.text
    if not value:
        return _is_title(lines, index)
    if line.stamp or len(value) > 200 or names.without_number(speaker) != speaker:
        return False
    words = re.findall(r"[^\W\d_]+", value)
    if len(words) <= 2 and spelled_role(value):
        return True
    used_again = any(other.speaker == speaker for other in lines[index + 1 : index + 200])
    spoken = value.endswith(("?", "!", "…", ",")) or bool(re.search(r"[a-z]{2}\.$", value))
    if spoken or _PERSONAL.search(value):
        return False
    if not used_again and len(lines) > 8:
        return True
    known = [word for word in words if len(word) > 1 and word.lower() in everyday_words()]
    is_name = not any(word.islower() for word in words) and not known[:1] == words[:1] != []
    if is_name and not re.match(r"(?i)(?:hi|hey|hello|hiya|mm|mhm|um|uh)\b", value):
        return bool(spelled_role(speaker)) or len(speaker) <= 2
    # Among other fields, with no paragraph break after them.
    after = lines[index + 1 : index + 4]
    return any(_is_field(other) for other in after) or (
        index > 0 and _is_field(lines[index - 1]) and not line.opens_block
        and bool(after) and after[0].opens_block and bool(spelled_role(speaker))
    )  # fmt: skip


def _is_title(lines: Sequence[Line], index: int) -> bool:
    """`Tue, Mar 04, 2025 10:00AM` has the form of a name and a time, but never comes again."""
    later = lines[index + 1 : index + 200]
    if later and later[0].speaker:
        return True
    return len(lines) > 8 and all(other.speaker != lines[index].speaker for other in later) and (
        names.likeness(lines[index].speaker or "") < names.Likeness.CERTAIN
        or bool(re.search(r"\d{4}", lines[index].raw))
    )  # fmt: skip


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
    if is_furniture(line) or not line.opens_block:
        return False
    return _is_field(line) or bool(_COLOPHON.search(line.raw) and not _PERSONAL.search(line.raw))


def _is_field(line: Line) -> bool:
    return line.raw[0].isupper() and names.is_field(line.raw[:80].partition(":")[0])
