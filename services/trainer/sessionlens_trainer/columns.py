"""Finds named columns in a spreadsheet, wherever its header row is."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from sessionlens_common.errors import UserError
from sessionlens_common.readers.tables import read_table

Row = dict[str, str]


def read_columns(
    path: Path, names: Mapping[str, Collection[str]], required: Collection[str]
) -> dict[int, Row]:
    """The filled rows by their number. `names` gives the headings that each column may have."""
    try:
        rows = read_table(path.name, path.read_bytes())
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    headers = (at for at, row in enumerate(rows) if _columns(row, names).keys() >= set(required))
    top = next(headers, None)
    if top is None:
        raise UserError(f"{path.name} needs a header row with the columns {', '.join(required)}")
    header, columns = rows[top], _columns(rows[top], names)
    for name, places in columns.items():
        if len(places) > 1:
            raise UserError(f"{path.name} has more than one {name} column: keep one")

    found = {}
    for number, cells in enumerate(rows[top + 1 :], top + 2):
        if any(cells[len(header) :]):
            raise UserError(
                f"{path.name}, row {number}: more cells than headings; put quotation marks "
                "around a cell that holds a comma"
            )
        padded = [*cells, *[""] * len(header)]
        row = {name: padded[places[0]] for name, places in columns.items()}
        if any(row.values()) and padded[: len(header)] != header:  # joined files repeat it
            found[number] = row
    return found


def _columns(header: list[str], names: Mapping[str, Collection[str]]) -> dict[str, list[int]]:
    headings = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in header]
    places = {
        name: [at for at, heading in enumerate(headings) if heading in (name, *others)]
        for name, others in names.items()
    }
    return {name: found for name, found in places.items() if found}
