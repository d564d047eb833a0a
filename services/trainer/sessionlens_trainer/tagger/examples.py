"""Turns labelled records into what a network trains on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.codes import RISK, Speaker
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.passages import Passage, passage
from sessionlens_tagger.specs import RISK_NEXT, NetworkSpec, head
from sessionlens_trainer.corpus import labels, record_windows

Array = NDArray[np.float32]


@dataclass(frozen=True)
class Example:
    passage: Passage
    speaker: Speaker
    targets: Array  # one for each head, NaN where nobody labelled it


def examples(corpus: Sequence[Transcript], spec: NetworkSpec) -> list[Example]:
    """An example for every turn that is labelled for any of the network's heads."""
    found = []
    for record in corpus:
        for window, known in zip(record_windows(record), _head_labels(record), strict=True):
            if not known.keys().isdisjoint(spec.heads):
                targets = np.array([known.get(name, np.nan) for name in spec.heads], np.float32)
                found.append(Example(passage(window, spec.context), window.turn.speaker, targets))
    return found


def stack(batch: Sequence[Example]) -> Array:
    return np.stack([example.targets for example in batch])


def _head_labels(record: Transcript) -> Iterator[dict[str, bool]]:
    coded = [labels(record, turn) for turn in record.turns]
    for turn, own, following in zip(record.turns, coded, [*coded[1:], {}], strict=False):
        known = {head(code, turn.speaker): value for code, value in own.items()}
        if turn.speaker == "therapist" and turn.codes is not None:
            known[RISK] = RISK in turn.codes  # asking about suicide must not raise the flag
        if RISK in following:
            known[RISK_NEXT] = following[RISK]
        yield known
