"""Reads a clinic's own labels from a spreadsheet: a row for each turn, in spoken order."""

import re
from pathlib import Path

from sessionlens_common.codes import APPLIES_TO, CODES, INTERVENTIONS, RISK, Speaker
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import MAX_TURN_CHARACTERS, MAX_TURNS, Transcript, Turn
from sessionlens_trainer.columns import Row, read_columns

COLUMNS = {
    "session": ("session id",),
    "speaker": ("role",),
    "text": ("utterance", "talk turn"),
    "codes": ("code", "labels", "label", "items", "multi items"),
    "client": ("client id", "patient", "patient id"),
    "rater": ("rater id", "coder", "coder id"),
    "therapist": ("therapist id",),
    "condition": ("diagnosis", "disorder"),
}
SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("therapist", "counselor", "counsellor", "clinician", "t"), "therapist"),
    **dict.fromkeys(("client", "patient", "c", "p"), "client"),
}
# The MULTI-30's item numbers behind each class (Mehta et al. 2022, table 7).
ITEMS = {
    "PD": (2, 6, 12, 14, 15),
    "PE": (5, 7, 18, 23),
    "IP": (25, 26, 27, 30),
    "PC": (4, 21, 22),
    "CF": (3, 11, 16, 17),
    "BT": (8, 9, 19),
    "CT": (13, 20, 24),
    "DBT": (28, 29),
    "CB": (1, 10),
}
SPELLINGS = {code: code for code in CODES} | {
    str(item): code for code, items in ITEMS.items() for item in items
}
NO_CODE = re.compile(r"NC|NO.?CODE|NONE|0|-|")


def read_labelled(path: Path) -> list[Transcript]:
    """A record for each session and rater."""
    rows = read_columns(path, COLUMNS, ("session", "speaker", "text", "codes"))
    records: dict[tuple[str, str, str], Transcript] = {}
    key = ("", "", "")
    for number, row in rows.items():
        try:
            key = _key(row, key)
            if key not in records:
                client, session, rater = key
                fields = {"id": session, "client": client or None, "rater": rater}
                records[key] = Transcript.model_validate({**fields, "turns": []})
            record = records[key]
            record.therapist = record.therapist or row.get("therapist") or None
            record.condition = record.condition or row.get("condition") or None
            record.turns.append(_turn(row))
            if len(record.turns) > MAX_TURNS:
                raise UserError(f"the session has more than {MAX_TURNS:,} turns")
        except UserError as error:
            raise UserError(f"{path.name}, row {number}: {error}") from None
    if not records:
        raise UserError(f"{path.name} has no rows below its header")
    return _with_conditions(list(records.values()))


def _with_conditions(records: list[Transcript]) -> list[Transcript]:
    """A condition is often written only beside a client's first session."""
    known = {r.client or r.id: r.condition for r in reversed(records) if r.condition}
    for record in records:
        record.condition = record.condition or known.get(record.client or record.id)
    return records


def _key(row: Row, above: tuple[str, str, str]) -> tuple[str, str, str]:
    """People fill these in once and leave the cells below blank, or merge them."""
    client = row.get("client") or (above[0] if row["session"] in ("", above[1]) else "")
    session = row["session"] or above[1]
    if not session:
        raise UserError("the session is missing")
    if "client" in row and not client:  # a guess could put one client on both sides of a split
        raise UserError("the client is missing")
    return client, session, row.get("rater") or above[2]


def _turn(row: Row) -> Turn:
    speaker = SPEAKERS.get(row["speaker"].lower().rstrip(":. "))
    if speaker is None:
        raise UserError("the speaker must be therapist or client")
    if len(row["text"]) > MAX_TURN_CHARACTERS:
        raise UserError(f"the text is longer than {MAX_TURN_CHARACTERS:,} characters")
    codes = _codes(row["codes"])
    if codes and not row["text"]:
        raise UserError("the turn has codes but no text")
    if misplaced := set(codes) - {*APPLIES_TO[speaker], RISK}:
        raise UserError(f"{min(misplaced)} does not apply to a {speaker}'s turn")
    return Turn(speaker=speaker, text=row["text"], codes=codes)


def _codes(cell: str) -> list[str]:
    cell = re.sub("[–−]", "-", cell.upper())
    if NO_CODE.fullmatch(cell):
        return []
    if re.fullmatch(r"\d+\.0", cell):  # a column of numbers, saved by a script
        cell = cell.removesuffix(".0")
    words = re.findall(r"[^\s,;|\[\]'\"]+", cell)
    # The cell is not quoted back: in a shifted row it would hold speech.
    if not SPELLINGS.keys() >= set(words):
        raise UserError(
            f"the codes must be classes ({', '.join(INTERVENTIONS)}) or MULTI item numbers "
            "(1 to 30), with spaces or semicolons between them"
        )
    return list(dict.fromkeys(SPELLINGS[word] for word in words))
