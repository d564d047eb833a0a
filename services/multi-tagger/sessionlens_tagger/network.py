"""Runs one exported text network over passages of any length."""

from collections.abc import Sequence
from itertools import islice
from math import tanh
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from sessionlens_common.analyser import Backend, Tensors
from sessionlens_tagger.passages import Cutter, Passage, Piece
from sessionlens_tagger.specs import Decision, NetworkSpec

MODEL = "model.onnx"
TOKENIZER = "tokenizer.json"


class Reading(NamedTuple):
    logits: dict[str, float]
    vector: NDArray[np.float32]  # unit length


class Network:
    def __init__(self, folder: Path, backend: Backend) -> None:
        self.spec = NetworkSpec.read(folder)
        self._cutter = Cutter(Tokenizer.from_file(str(folder / TOKENIZER)), self.spec)
        self._model = folder / MODEL
        self._backend = backend

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        """A passage that is repeated, as "Mm-hmm." is, runs once."""
        pieces = {passage: self._cutter.cut(passage) for passage in dict.fromkeys(passages)}
        requests = [request(piece) for cut in pieces.values() for piece in cut]
        answers = iter(self._backend.run(self._model, requests) if requests else ())
        read = {p: self._join(list(islice(answers, len(cut)))) for p, cut in pieces.items()}
        return [read[passage] for passage in passages]

    def _join(self, answers: Sequence[Tensors]) -> Reading:
        """A code applies to a turn if it applies to any piece of it."""
        logits, vector = answers[0]["logits"][0], answers[0]["vector"][0]
        for answer in answers[1:]:
            logits, vector = np.maximum(logits, answer["logits"][0]), vector + answer["vector"][0]
        named = dict(zip(self.spec.heads, logits.tolist(), strict=True))
        return Reading(named, vector / np.sqrt(vector @ vector))


def request(piece: Piece) -> Tensors:
    focus = np.zeros((1, len(piece.ids)), np.float32)
    focus[0, piece.start : piece.end] = 1
    return {"input_ids": np.array([piece.ids], np.int64), "focus": focus}


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * tanh(logit / 2)  # this form cannot overflow


def calibrated(logit: float, decision: Decision) -> float:
    return round(sigmoid(decision.scale * logit + decision.shift), 4)
