"""The last step for every format, so that one conversation gives one transcript in all of them."""

from collections.abc import Sequence
from itertools import groupby

from sessionlens_common.errors import UserError
from sessionlens_common.readers.annotations import spoken
from sessionlens_common.readers.dates import stated_date
from sessionlens_common.readers.decoding import visible
from sessionlens_common.readers.draft import Cue, Draft, counted, listed
from sessionlens_common.readers.english import check_english, is_foreign
from sessionlens_common.readers.limits import too_large
from sessionlens_common.readers.people import two_people
from sessionlens_common.roles import find_therapist
from sessionlens_common.transcript import MAX_TURN_CHARACTERS, MAX_TURNS, Transcript, Turn


def assemble(draft: Draft, session_id: str, therapist: str | None) -> Transcript:
    cues, notes = two_people(_spoken_cues(draft))
    turns = _merged(cues)
    if len(turns) > MAX_TURNS:
        raise too_large(f"{MAX_TURNS:,} turns")
    if any(len(turn.text) > MAX_TURN_CHARACTERS for turn in turns):
        raise UserError(
            f"one turn is over {MAX_TURN_CHARACTERS:,} characters long; "
            "check that every change of speaker has a label"
        )
    said: dict[str, list[str]] = {}
    for turn in turns:
        said.setdefault(turn.speaker or "", []).append(turn.text)
    check_english(said.values())
    label, decided = find_therapist(said, therapist)
    return Transcript(
        id=session_id,
        date=stated_date(draft.heading),
        turns=[
            Turn(
                speaker="therapist" if turn.speaker == label else "client",
                text=turn.text,
                start=turn.start,
                end=turn.end,
            )
            for turn in turns
        ],
        notes=[*decided, *draft.notes, *notes, *_warnings(turns)],
    )


def _spoken_cues(draft: Draft) -> list[Cue]:
    """Runs of cues under one label, joined first because a note may be wrapped over two."""
    runs = _merged(draft.cues)
    silent = 0
    for run in runs:
        run.text = spoken(visible(run.text))
        run.speaker = run.speaker and visible(run.speaker)
        silent += not run.text
    if silent == len(runs):
        raise UserError("the file holds no speech; export the transcript again")
    if silent:
        draft.notes.append(f"Left out {counted(silent, 'turn')} with no words, such as (pause).")
    return [run for run in runs if run.text]


def _merged(cues: Sequence[Cue]) -> list[Cue]:
    turns = []
    for speaker, group in groupby(cues, key=lambda cue: cue.speaker):
        run = list(group)
        end = max((cue.end for cue in run if cue.end is not None), default=None)
        turns.append(Cue(speaker, " ".join(cue.text for cue in run), run[0].start, end))
    return turns


def _warnings(turns: Sequence[Cue]) -> list[str]:
    foreign = [n for n, turn in enumerate(turns) if len(turn.text) > 60 and is_foreign(turn.text)]
    warnings = []
    if foreign:
        warnings.append(f"Turn {listed(foreign)} may not be in English: read it yourself.")
    if any("\ufffd" in turn.text for turn in turns):
        warnings.append("Some characters could not be read; save the file as UTF-8.")
    return warnings
