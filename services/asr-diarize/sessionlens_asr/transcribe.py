"""A whole recording, a block at a time, so that its length costs no memory."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sessionlens_asr import dialogue
from sessionlens_asr.decoding import Pcm, Recording
from sessionlens_asr.ear import Ear
from sessionlens_asr.voices import CONTEXT
from sessionlens_asr.words import Word
from sessionlens_common.audio import RATE, UNSURE_ROLES
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import MAX_TURNS, Transcript

BLOCK = 100 * RATE


def steps(ear: Ear, recording: Recording, cursor: int = 0) -> Iterator[tuple[list[Word], int]]:
    """The words after sample `cursor`, in batches, each with the sample that it reaches."""
    held: list[Pcm] = [np.zeros((0, recording.channels), np.int16)]
    origin = end = 0
    for second in recording.blocks():
        held.append(second)
        end += len(second)
        if end - cursor >= BLOCK:
            words, cursor = ear.hear(np.concatenate(held), origin, cursor, final=False)
            yield words, cursor
        while len(held) > 1 and origin + len(held[0]) <= cursor - CONTEXT:
            origin += len(held.pop(0))
    yield ear.hear(np.concatenate(held), origin, cursor, final=True)


def finish(
    words: Sequence[Word], recording: Recording, samples: int, therapist: str | None
) -> Transcript:
    said, clear = dialogue.converse(words, therapist)
    if len(said) > MAX_TURNS:
        raise UserError(f"the recording has more than {MAX_TURNS:,} turns; split it into sessions")
    turns = [each.turn for each in said]
    reasons = [*recording.doubts, *dialogue.doubts(turns, samples / RATE)]
    reasons += dialogue.hearing_doubts(words)
    if not clear and len({turn.speaker for turn in turns}) == 2:
        reasons.append(UNSURE_ROLES)
    return Transcript(turns=turns, unreliable=reasons)


def transcribe(
    ear: Ear,
    path: Path,
    therapist: str | None = None,
    progress: Callable[[float, float], None] = lambda _done, _seconds: None,
) -> Transcript:
    """`therapist` is first or second: which of the two voices, in the order that they speak."""
    words, cursor = list[Word](), 0
    try:
        with path.open("rb") as file:
            recording = Recording(file)
            progress(0, recording.seconds)
            for heard, cursor in steps(ear, recording):
                words += heard
                progress(cursor / RATE, recording.seconds)
        transcript = finish(words, recording, cursor, therapist)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return transcript.model_copy(update={"id": path.stem})
