"""A recognised word, with the evidence of who said it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

Samples = NDArray[np.float32]
VOICE_SIZE = 256

_FIELDS = TypeAdapter(list[tuple[str, float, float, float, float, float, bool, float]])


@dataclass(slots=True)
class Word:
    """Also stands for a run of words by one person, such as a turn that is already stored."""

    text: str
    start: float
    end: float
    sure: float = 1.0  # the recogniser's probability
    side: float = 0.0  # -1 or 1 where it came through one channel alone
    weight: float = 0.0  # how far `voice` can be trusted, in seconds of clear speech
    foreign: bool = False
    change: float = 0.0  # how surely the segmenter hears a new speaker begin here
    voice: Samples = field(default_factory=lambda: np.zeros(VOICE_SIZE, np.float32))

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip("\"'”’").endswith((".", "?", "!"))


def joined(words: Sequence[Word]) -> Word:
    weights = [word.weight + 1e-6 for word in words]
    return Word(
        " ".join(word.text for word in words),
        words[0].start,
        max(word.end for word in words),
        side=float(np.average([word.side for word in words], weights=weights)),
        weight=sum(weights),
        change=words[0].change,
        voice=np.average([word.voice for word in words], 0, weights).astype(np.float32),
    )


def pack(words: Sequence[Word]) -> bytes:
    """A line of JSON, and then the voices."""
    fields = [
        (w.text, w.start, w.end, w.sure, w.side, w.weight, w.foreign, w.change) for w in words
    ]
    voices = np.array([word.voice for word in words], "<f2")
    return _FIELDS.dump_json(fields) + b"\n" + voices.tobytes()


def unpack(data: bytes) -> list[Word]:
    fields, _, rest = data.partition(b"\n")
    voices = np.frombuffer(rest, "<f2").reshape(-1, VOICE_SIZE).astype(np.float32)
    return [Word(*row, v) for row, v in zip(_FIELDS.validate_json(fields), voices, strict=True)]
