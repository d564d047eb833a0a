"""A table's rows as speech: which column is the speaker, the text, the time."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from sessionlens_common.errors import UserError
from sessionlens_common.readers import names, times
from sessionlens_common.readers.draft import Cue, Draft, counted, listed
from sessionlens_common.readers.tables import Rows
from sessionlens_common.roles.labels import spelled_role

Columns = dict[str, int]

_UNIT = r"(?:in)?(?:s|secs?|seconds|ms|milliseconds|mins?|minutes|h*m+s+)?"
# For each kind of column, its headers from the most to the least telling.
_HEADERS = {
    "speaker": (
        r"role|speakerrole|participantrole",
        r"speaker(?:name)?|interlocutor|who(?:spoke|isspeaking)?|talker|spokenby",
        r"speaker(?:label|id|tag)|speakers|spk|participant|person|name|from|author|sender|voice",
    ),
    "text": (
        r"text|utterance(?:text)?|speech|said|whatwassaid|dialog(?:ue)?|verbatim|spokentext",
        r"transcript(?:ion|text)?|content|message|sentence|statement|caption|quote|body",
        r"words|line|turn|response|value",
    ),
    "start": (
        rf"(?:start|begin|onset)(?:time|timecode|offset)?{_UNIT}",
        rf"(?:time|timestamp|timecode|timespan|offset|datetime){_UNIT}|in|from|when|seconds",
    ),
    "end": (rf"(?:end|stop|finish)(?:time|timecode|offset)?{_UNIT}|out|to",),
    "session": (r"session|(?:session|transcript|conversation|dialogue)(?:id|number|no)",),
}
_TITLE_ROWS = 60


def _header_key(cell: str) -> str:
    return re.sub(r"\(.*\)|[^a-z]", "", cell[:60].lower())


def _known_columns(header: Sequence[str]) -> Columns:
    keys = dict(enumerate(map(_header_key, header[:200])))
    columns = {}
    for kind, patterns in _HEADERS.items():
        fits = (i for pattern in patterns for i, key in keys.items() if re.fullmatch(pattern, key))
        if (index := next(fits, None)) is not None:
            columns[kind] = index
            del keys[index]
    return columns


def named_columns(header: Sequence[str]) -> Columns | None:
    """The columns that a row names, if it is a transcript's header."""
    columns = _known_columns(header)
    if "speaker" in columns and "text" in columns:
        return columns
    # A column each for the therapist's and the client's words.
    sides = {spelled_role(cell): index for index, cell in enumerate(header) if len(cell) < 30}
    if "therapist" in sides and "client" in sides and "text" not in columns:
        return columns | {"therapist": sides["therapist"], "client": sides["client"]}
    return None


def find_header(rows: Rows) -> tuple[int, Columns] | None:
    """The header row. One that names the speaker and the text outranks a title that names roles."""
    found = [(n, c) for n, row in enumerate(rows[:_TITLE_ROWS]) if (c := named_columns(row))]
    return min(found, key=lambda header: "text" not in header[1], default=None)


def guess_columns(rows: Rows) -> Columns | None:
    """The columns of a table with no header that we know, by what they hold."""
    filled = [row[:50] for row in rows[:500] if sum(map(bool, row)) > 1]
    cells: dict[int, list[str]] = defaultdict(list)
    for row in filled:
        for index, cell in enumerate(row):
            if cell:
                cells[index].append(cell)
    cells = {index: column for index, column in cells.items() if 2 * len(column) > len(filled)}
    if len(cells) < 2:
        return None
    text = max(cells, key=lambda index: sum(cell.count(" ") for cell in set(cells[index])))
    worded = sum(any(map(str.isalpha, cell)) for cell in cells[text])
    if len(set(cells[text])) <= 3 < len(cells[text]) or 2 * worded < len(cells[text]):
        return None  # labels, times or numbers: the speech is missing
    columns = {"text": text}
    del cells[text]
    for index, column in cells.items():
        stamps = [time for cell in column if (time := times.seconds(cell)) is not None]
        top = Counter(_person(cell) for cell in column).most_common(2)
        if len(stamps) > 0.8 * len(column) and len(top) > 1 and top[0][1] < len(column) / 4:
            if not all(cell.isdigit() for cell in column[1:]):  # those may be row numbers
                columns.setdefault("end" if "start" in columns else "start", index)
        elif (
            len({cell.casefold() for cell in column}) > 1
            and sum(count for _, count in top) > 0.7 * len(column)
            and all(names.likeness(label) for label, _ in top)
        ):
            columns.setdefault("speaker", index)
    return columns if "speaker" in columns else None


