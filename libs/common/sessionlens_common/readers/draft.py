"""What every format's reader produces: speech under the file's own labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(slots=True)
class Cue:
    speaker: str | None  # None continues the cue before
    text: str
    start: float | None = None
    end: float | None = None


@dataclass
class Draft:
    cues: list[Cue]
    heading: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    part: str = ""  # tells apart the sessions of one file


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], most: int = 5) -> str:
    return ", ".join(map(str, items[:most])) + (" and more" if len(items) > most else "")
