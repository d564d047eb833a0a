"""From words to turns by therapist and client, and the reasons not to trust them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from sessionlens_asr import speakers
from sessionlens_asr.words import Word, joined
from sessionlens_common.codes import Speaker
from sessionlens_common.roles.speech import CLEAR_LEAD, lead
from sessionlens_common.transcript import Turn

SILENCE = 3.0  # seconds; after this much, the same person starts a new turn
LONG_TURN = 90.0  # and after this much, at the end of a sentence
SHORTEST_RECORDING = 120.0
LEAST_SPEECH, LEAST_SHARE, LEAST_SURE = 0.1, 0.05, 0.6
_SETTLING_WORDS = 40  # from each person, before live roles are fixed
_LONGEST_OPENING = 60  # turns


@dataclass(slots=True)
class Said:
    speaker: Speaker
    words: Word

    @property
    def turn(self) -> Turn:
        words = self.words
        return Turn(speaker=self.speaker, text=words.text, start=words.start, end=words.end)


def converse(words: Sequence[Word], therapist: str | None = None) -> tuple[list[Said], bool]:
    """A recording's turns, and whether the roles are clear. `therapist` is first or second."""
    if not words:
        return [], True
    runs = list(_runs(words, speakers.tell_apart(words)))
    roles, clear = _roles(runs, therapist)
    return [Said(roles[second], run) for second, run in runs], clear


def carry_on(
    past: Sequence[Said], words: Sequence[Word], settled: bool, may_extend: bool
) -> tuple[list[Said], bool, bool]:
    """Live: all the turns, with these words added; and whether the roles are settled, and clear.

    Until they are, earlier turns can change speaker. From then on the stored turns are what each
    voice is known by, so the two cannot swap, and a person's correction teaches them.
    """
    known, clear = [said.words for said in past], True
    if settled and len({said.speaker for said in past}) == 2:
        clients = np.array([said.speaker == "client" for said in past])
        labels = speakers.attribute(words, known, clients)
        turns = list(past)
        new = [Said("client" if c else "therapist", run) for c, run in _runs(words, labels)]
    else:
        labels = speakers.tell_apart([*known, *words])
        runs = [*zip(labels.tolist(), known, strict=False), *_runs(words, labels[len(past) :])]
        opener = past and ("first" if past[0].speaker == "therapist" else "second")
        roles, clear = _roles(runs, opener if settled and opener else None)
        turns = [Said(roles[second], run) for second, run in runs]
        turns, new = turns[: len(past)], turns[len(past) :]
        # A voice that has barely been heard may yet turn out to be somebody else's.
        may_extend = may_extend and bool(past) and not known[-1].ends_sentence
        least = min(_count(runs, second) for second in (False, True))
        settled |= least >= _SETTLING_WORDS and (clear or len(runs) > _LONGEST_OPENING)
    last, first = turns[-1] if turns else None, new[0]
    if (
        may_extend
        and last
        and last.speaker == first.speaker
        and _goes_on([last.words], first.words)
    ):
        turns[-1] = Said(last.speaker, joined([last.words, new.pop(0).words]))
    return [*turns, *new], settled, clear


def doubts(turns: Sequence[Turn], seconds: float) -> list[str]:
    """Why a session's scores should not be relied on."""
    if not turns:
        return ["No speech was found in the recording."]
    found = []
    if seconds < SHORTEST_RECORDING:
        found.append(f"The recording is too short to score ({seconds:.0f} seconds).")
    if sum((turn.end or 0) - (turn.start or 0) for turn in turns) < LEAST_SPEECH * seconds:
        found.append("The recording is nearly silent.")
    share = sum(len(t.text) for t in turns if t.speaker == "client") / sum(
        len(t.text) for t in turns
    )
    if not LEAST_SHARE <= share <= 1 - LEAST_SHARE:
        found.append("Nearly all of the speech is one voice, or two that could not be told apart.")
    return found


def hearing_doubts(words: Sequence[Word]) -> list[str]:
    if words and fmean(word.foreign for word in words) > 0.3:
        return ["Much of the speech does not sound like English."]
    if words and fmean(word.sure for word in words) < LEAST_SURE:
        return ["The speech was hard to make out, so many words may be wrong."]
    return []


def _runs(words: Sequence[Word], labels: speakers.Labels) -> Iterator[tuple[bool, Word]]:
    start = 0
    for at in range(1, len(words) + 1):
        ends = (words[start], words[at - 1])
        if at == len(words) or labels[at] != labels[start] or not _goes_on(ends, words[at]):
            yield bool(labels[start]), joined(words[start:at])
            start = at


def _goes_on(run: Sequence[Word], word: Word) -> bool:
    limit = LONG_TURN if run[-1].ends_sentence else 2 * LONG_TURN
    return word.start - run[-1].end < SILENCE and word.start - run[0].start < limit


def _count(runs: Sequence[tuple[bool, Word]], second: bool) -> int:
    return sum(len(run.text.split()) for who, run in runs if who == second)


def _roles(
    runs: Sequence[tuple[bool, Word]], therapist: str | None
) -> tuple[tuple[Speaker, Speaker], bool]:
    """The first and the second voice's roles, and whether they are clear."""
    one, other = ([run.text for who, run in runs if who == second] for second in (False, True))
    if therapist:
        ahead = CLEAR_LEAD if therapist == "first" else -CLEAR_LEAD
    elif other:
        ahead = lead(one, other)
    else:
        # Therapists mostly open. A voice that stays alone is the client's, and so is screened.
        ahead = 1 if _count(runs, False) < _SETTLING_WORDS and lead(one, [""]) > 0 else -1
    roles: tuple[Speaker, Speaker] = (
        ("therapist", "client") if ahead > 0 else ("client", "therapist")
    )
    return roles, abs(ahead) >= CLEAR_LEAD
