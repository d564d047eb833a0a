"""SessionLens's own format: JSON Lines, a session a line. Turns stay exactly as they are given."""

from collections.abc import Iterator
from typing import Any, TextIO

from pydantic import ValidationError
from pydantic_core import from_json

from sessionlens_common.codes import SPEAKERS
from sessionlens_common.errors import UserError
from sessionlens_common.readers import limits
from sessionlens_common.roles.labels import stated_role
from sessionlens_common.transcript import Transcript, Turn

_LONGEST_LINE = f"{limits.MAX_TEXT // limits.MEGABYTE} MB a line"
_FIELDS = {*Transcript.model_fields, *Turn.model_fields}


def parse_json(text: str) -> Any:
    try:
        return from_json(text, cache_strings="keys")
    except ValueError as error:  # its message gives a place, and none of the content
        if "recursion limit" in str(error):
            raise UserError(
                "the JSON is nested too deeply to be a transcript; export it again"
            ) from None
        raise UserError(f"the JSON is cut short or damaged ({error}); export it again") from None


def numbered_lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    number = 0
    while line := stream.readline(limits.MAX_TEXT + 1):
        number += 1
        if len(line) > limits.MAX_TEXT:
            raise UserError(f"line {number}: {limits.too_large(_LONGEST_LINE)}")
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def is_record(document: Any) -> bool:
    """Whether JSON is a session whose speakers are roles. With names, it is read like a table."""
    turns = _with_usual_keys(document).get("turns") if isinstance(document, dict) else None
    if not isinstance(turns, list):
        return False
    usual = map(_with_usual_speaker, turns)
    return all(isinstance(turn, dict) and turn.get("speaker") in SPEAKERS for turn in usual)


def read_record(record: Any, default_id: str) -> Transcript:
    if not isinstance(record, dict):
        raise UserError('it is not a session; write {"turns": [{"speaker": ..., "text": ...}]}')
    record = _with_usual_keys(record)
    if isinstance(record.get("turns"), list):
        record["turns"] = [_with_usual_speaker(turn) for turn in record["turns"]]
    record["id"] = default_id if record.get("id") in (None, "") else record["id"]
    try:
        return Transcript.model_validate(record)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise UserError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _with_usual_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.lower() if key.lower() in _FIELDS else key: value for key, value in record.items()}


def _with_usual_speaker(turn: Any) -> Any:
    if not isinstance(turn, dict) or turn.get("speaker") in SPEAKERS:
        return turn
    turn = _with_usual_keys(turn)
    if isinstance(label := turn.get("speaker"), str):
        turn["speaker"] = stated_role(label.strip()) or label
    return turn
