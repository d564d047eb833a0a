"""The text and the tables of a Word file.

The XML is streamed, rather than loaded with python-docx, whose paragraphs leave out tracked
insertions and content controls: both hold speech in a transcript that someone has corrected.
"""

import zipfile

from sessionlens_common.errors import UserError
from sessionlens_common.readers import limits
from sessionlens_common.readers.tables import Rows

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_TEXT = {"del", "moveFrom", "pPr", "Fallback"}
_DEEPEST = 200


class _Body:
    """An XML parser's target."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.rows: Rows = []
        self._open: list[tuple[str, int]] = []  # each element, and where its text starts
        self._skipping = 0
        self._cells: list[str] = []

    def start(self, tag: str, attributes: object) -> None:
        name = tag.rpartition("}")[2]
        self._open.append((name, len(self.parts)))
        self._skipping += name in _NOT_TEXT
        if len(self._open) > _DEEPEST:
            raise limits.too_large(f"{_DEEPEST} levels of XML")

    def data(self, text: str) -> None:
        if self._open[-1][0] == "t" and not self._skipping:
            self.parts.append(text)

    def end(self, tag: str) -> None:
        name, start = self._open.pop()
        if self._skipping:
            self._skipping -= name in _NOT_TEXT
        elif name in _CHARACTERS:
            self.parts.append(_CHARACTERS[name])
        elif name == "p":
            self.parts.append("\n\n")
        elif name == "tc":
            self._cells.append("".join(self.parts[start:]).strip())
            del self.parts[start:]
        elif name == "tr":
            self.rows.append(self._cells)
            self.parts.append("\t".join(filter(None, self._cells)) + "\n\n")
            self._cells = []


def word_body(archive: zipfile.ZipFile) -> str | None:
    """The name of the part that holds the text, if this is a Word file."""
    parts = (name for name in archive.namelist() if name.startswith("word/document"))
    return next((name for name in parts if name.endswith(".xml")), None)


def read_word(archive: zipfile.ZipFile, part: str) -> tuple[str, Rows]:
    """All the text, a blank line after each paragraph, and the rows of its tables."""
    from defusedxml.ElementTree import XMLParser

    body = _Body()
    parser = XMLParser(target=body, forbid_dtd=True)
    try:
        with archive.open(part) as xml:
            while chunk := xml.read(limits.MEGABYTE):
                parser.feed(chunk)
        parser.close()
    except UserError:
        raise
    except Exception:  # the ZIP, zlib and XML layers each have errors of their own
        raise limits.damaged("Word") from None
    return "".join(body.parts), body.rows
