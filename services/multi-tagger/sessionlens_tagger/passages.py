"""What a network reads, and how that becomes token ids. Training and serving share this."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from sessionlens_common.analyser import Spoken, Window
from sessionlens_common.codes import Speaker
from sessionlens_tagger.risk_words import ANY_RISK
from sessionlens_tagger.specs import Context, NetworkSpec

BARE_ANSWER = 7  # words
# How far to look for a neighbour: a speaker's words are often split over several turns.
REACH: dict[Context, tuple[int, int]] = {
    "none": (0, 0),
    "risk-question": (1, 0),
    "previous-client": (4, 0),
    "therapist-both-sides": (4, 4),
}


class Passage(NamedTuple):
    text: str
    before: str = ""
    after: str = ""


class Piece(NamedTuple):
    """One pass's tokens; `ids[start:end]` are the turn's own and the marks around them."""

    ids: list[int]
    start: int
    end: int


def passage(window: Window, context: Context) -> Passage:
    back, ahead = REACH[context]
    before, after = list(reversed(window.before))[:back], window.after[:ahead]
    if context == "risk-question":
        # Any other turn is read alone: an unrelated question only distracts a small network.
        question = before[0].text if before else ""
        bare = len(window.turn.text.split(maxsplit=BARE_ANSWER)) <= BARE_ANSWER
        return Passage(window.turn.text, question if bare or ANY_RISK.search(question) else "")
    who: Speaker = "client" if context == "previous-client" else "therapist"
    return Passage(window.turn.text, _nearest(before, who), _nearest(after, who))


def awaits_context(window: Window, context: Context) -> bool:
    """Whether a turn not yet spoken would change the passage."""
    ahead = REACH[context][1]
    return len(window.after) < ahead and all(t.speaker != "therapist" for t in window.after)


def _nearest(turns: Sequence[Spoken], speaker: Speaker) -> str:
    return next((turn.text for turn in turns if turn.speaker == speaker), "")


class Cutter:
    """Cuts a passage into overlapping pieces that fit a network, so that no word goes unread."""

    def __init__(self, tokenizer: Tokenizer, spec: NetworkSpec) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a spoken "[SEP]" is only text
        self._tokenizer = tokenizer
        self._spec = spec
        probe = tokenizer.encode("a")
        first = probe.special_tokens_mask.index(0)
        last = len(probe.ids) - probe.special_tokens_mask[::-1].index(0)
        self._open: list[int] = probe.ids[:first]
        self._close: list[int] = probe.ids[last:]

    def cut(self, passage: Passage) -> list[Piece]:
        size, room = self._spec.window, self._spec.context_window
        ids = self._ids(passage.text)
        before = self._ids(passage.before)[-room:] if passage.before and room else []
        after = self._ids(passage.after)[:room] if passage.after and room else []
        lead = self._open + (before + self._close if before else [])
        tail = self._close + (after + self._close if after else [])
        # Pieces share a quarter, so that a sentence on a seam is whole in one of them.
        last = max(0, len(ids) - size)
        bodies = [ids[at : at + size] for at in (*range(0, last, size - size // 4), last)]
        return [
            Piece(lead + body + tail, max(0, len(lead) - 1), len(lead) + len(body) + 1)
            for body in bodies
        ]

    def _ids(self, text: str) -> list[int]:
        # Half an emoji, which JSON can carry, is not text to the tokenizer.
        whole = text.encode(errors="ignore").decode()
        return list(self._tokenizer.encode(whole, add_special_tokens=False).ids)
