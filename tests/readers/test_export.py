"""Results as CSV and XLSX."""

import csv
import io

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from sessionlens_common import export
from sessionlens_common.outputs import Alliance, Topic
from sessionlens_common.readers import read_bytes
from sessionlens_common.results import SessionResult, TurnResult
from tests.readers.support import SAID, said

FORMULAS = ["=1+1", "+1", "-ish", "@home", " =1", "\t=1"]


def result(turns, name="visit"):
    scored = [
        TurnResult(
            index=index,
            speaker=speaker,
            text=text,
            codes=["PC", "B+"],
            probabilities={"PC": 0.9},
            alliance=Alliance(task=-0.5, bond=0.25, goal=0),
            topic=Topic(id=1, name="sleep"),
        )
        for index, (speaker, text) in enumerate(turns)
    ]
    return SessionResult.model_construct(id=name, model_version="v1", turns=scored)


class Pipe(io.BytesIO):
    def seek(self, *args):
        raise OSError


def written(write, *results):
    out = Pipe()
    write(iter(results), out)
    return out.getvalue()


def workbook(*results):
    return openpyxl.load_workbook(io.BytesIO(written(export.write_xlsx, *results)))


def test_csv_has_a_row_a_turn_and_no_formula():
    data = written(export.write_csv, result([("client", text) for text in [*FORMULAS, "é\n,"]]))
    assert data.startswith(b"\xef\xbb\xbfsession,")
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in FORMULAS), "é\n,"]
    assert [rows[0][key] for key in ("task", "codes", "p(PC)", "p(R)")] == [
        "-0.5",
        "PC B+",
        "0.9",
        "",
    ]


def test_xlsx_keeps_speech_as_text_and_scores_as_numbers():
    texts = [*FORMULAS, "<3 & é 🙂", "bell\x07", "007"]
    header, *rows = workbook(result([("client", text) for text in texts])).active.iter_rows()
    cells = [{title.value: cell for title, cell in zip(header, row, strict=True)} for row in rows]
    assert [unescape(row["text"].value) for row in cells] == texts
    assert {row["text"].data_type for row in cells} == {"s"}
    assert [cells[0][key].value for key in ("task", "topic", "model version")] == [
        -0.5,
        "sleep",
        "v1",
    ]


def test_xlsx_loses_nothing_to_excels_limits(monkeypatch):
    monkeypatch.setattr(export, "SHEET_ROWS", 10)
    long = "word " * 10_000
    book = workbook(result([("client", long), *SAID]))
    assert [sheet.max_row for sheet in book] == [11, 6]
    row = [cell.value for cell in book.worksheets[0][2]]
    parts = [row[export.HEADER.index("text")], *row[len(export.HEADER) :]]
    assert "".join(parts) == long
    assert max(map(len, parts)) <= 32_767


def test_no_results_give_a_header():
    assert list(workbook().active.values) == [export.HEADER]


@pytest.mark.parametrize("write", [export.write_csv, export.write_xlsx])
def test_an_export_can_be_analysed_again(write):
    data = written(write, result(SAID, "one"), result(SAID[:4], "two"))
    assert [said(session) for session in read_bytes("export", data)] == [SAID, SAID[:4]]
