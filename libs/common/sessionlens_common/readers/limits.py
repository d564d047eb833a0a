"""How much is read. Each limit is checked before the work that it bounds."""

import io
import zipfile

from sessionlens_common.errors import UserError

MEGABYTE = 2**20
MAX_BYTES = 64 * MEGABYTE  # word-level JSON takes about 2 MB an hour
MAX_TEXT = 16 * MEGABYTE
MAX_LINES = 500_000
MAX_CELLS = 2_000_000
MAX_TAGS = 3_000_000
MAX_OBJECTS = 1_500_000
MAX_VALUES = 5_000_000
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
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        raise damaged("Word or Excel") from None
    if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
        raise too_large(f"{MAX_BYTES // MEGABYTE} MB once unpacked")
    if _count_tags(archive) > MAX_TAGS:
        raise too_large(f"{MAX_TAGS:,} XML tags once unpacked")
    return archive


def _count_tags(archive: zipfile.ZipFile) -> int:
    """Far quicker than parsing them."""
    tags = 0
    try:
        for part in archive.infolist():
            if "/media/" not in part.filename:
                with archive.open(part) as stream:
                    while chunk := stream.read(MEGABYTE):
                        tags += chunk.count(b"<")
    except Exception:  # each compression method has errors of its own
        raise damaged("Word or Excel") from None
    return tags


def check_json(text: str) -> None:
    if text.count("{") + text.count("[") > MAX_OBJECTS or text.count(",") > MAX_VALUES:
        raise UserError(
            "the JSON is nested too deeply, or is too large, to be one transcript; "
            "split it into single sessions"
        )


def damaged(kind: str) -> UserError:
    return UserError(f"the {kind} file is cut short or damaged; save or export it again")
