"""Picks a file's reader by what the file holds, since its name is often wrong or missing."""

import re
from typing import Any

from sessionlens_common.readers import columns, limits, tables
from sessionlens_common.readers.captions import is_captions, read_captions
from sessionlens_common.readers.corpus import parse_json
from sessionlens_common.readers.decoding import unreadable, visible
from sessionlens_common.readers.draft import Draft
from sessionlens_common.readers.text import read_text
from sessionlens_common.readers.word import read_word, word_body

_TABLE_SUFFIXES = (".csv", ".tsv")
_JSON = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{\]"](?!\d+:))')


def is_json(text: str, suffix: str) -> bool:
    return bool(_JSON.match(text) or (suffix == ".json" and re.search(r'":|\A[\[{]', text)))


def read_json(text: str) -> Any:
    """One document, or a list of them where each line is one."""
    limits.check_json(text)
    if re.search(r"\A\s*+\{[^\n]*\}[ \t]*\n\s*+\{", text[:100_000]):
        limits.check_text(text)
        return [parse_json(line) for line in text.split("\n") if line.strip()]
    return parse_json(text)


def read_plain(text: str, suffix: str) -> list[Draft]:
    limits.check_text(text)
    text = visible(text)
    if is_captions(text):
        return [read_captions(text)]
    if suffix in _TABLE_SUFFIXES or _is_table(text):
        rows = tables.split_rows(text)
        # Labelled lines that were merely saved as CSV have commas that part nothing.
        one_column = all(len(row) < 2 or not any(row[1:]) for row in rows)
        return columns.read_rows(rows) or [read_text(_as_lines(rows) if one_column else text)]
    return [read_text(text)]


def _is_table(text: str) -> bool:
    """Excel saves tables as .txt too. A label, a tab and speech is read better as text."""
    rows = tables.first_rows(text)
    if header := columns.find_header(rows):
        return "text" in header[1]
    widths = {len(row) for row in rows[:-1] if row}
    least = 3 if "\t" in text[:1000] and not text.startswith('"') else 2
    return len(widths) == 1 and min(widths) >= least and columns.guess_columns(rows) is not None


def read_archive(data: bytes) -> list[Draft]:
    with limits.open_archive(data) as archive:
        if part := word_body(archive):
            return _read_document(*read_word(archive, part))
        if "xl/workbook.xml" not in archive.namelist():
            raise unreadable("an archive, but not a Word or Excel file")
    sheets = tables.read_sheets(data)
    found = {name: columns.read_rows(rows) for name, rows in sheets.items()}
    if not any(found.values()):
        return [read_text(_as_lines(next(iter(sheets.values()), [])))]
    others = [
        f"Left out the sheet {name}, which is no transcript." for name in found if not found[name]
    ]
    drafts = []
    for name, sheet in found.items():
        for draft in sheet or ():
            draft.notes += others
            if len(found) - len(others) > 1:
                draft.part = "-".join(filter(None, (name, draft.part)))
            drafts.append(draft)
    return drafts


def _read_document(text: str, rows: tables.Rows) -> list[Draft]:
    limits.check_text(text)
    text = visible(text)
    outside = len(text.split()) - sum(len(cell.split()) for row in rows for cell in row)
    if 2 * outside < len(text.split()) and (drafts := columns.read_rows(rows)):
        for draft in drafts:
            draft.heading = text[:1000].split("\t")[0].split("\n")
            if outside:
                draft.notes.append(f"Left out the {outside:,} words outside the table.")
        return drafts
    return [read_captions(text) if is_captions(text) else read_text(text)]


def _as_lines(rows: tables.Rows) -> str:
    return "\n".join("\t".join(filter(None, row)) for row in rows)
