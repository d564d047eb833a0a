"""Results as a spreadsheet, a row a turn.

The XLSX is written here because openpyxl and XlsxWriter stream only by way of temporary files,
which would leave speech on disk.
"""

import codecs
import csv
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO
from xml.sax.saxutils import escape

from sessionlens_common.codes import CODES, SCALES
from sessionlens_common.results import SessionResult

Cell = str | float | None

HEADER = (
    *("session", "turn", "speaker", "start", "end", "text", "status", "codes", "subscales"),
    *SCALES,
    *("topic", "suggested topic", "suggestion withheld"),
    *(f"p({code})" for code in CODES),
    *("model version", "unreliable"),
)
SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_CELL_CHARACTERS = 32_767
_TEXT = HEADER.index("text")


def _rows(results: Iterable[SessionResult]) -> Iterator[list[Cell]]:
    for result in results:
        for turn in result.turns:
            yield [
                *(result.id, turn.index, turn.speaker, turn.start, turn.end, turn.text),
                *(turn.status, " ".join(turn.codes), " ".join(turn.subscales)),
                *(getattr(turn.alliance, scale, None) for scale in SCALES),
                turn.topic.name if turn.topic else None,
                turn.recommendation.topic.name if turn.recommendation else None,
                turn.withheld,
                *(turn.probabilities.get(code) for code in CODES),
                result.model_version,
                " ".join(result.unreliable) or None,
            ]


def write_csv(results: Iterable[SessionResult], out: BinaryIO) -> None:
    """UTF-8 with the mark that Excel needs to see it as such."""
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out, "replace"))
    writer.writerow(HEADER)
    writer.writerows(map(not_a_formula, row) for row in _rows(results))


def not_a_formula(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+@-]|[\t\r]", cell) else cell


_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SHEET_START = (
    f'{_DECLARATION}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>'
    f'</sheetViews><cols><col min="{_TEXT + 1}" max="{_TEXT + 1}" width="80" customWidth="1"/>'
    "</cols><sheetData>"
)
# Style 1 keeps a cell as text even after someone edits it.
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="2"><xf xfId="0"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
# What XML cannot hold, and what Excel would take for an escape of it.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[\da-fA-F]{4}_)")


def write_xlsx(results: Iterable[SessionResult], out: BinaryIO) -> None:
    """Rows beyond a sheet's limit go on to another sheet. `out` need not be seekable."""
    rows = _rows(results)
    sheets = 0
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as book:
        while (first := list(islice(rows, 1))) or not sheets:
            sheets += 1
            with book.open(f"xl/worksheets/sheet{sheets}.xml", "w") as sheet:
                sheet.write(_SHEET_START.encode())
                page = chain([list[Cell](HEADER)], first, islice(rows, SHEET_ROWS - 1))
                for number, row in enumerate(page, 1):
                    sheet.write(_row_xml(number, row).encode())
                sheet.write(b"</sheetData></worksheet>")
        for name, xml in _workbook_parts(range(1, sheets + 1)).items():
            book.writestr(name, _DECLARATION + xml)


def _row_xml(number: int, row: list[Cell]) -> str:
    text = str(row[_TEXT])
    if len(text.encode("utf-16-le", "replace")) > 2 * _CELL_CHARACTERS:
        step = _CELL_CHARACTERS // 2  # Excel counts an emoji twice
        row[_TEXT], *rest = (text[at : at + step] for at in range(0, len(text), step))
        row += rest
    cells = []
    for index, cell in enumerate(row):
        column = (chr(64 + index // 26) if index >= 26 else "") + chr(65 + index % 26)
        if isinstance(cell, str) and cell:
            safe = escape(_UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", cell))
            value = f's="1" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is>'
            cells.append(f'<c r="{column}{number}" {value}</c>')
        elif cell not in (None, ""):
            cells.append(f'<c r="{column}{number}"><v>{cell}</v></c>')
    return f'<row r="{number}">{"".join(cells)}</row>'


def _workbook_parts(sheets: Sequence[int]) -> dict[str, str]:
    def relations(targets: Iterable[tuple[str, str]]) -> str:
        links = "".join(
            f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
            for n, (kind, target) in enumerate(targets, 1)
        )
        return (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'
        )

    parts = [*(("worksheet", f"worksheets/sheet{n}.xml") for n in sheets), ("styles", "styles.xml")]
    types = "".join(
        f'<Override PartName="/xl/{target}" ContentType="application/vnd.openxmlformats-'
        f'officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, target in [*parts, ("sheet.main", "workbook.xml")]
    )
    tabs = "".join(f'<sheet name="Turns {n}" sheetId="{n}" r:id="rId{n}"/>' for n in sheets)
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": relations([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><sheets>{tabs}</sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": relations(parts),
        "xl/styles.xml": _STYLES,
    }
