"""The cells of a CSV, TSV or XLSX file, as text."""

import csv
import io
import re
import warnings
from collections import Counter
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

from sessionlens_common.errors import UserError
from sessionlens_common.readers import limits
from sessionlens_common.readers.decoding import decode

Rows = list[list[str]]

ZIP_SIGNATURE = b"PK\x03\x04"
_DELIMITERS = "\t;|,"  # rarest in speech first, to win ties
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


def read_table(name: str, data: bytes) -> Rows:
    """Every row of the file, or of a workbook's first filled sheet. Rows may differ in length."""
    try:
        limits.check_bytes(len(data))
        if data.startswith(ZIP_SIGNATURE):
            return next(iter(read_sheets(data).values()), [])
        limits.check_bytes(len(data), limits.MAX_TEXT)
        text = decode(data)
        limits.check_text(text)
        return split_rows(text)
    except UserError as error:
        raise UserError(f"{name}: {error}") from None


def first_rows(text: str) -> Rows:
    """Enough of the text, read as a table, to tell whether it is one. Never fails."""
    text, delimiter = _delimited(text[:20_000])
    return _sample(text, delimiter)


def split_rows(text: str) -> Rows:
    text, delimiter = _delimited(text)
    if text.count(delimiter) > limits.MAX_CELLS:
        raise limits.too_large(f"{limits.MAX_CELLS:,} cells")
    # Strict, because an unclosed quote would otherwise swallow the rows after it.
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    rows = []
    read_to = 0
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            read_to = reader.line_num
    except csv.Error:
        if delimiter in "\t|":  # scripts write these with no quoting at all
            return [[cell.strip() for cell in line.split(delimiter)] for line in text.split("\n")]
        raise UserError(
            f"line {read_to + 1} has an unmatched quotation mark or an overlong cell; "
            "correct it, or save the table again as CSV or XLSX"
        ) from None
    return rows


def _delimited(text: str) -> tuple[str, str]:
    """The text without Excel's hint line, and the delimiter that gives the most even rows."""
    if hint := _EXCEL_HINT.match(text):
        return text[hint.end() :], hint[1] if hint[1] in _DELIMITERS else ","

    def evenness(delimiter: str) -> int:
        widths = Counter(len(row) for row in _sample(text, delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    return text, max(_DELIMITERS, key=evenness)


def _sample(text: str, delimiter: str) -> Rows:
    lines = io.StringIO(text[:20_000])
    return list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 100))


def read_sheets(data: bytes) -> dict[str, Rows]:
    """A workbook's visible sheets that hold anything, by name."""
    limits.open_archive(data).close()
    import openpyxl

    sheets = {}
    cells = 0
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, and may quote cells
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs declare too small a range
                rows = []
                for row in sheet.iter_rows():
                    cells += len(row) + 1
                    if cells > limits.MAX_CELLS:
                        raise limits.too_large(f"{limits.MAX_CELLS:,} cells")
                    rows.append([_shown(cell) for cell in row])
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    sheets[sheet.title] = rows
    except UserError:
        raise
    except Exception:  # openpyxl lets through whatever its XML and ZIP layers raise
        raise limits.damaged("Excel") from None
    return sheets


def _shown(cell: Any) -> str:
    """A cell much as Excel shows it."""
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        # Someone who types 1:05 for a minute and five seconds gets an hour and five minutes.
        return f"{shown}:{seconds:06.3f}" if seconds or "s" in cell.number_format.lower() else shown
    return "" if value is None else str(value).replace("_x000D_", "").strip()