def read_rows(rows: Rows) -> list[Draft] | None:
    """A draft for each session in the table, or None if it has no speaker and text columns."""
    if found := find_header(rows):
        first, columns = found[0] + 1, found[1]
        header = rows[first - 1]
    elif guessed := guess_columns(rows):
        columns, header = guessed, []
        first = _first_spoken_row(rows, columns)
    else:
        _refuse_half_a_header(rows)
        return None
    heading = [" ".join(row) for row in rows[:first]]
    sessions: dict[str, list[tuple[int, list[str]]]] = {}
    session = ""
    for number, row in enumerate(rows[first:], first + 1):
        if any(row) and row != header:
            session = _cell(row, columns.get("session")) or session
            sessions.setdefault(session, []).append((number, row))
    if not sessions:
        raise UserError("the table has a header but no rows; export it again")
    drafts = []
    for session, numbered in sessions.items():
        cues, notes = _cues(numbered, columns, header)
        if not header:
            notes.append(
                f"No header names the columns: read column {columns['speaker'] + 1} as the "
                f"speaker and column {columns['text'] + 1} as the speech, from row {first + 1}."
            )
        drafts.append(Draft(cues, heading, notes, session if len(sessions) > 1 else ""))
    return drafts


def _refuse_half_a_header(rows: Rows) -> None:
    """A table of speakers and times, or of unlabelled speech, is not worth reading as text."""
    for row in rows[:5]:
        known = _known_columns(row)
        if len(known) > 1 and "speaker" in known:
            raise UserError('the table has no column of speech; add one headed "Text"')


def _first_spoken_row(rows: Rows, columns: Columns) -> int:
    """Past any titles, and a header in words that we do not know."""
    labels = [_person(_cell(row, columns["speaker"])) for row in rows]
    counts = Counter(labels)
    spoken = (
        n
        for n, label in enumerate(labels)
        if label and counts[label] > 1 and _cell(rows[n], columns["text"])
    )
    return next(spoken, 0)


def _person(label: str) -> str:
    return names.key(names.without_number(label[:100].rstrip(": ")))


def _cell(row: Sequence[str], index: int | None) -> str:
    return row[index] if index is not None and index < len(row) else ""


def _cues(
    numbered: Sequence[tuple[int, list[str]]], columns: Columns, header: Sequence[str]
) -> tuple[list[Cue], list[str]]:
    cues = []
    bad_times, no_speech = [], []
    last = max((number for number, row in numbered if len(row) > 1), default=0)
    width = max((index + 1 for index, cell in enumerate(header) if cell), default=0)
    for number, row in numbered:
        stamp = _cell(row, columns.get("start"))
        start = times.seconds(stamp)
        end = times.seconds(_cell(row, columns.get("end"))) or times.span(stamp)[1]
        if "text" not in columns:
            sides = sorted(("therapist", "client"), key=columns.__getitem__)
            said = [(side, _cell(row, columns[side])) for side in sides]
        else:
            text = _cell(row, columns["text"])
            if columns["text"] == width - 1:  # its commas may not have been quoted
                text = ", ".join(filter(None, row[columns["text"] :]))
            said = [(_cell(row, columns["speaker"]).rstrip(": "), text)]
        cues += [Cue(who or None, text, start, end) for who, text in said if text]
        if len(row) == 1 and cues and row[0].endswith((".", "?", "!")) and number < last:
            cues.append(Cue(None, row[0]))  # a line break that was not quoted
        elif not any(text for _, text in said):
            no_speech.append(number)
        elif stamp and start is None:
            bad_times.append(number)
    _to_seconds(cues, _cell(header, columns.get("start")))
    notes = []
    if no_speech:
        notes.append(
            f"Left out {counted(len(no_speech), 'row')} with no speech: {listed(no_speech)}."
        )
    if bad_times:
        notes.append(f"Could not read the time in row {listed(bad_times)}.")
    return cues, notes


def _to_seconds(cues: Sequence[Cue], title: str) -> None:
    """Numbers may be milliseconds, minutes or Excel's days: the title or the pace says which."""
    paces = [
        (after.start - cue.start) / len(cue.text.split())
        for cue, after in pairwise(cues[:500])
        if cue.start is not None and after.start is not None and after.start > cue.start
    ]
    pace = median(paces) if paces else 1.0
    unit = 1.0
    if re.search(r"(?<![a-z])ms\b|Ms$|[Mm]illi", title) or (pace > 100 and len(paces) > 2):
        unit = 0.001
    elif re.search(r"(?i)\bmin(?:ute)?s?\b(?!.*sec)", title) and pace < 0.05:
        unit = 60.0
    elif pace < 0.0005:
        unit = 86_400.0
    for cue in cues if unit != 1 else ():
        cue.start, cue.end = (t and round(t * unit, 3) for t in (cue.start, cue.end))
    times.count_from_first(cues)
