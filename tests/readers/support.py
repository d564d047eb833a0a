"""The sample conversation, and ways to read and to write it."""

import io
import json
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl

from sessionlens_common.errors import UserError
from sessionlens_common.readers import read_bytes
from sessionlens_common.transcript import Transcript

SAMPLES = Path(__file__).with_name("samples")
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())["turns"]
SAID = [(turn["speaker"], turn["text"]) for turn in EXPECTED]
PLAIN = "".join(f"{speaker.title()}: {text}\n" for speaker, text in SAID)


def outcome(data: str | bytes, name: str = "visit.txt", therapist: str | None = None):
    (only,) = read_bytes(name, data.encode() if isinstance(data, str) else data, therapist)
    return only


def read(*args, **options) -> Transcript:
    session = outcome(*args, **options)
    assert isinstance(session, Transcript), session
    return session


def refusal(*args, **options) -> str:
    error = outcome(*args, **options)
    assert isinstance(error, UserError)
    return str(error)


def said(session: Transcript) -> list[tuple[str, str]]:
    return [(turn.speaker, turn.text) for turn in session.turns]


def clock(seconds: float, mark: str = ".") -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"


def zipped(parts: dict[str, str | bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def paragraph(text: str) -> str:
    runs = escape(text).replace("\n", "</w:t><w:br/><w:t>").replace("\t", "</w:t><w:tab/><w:t>")
    return f"<w:p><w:r><w:t>{runs}</w:t></w:r></w:p>"


def docx(body: Iterable[str]) -> bytes:
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xml = f'<w:document xmlns:w="{namespace}"><w:body>{"".join(body)}</w:body></w:document>'
    return zipped({"word/document.xml": xml})


def xlsx(**sheets: Iterable[Sequence[object]]) -> bytes:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()
