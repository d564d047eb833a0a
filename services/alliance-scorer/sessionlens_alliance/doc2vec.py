"""Infers a Doc2Vec vector (PV-DBOW, Le and Mikolov 2014) without gensim.

gensim starts from a random vector and samples its noise words, so the same turn scores differently
each time. This descends the same objective from zero, against one fixed sample of noise words.
"""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

NEGATIVES = 5  # noise words for each real one
STEPS = 40
RATE = 0.025


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.lower().replace("’", "'"))


class Doc2Vec:
    def __init__(self, path: Path) -> None:
        with np.load(path) as arrays:
            self._rows = {word: row for row, word in enumerate(arrays["words"].tolist())}
            self._outputs: NDArray[np.float32] = arrays["outputs"].astype(np.float32)
            self._noise = self._outputs[arrays["noise"]]

    def infer(self, text: str) -> NDArray[np.float32]:
        known = [self._rows[word] for word in words(text) if word in self._rows]
        vector = np.zeros(self._outputs.shape[1], np.float32)
        if not known:
            return vector
        rows, counts = np.unique(known, return_counts=True)
        targets = np.vstack([self._outputs[rows], -self._noise])
        noise = np.full(len(self._noise), NEGATIVES / len(self._noise))
        shares = np.concatenate([counts / len(known), noise]).astype(np.float32)
        # gensim takes a step for each word; a long turn's step is capped so that it converges.
        step = min(RATE * len(known), 4 / float(shares @ (targets**2).sum(1)) * 2)
        for _ in range(STEPS):
            error = 0.5 - 0.5 * np.tanh(targets @ vector / 2)
            vector += step * (shares * error) @ targets
        return vector
