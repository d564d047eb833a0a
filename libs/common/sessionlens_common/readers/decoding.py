"""Bytes to text, and a name for what is not text."""

import re
import unicodedata

from sessionlens_common.errors import UserError

# What English-language Windows, Macs and the web write.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman",
)  # fmt: skip
_SPACES = re.compile(r"[\xa0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
_EXPORT = "export the transcript as text, VTT, SRT, DOCX, CSV, XLSX or JSON"
_OTHER_KINDS = {
    rb"%PDF-": "a PDF or scan, with no readable text for SessionLens",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Word or Excel file",
    rb"\{\\rtf": "a rich text (RTF) file",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "a web page or XML file",
    rb"\x89PNG|\xff\xd8\xff": "a picture, with no readable text",
    rb"RIFF....(WAVE|AVI)|ID3[\x02-\x04]|OggS\0|fLaC|\0...ftyp": "a recording, not a transcript",
}


def unreadable(kind: str) -> UserError:
    return UserError(f"it is {kind}; {_EXPORT}")


def encoding_of(data: bytes) -> str:
    import chardet

    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, data[:100], re.DOTALL):
            raise unreadable(kind)
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1)
    if found["encoding"] is None:
        raise unreadable("a binary file, not text")
    return found["encoding"]


def decode(data: bytes) -> str:
    """The text, with every kind of line end as a newline."""
    text = data.decode(encoding_of(data), "replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def visible(text: str) -> str:
    """The text as it looks on a screen, so that what cannot be seen cannot hide a label."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _SPACES.sub(" ", text)))
