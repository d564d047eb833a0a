"""From a path or an upload to sessions, with each fault as a value that names the file."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from sessionlens_common.codes import SPEAKERS
from sessionlens_common.errors import UserError
from sessionlens_common.readers import corpus, formats, limits
from sessionlens_common.readers.assembly import assemble
from sessionlens_common.readers.decoding import decode, encoding_of
from sessionlens_common.readers.draft import Draft
from sessionlens_common.readers.english import check_typed_english
from sessionlens_common.readers.recognisers import read_recognised
from sessionlens_common.readers.tables import ZIP_SIGNATURE
from sessionlens_common.transcript import Transcript

SUFFIXES = frozenset(
    {".csv", ".docx", ".json", ".jsonl", ".md", ".ndjson", ".sbv", ".srt", ".tsv", ".txt", ".vtt"}
    | {".xlsx"}
)
_HEAD_BYTES = 2**16

Outcome = Transcript | UserError


def read_file(path: Path, therapist: str | None = None) -> Iterator[Outcome]:
    """The sessions in a file, and an error in the place of each that cannot be analysed."""
    return _named(path.name or str(path), _read_path(path, therapist))


def read_bytes(name: str, data: bytes, therapist: str | None = None) -> Iterator[Outcome]:
    """As `read_file`, for an upload."""
    return _named(name, _read_stream(PurePath(name), io.BytesIO(data), len(data), therapist))


def read_corpus(path: Path) -> Iterator[Transcript]:
    """Every record of a corpus file as it stands, one-turn training examples included."""

    def records() -> Iterator[Outcome]:
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
            yield from _read_lines(path, head, stream, encoding_of(head), corpus.read_record)

    for outcome in _named(path.name, records()):
        if isinstance(outcome, UserError):
            raise outcome
        yield outcome


def _named(name: str, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    def named(problem: object) -> UserError:
        return UserError(" ".join(f"{name}: {problem}".split()))

    try:
        for outcome in outcomes:
            yield named(outcome) if isinstance(outcome, UserError) else outcome
    except UserError as error:
        yield named(error)
    except FileNotFoundError:
        yield named("no such file; check the path")
    except IsADirectoryError:
        yield named("it is a folder; give the files in it")
    except OSError as error:
        yield named(f"cannot be read ({error.strerror}); check the path and its permissions")
    except UnicodeError:
        yield named("its text encoding is damaged; save it again as UTF-8")


def _attempt(read: Callable[[], Transcript], place: str = "") -> Outcome:
    try:
        return read()
    except UserError as error:
        return UserError(f"{place}: {error}") if place else error


def _read_path(path: Path, therapist: str | None) -> Iterator[Outcome]:
    with path.open("rb") as stream:
        yield from _read_stream(path, stream, path.stat().st_size, therapist)


def _read_stream(
    path: PurePath, stream: BinaryIO, size: int, therapist: str | None
) -> Iterator[Outcome]:
    """`size` lets a large file be refused unread. A pipe gives 0, and is read up to the limit."""

    def whole(limit: int) -> bytes:
        limits.check_bytes(size, limit)
        data = head + stream.read(limit + 1 - len(head))
        limits.check_bytes(len(data), limit)
        return data

    head = stream.read(_HEAD_BYTES)
    suffix = path.suffix.lower()
    if head.startswith(ZIP_SIGNATURE):
        drafts = formats.read_archive(whole(limits.MAX_BYTES))
    else:
        encoding = encoding_of(head)
        opening = head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
        if not opening and len(head) < _HEAD_BYTES:
            raise UserError("the file is empty; export the transcript again")
        if _is_corpus(opening, suffix):
            yield from _read_lines(path, head, stream, encoding, _analysable)
            return
        if formats.is_json(opening, suffix):
            document = formats.read_json(decode(whole(limits.MAX_BYTES)))
            yield from _read_document(document, path.stem, therapist)
            return
        drafts = formats.read_plain(decode(whole(limits.MAX_TEXT)), suffix)
    yield from _assembled(drafts, path.stem, therapist)


def _is_corpus(opening: str, suffix: str) -> bool:
    first, _, rest = opening.partition("\n")
    if suffix in (".jsonl", ".ndjson"):
        a_turn_a_line = '"speaker"' in first and '"turns"' not in opening.lower()
        return first.strip() not in ("{", "[") and not a_turn_a_line
    is_record = first.startswith("{") and bool(re.search(r'"turns"\s*:', first))
    cut_off = "\n" not in opening and len(opening) > _HEAD_BYTES // 2 and suffix != ".json"
    return is_record and (cut_off or rest.lstrip().startswith("{"))


class _Rejoined(io.RawIOBase):
    """A stream with its head put back, as a pipe cannot be rewound."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _read_lines(
    path: PurePath,
    head: bytes,
    rest: BinaryIO,
    encoding: str,
    read: Callable[[Any, str], Transcript],
) -> Iterator[Outcome]:
    def read_line(line: str, number: int) -> Transcript:
        return read(corpus.parse_json(line), f"{path.stem}-{number}")

    text = io.TextIOWrapper(io.BufferedReader(_Rejoined(head, rest)), encoding, "replace")
    for number, line in corpus.numbered_lines(text):
        yield _attempt(partial(read_line, line, number), f"line {number}")


def _analysable(record: Any, default_id: str) -> Transcript:
    session = corpus.read_record(record, default_id)
    if not session.turns:
        raise UserError("the session has no turns; add them or remove it")
    said = ([turn.text for turn in session.turns if turn.speaker == who] for who in SPEAKERS)
    session.notes += check_typed_english(said)
    return session


def _read_document(document: Any, stem: str, therapist: str | None) -> Iterator[Outcome]:
    """A JSON file holds corpus records, or else what a recogniser wrote."""
    if corpus.is_record(document):
        yield _analysable(document, stem)
    elif isinstance(document, list) and any(map(corpus.is_record, document)):
        for number, record in enumerate(document, 1):
            yield _attempt(partial(_analysable, record, f"{stem}-{number}"), f"session {number}")
    else:
        yield from _assembled(read_recognised(document), stem, therapist)


def _assembled(drafts: list[Draft], stem: str, therapist: str | None) -> Iterator[Outcome]:
    for draft in drafts:
        session_id = f"{stem}-{draft.part}" if draft.part else stem
        place = draft.part and f"session {draft.part[:40]}"
        yield _attempt(partial(assemble, draft, session_id, therapist), place)
