"""Time stamps, as seconds."""

import re
import unicodedata
from collections.abc import Sequence

from sessionlens_common.readers.draft import Cue

_HALF_OF_DAY = r"\s?(?:[AP]\.?M|[ap]\.?m)\b(?! [Ii]\b)\.?"  # but not "0:05 am I late?"
CLOCK = rf"\d{{1,3}}:\d\d?(?::\d\d?)?(?:[.,:]\d{{1,9}})?(?:{_HALF_OF_DAY})?"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T]"
STAMP = rf"[\[(#]?(?:{_DATE})?{CLOCK}(?: ?(?:-->|[-–—]|to) ?{CLOCK})?(?:-\d#|[\])#])?"
LONE_STAMP = re.compile(rf"(?![\d:]+[\])]){STAMP}:?")  # but not the end of a wrapped note

_FIELDS = re.compile(
    r"(?<!\d)(\d{1,3})[:;](\d\d?)(?:[:;](\d\d?))?(?:([.,:;])(\d+))?(?:\s?([ap])\.?m\b)?", re.I
)
_NUMBER = re.compile(
    r"(\d{1,3}(?:[, ]\d{3})+(?=\.)|\d{1,13})(?:[.,](\d*))?([eE][-+]?\d\d?)? ?(?:s|secs?)?"
)
_UNITS = re.compile(
    r"(?:(\d{1,3}) ?h)? ?(?:(\d{1,3}) ?m(?:in)?)? ?(?:(\d\d?(?:\.\d+)?) ?s(?:ec)?)?"
)
_HOUR = 3600
_DAY = 24 * _HOUR


def span(stamp: str, unpadded: bool = False) -> tuple[float | None, float | None]:
    """The start, and any end. `unpadded` is for old Teams files, where 5.80 is 5.080."""
    found: list[float | None] = []
    for first, second, third, mark, fraction, half in _FIELDS.findall(stamp)[:2]:
        hours, minutes, whole = (first, second, third or 0) if third or half else (0, first, second)
        value = float(int(hours) * _HOUR + int(minutes) * 60 + int(whole))
        if half:
            value = value % (12 * _HOUR) + (12 * _HOUR if half in "pP" else 0)
        if mark in (".", ",") or len(fraction) == 3:  # otherwise video frames, at an unknown rate
            value += float(f"0.{fraction.zfill(3) if unpadded else fraction}")
        found.append(round(value, 3))
    start, end, *_ = *found, None, None
    return start, end


def seconds(value: str) -> float | None:
    """A cell or field that holds a time stamp or a number."""
    value = unicodedata.normalize("NFKC", value[:100])
    if ":" in value or ";" in value:
        return span(value)[0]
    if number := _NUMBER.fullmatch(value):
        whole, fraction, exponent = number.groups("")
        return float(f"{re.sub('[, ]', '', whole)}.{fraction}{exponent}")
    if value and (units := _UNITS.fullmatch(value)):
        hours, minutes, rest = map(float, units.groups("0"))
        return hours * _HOUR + minutes * 60 + rest
    return None


def count_from_first(cues: Sequence[Cue], times_of_day: bool = False) -> None:
    """Turn times of day into seconds since the first cue. No recording starts five hours in."""
    origin = next((cue.start for cue in cues if cue.start is not None), None)
    if origin is None or not (times_of_day or origin >= 5 * _HOUR):
        return

    def elapsed(time: float | None) -> float | None:
        if time is None:
            return None
        # Past midnight, or past one o'clock on a twelve-hour clock.
        since = time - origin
        return round(since % (_DAY / 2) if since < -_HOUR else max(since, 0.0), 3)

    for cue in cues:
        cue.start, cue.end = elapsed(cue.start), elapsed(cue.end)
