"""The session's date, where a heading leaves no doubt about it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = (
    rf"\b{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}(?!\d)",
    rf"\b{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
    rf"\b{_MONTH} {_DAY},? {_YEAR}",
    # 04/03/2025 fits both of these, and so gives no date.
    rf"\b{_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
    rf"\b(?P<month>\d\d?)[-/.]{_DAY}[-/.]{_YEAR}",
)
_OTHER_EVENT = r"birth|born|d\.?o\.?b|transcribed|typed|printed|exported|publi|referr|next|previous"


def stated_date(heading: Sequence[str]) -> datetime | None:
    lines = (line[:300].lower() for line in heading[:30])
    found = {date for line in lines if not re.search(_OTHER_EVENT, line) for date in _dates(line)}
    return found.pop() if len(found) == 1 else None


def _dates(line: str) -> Iterator[datetime]:
    for form in _FORMS:
        for match in re.finditer(form, line):
            month = match["month"]
            number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
            with suppress(ValueError):
                yield datetime(int(match["year"]), number, int(match["day"]))
