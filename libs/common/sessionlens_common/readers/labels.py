"""Finds the speaker labels in lines of text.

One line cannot tell `Honestly: I don't know` from `Renée: I don't know`, so the file is asked:
which form do its labels take, and who keeps speaking in that form?
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from sessionlens_common.readers import names
from sessionlens_common.readers.draft import listed
from sessionlens_common.readers.names import Likeness
from sessionlens_common.readers.times import LONE_STAMP, STAMP
from sessionlens_common.roles.labels import stated_role

_BULLET = r">> ?|[-–•] ?|\d{1,4}(?:[.)]\s{1,4}|\t(?=[^\t]+\t))"
_OPENING = rf"(?:{_BULLET})?(?:(?P<lead>{STAMP})[\s:|–—-]{{1,8}})?+"
_NAME = r"(?P<name>[^\s:\[][^:\t]{0,79}?)"
# Most telling first: a later form has to fit clearly more lines to win.
_FORMS = {
    form: re.compile(_OPENING + pattern)
    for form, pattern in {
        "[name] time": r"\[(?P<name>(?:[^\[\]]|\[[^\[\]]{1,20}\]){1,80}+)\]"
        rf"\s{{0,9}}(?P<time>{STAMP})?:?",
        "name time": rf"(?P<name>[^\s\[].{{0,79}}?)(?:[\s|,•·–—-]{{1,24}}+|(?=[\[(]))"
        rf"(?P<time>{STAMP})(?:$|\s?:(?!\d)|\t|  |(?<=[\])])|(?<=:\d\d)(?=[A-Z]))",
        "name: time": rf"{_NAME}:\s{{1,24}}+(?P<time>{STAMP})(?:\s[-–]\s|\s|$)",
        "name:": r"(?P<name>[^\s:\[][^:\t]{0,79}+)\t?(?:(?<!\b\d)(?<!\b\d\d):|:(?!\d\d))(?!//)",
        "(name)": r"\((?P<name>[^()]{1,80})\):?",
        "name time speech": rf"{_NAME} (?P<time>{STAMP}) ",
        "name tab": rf"{_NAME}(?:\t|  )",
        "name -": rf"{_NAME} [-–—] ",
        "name.": r"(?P<name>[^\W\d]{1,15}+(?:[ -]?\d{1,4})?)(?:[.;)>-]|(?<=\d))\s",
        "name": r"(?P<name>[^\s\[].{0,79})(?<![,?!:])$",
    }.items()
}
_LEADING_STAMP = re.compile(rf"({STAMP})[\s:|–—-]+")
_SECOND_NAME = re.compile(rf"{_NAME}:(?:\s|$)")
_MISTYPED = re.compile(
    r"([A-Za-z]{1,2}\d{1,4}(?=[.;)]?\s)|[A-Za-z]{6,15}(?=\s?[;–—-]\s))[\s.;)–—-]+"
)
_UNMISTAKABLE = ("[name] time", "name time", "name: time", "name:")
_SAMPLE = 200


@dataclass(slots=True)
class Line:
    raw: str
    number: int
    opens_block: bool  # the first line of a paragraph or a cue
    speaker: str | None = None
    stamp: str = ""
    text: str = ""  # without the label and the stamp


def mark_speakers(lines: Sequence[Line]) -> tuple[str, list[str]]:
    """Fill in each line's speaker, stamp and text. Gives the labels' form, and notes."""
    marker = _Marker(lines)
    return marker.form, marker.mark()


class _Marker:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        # Cached for this file only: some of these strings are speech.
        self.likeness = cache(names.likeness)
        self.person = cache(lambda n: names.key(names.without_number(names.without_asides(n))))
        self.form = self._commonest_form()

    def _commonest_form(self) -> str:
        middle = max(len(self.lines) // 2, _SAMPLE)
        sample = [*self.lines[:_SAMPLE], *self.lines[middle : middle + _SAMPLE]]
        best, best_score = "name:", 0.0
        for form, pattern in _FORMS.items():
            found = [m["name"] for line in sample if (m := pattern.match(line.raw))]
            if len(found) * 0.8 <= best_score:
                continue
            if form == "name":  # a sentence on a line of its own is no label
                found = [name for name in found if not re.search(r"[a-z]{2}\.$", name)]
            score = sum(self._principals(found, len(sample), form).values())
            if score * 0.8 > best_score:
                best, best_score = form, score
        return best

    def _principals(self, labels: Sequence[str], line_count: int, form: str) -> dict[str, int]:
        """The two people who open most lines, and how many."""
        counts: Counter[str] = Counter()
        best: dict[str, Likeness] = {}
        for label, count in Counter(labels).items():
            likeness = self.likeness(label.strip())
            # Anything can be a display name, if it opens line after line.
            if likeness or (form in _UNMISTAKABLE and count >= max(4, line_count / 8)):
                who = self.person(label)
                counts[who] += count
                best[who] = max(likeness, best.get(who, likeness))
        most = max(counts.values(), default=0)
        enough = {
            Likeness.NONE: most // 4,
            Likeness.POSSIBLE: max(2, line_count // 25, most // 4),
            Likeness.NAME: most / 8,
            Likeness.CERTAIN: 1 if most < 4 else 2,
        }
        return dict([(who, n) for who, n in counts.most_common() if n >= enough[best[who]]][:2])

    def mark(self) -> list[str]:
        matches = [_FORMS[self.form].match(line.raw) for line in self.lines]
        labels = [match["name"].strip() for match in matches if match]
        principals = self._principals(labels, len(self.lines), self.form)
        counts = Counter(map(self.person, labels))
        often = max(3, min(principals.values(), default=0) // 4)
        unlabelled = [line for line, match in zip(self.lines, matches, strict=True) if not match]
        runs_on = sum(line.opens_block for line in unlabelled[3:]) > 0
        wraps = any(not line.opens_block for line in unlabelled[3:])
        doubtful = []

        def is_speaker(label: str, line: Line) -> bool:
            who, likeness = self.person(label), self.likeness(label)
            if who in principals or not likeness:
                return who in principals
            if counts[who] >= often and (likeness >= Likeness.NAME or not label.islower()):
                return self.form != "name" or likeness >= Likeness.NAME
            if self.form == "name":
                return likeness == Likeness.CERTAIN and ":" not in label
            if likeness == Likeness.CERTAIN or (line.stamp and likeness == Likeness.NAME):
                return line.opens_block or not wraps or not label.islower()
            if line.stamp and line.opens_block and label.istitle():
                return True
            if likeness == Likeness.NAME and (counts[who] > 1 or not (runs_on or wraps)):
                return True
            if label.istitle() or label.isupper():
                doubtful.append(line)
            return False

        awaits_speech = False  # after a label alone, "DEAR MAN" or "Dana Okafor" is an answer
        for line, match in zip(self.lines, matches, strict=True):
            if match and awaits_speech and self.person(match["name"]) not in principals:
                match = None
            if match:
                _take(line, match)
            if not (match and is_speaker(match["name"].strip(), line)):
                line.speaker, line.stamp, line.text = None, "", line.raw
                self._try_other_forms(line, principals)
            if not LONE_STAMP.fullmatch(line.raw):
                awaits_speech = bool(line.speaker and not line.text)
        self._drop_stamps_of_unlabelled_lines()
        self._join_names_with_colons()
        return self._notes(doubtful, principals)

    def _try_other_forms(self, line: Line, principals: dict[str, int]) -> None:
        """A known speaker's label counts however it is typed."""
        if ":" in line.raw:
            for form in ("name time", "name:"):
                match = _FORMS[form].match(line.raw)
                if match and self.person(match["name"]) in principals:
                    _take(line, match)
                    return
        match = _MISTYPED.match(line.raw)
        if match and stated_role(match[1]) and self.person(match[1]) in principals:
            line.speaker, line.text = match[1], line.raw[match.end() :]

    def _drop_stamps_of_unlabelled_lines(self) -> None:
        """Where labelled lines open with a stamp, so may those that carry on."""

        def shape(stamp: str) -> str:
            return re.sub(r"\d+", "0", stamp)

        stamps = (
            line.stamp for line in self.lines if line.stamp and line.raw.startswith(line.stamp)
        )
        shapes = set(map(shape, stamps))
        for line in self.lines if shapes else ():
            match = None if line.speaker else _LEADING_STAMP.match(line.raw)
            if match and shape(match[1]) in shapes and (line.opens_block or len(match[1]) > 5):
                line.text = line.raw[match.end() :]

    def _join_names_with_colons(self) -> None:
        """`Northgate Clinic: Dana Okafor:` is one name if the first part never comes alone."""
        by_label = defaultdict(list)
        for line in self.lines:
            if line.speaker and self.form == "name:":
                by_label[line.speaker].append(line)
        for lines in by_label.values():
            found = []
            for line in lines:
                match = _SECOND_NAME.match(line.text)
                if not (match and self.likeness(match["name"])):
                    break
                found.append(match)
            else:
                if len({match["name"] for match in found}) * 2 <= len(lines):
                    for line, match in zip(lines, found, strict=True):
                        line.speaker = f"{line.speaker}: {match['name']}"
                        line.text = line.text[match.end() :]

    def _notes(self, doubtful: Sequence[Line], principals: dict[str, int]) -> list[str]:
        first = next((line.number for line in self.lines if line.speaker), 0)
        numbers = {line.number for line in doubtful if line.number > first and not line.speaker}
        if principals:
            either = "|".join(map(re.escape, principals))
            buried = re.compile(rf"[.?!]\s(?:{either})\d*:\s", re.IGNORECASE)
            numbers.update(n.number for n in self.lines if ":" in n.text and buried.search(n.text))
        if not numbers:
            return []
        return [f"Read what may be a speaker's label as speech, in line {listed(sorted(numbers))}."]


def _take(line: Line, match: re.Match[str]) -> None:
    line.speaker = match["name"].strip()
    line.stamp = match["lead"] or match.groupdict().get("time") or ""
    line.text = line.raw[match.end() :].strip()
