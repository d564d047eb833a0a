"""How much is read. Each limit is checked before the work that it bounds."""

import io
import zipfile

from sessionlens_common.errors import UserError

MEGABYTE = 2**20
MAX_BYTES = 64 * MEGABYTE  # word-level JSON takes about 2 MB an hour
MAX_TEXT = 16 * MEGABYTE
MAX_LINES = 500_000
MAX_CELLS = 2_000_000
MAX_OBJECTS = 1_500_000
MAX_ARCHIVE_PARTS = 20_000


def too_large(limit: str) -> UserError:
    return UserError(f"it is too large (the limit is {limit}); split it into single sessions")


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise too_large(f"{limit // MEGABYTE} MB")


def check_text(text: str) -> None:
    check_bytes(len(text), MAX_TEXT)
    if text.count("\n") > MAX_LINES:
        raise too_large(f"{MAX_LINES:,} lines")


def open_archive(data: bytes) -> zipfile.ZipFile:
    """A DOCX or XLSX. The sizes that it declares bind it, because zipfile reads no further."""
    # Counted in the raw bytes, since listing a million parts is itself the harm.
    if data.count(b"PK\x01\x02") > MAX_ARCHIVE_PARTS:
        raise too_large(f"{MAX_ARCHIVE_PARTS:,} parts in a Word or Excel file")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise damaged("Word or Excel") from None
    if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
        raise too_large(f"{MAX_BYTES // MEGABYTE} MB once unpacked")
    return archive


def damaged(kind: str) -> UserError:
    return UserError(f"the {kind} file is cut short or damaged; save or export it again")
