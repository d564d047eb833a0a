"""The Embedded Topic Model's inference, in numpy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

NEIGHBOURS = 4
FADE = 0.5  # a word counts this much less for each turn that has passed since
LEAST_EVIDENCE = 0.7  # in words: with less than this for any topic, a turn has no subject


@dataclass(frozen=True)
class TopicModel:
    """The encoder, and the word distributions of the topics and of everyday talk."""

    word_layer: Floats  # words x hidden
    word_bias: Floats
    topic_layer: Floats  # hidden x topics
    topic_bias: Floats
    beta: Floats  # words x topics
    background: Floats  # words; scaled by the odds that a word is everyday talk

    def proportions(self, ids: NDArray[np.intp], weights: Floats) -> Floats:
        """The topic proportions (theta) of a weighted bag of words."""
        hidden = weights @ self.word_layer[ids] / weights.sum() + self.word_bias
        logits = np.maximum(hidden, 0) @ self.topic_layer + self.topic_bias
        theta: Floats = np.exp(logits - logits.max())
        theta /= theta.sum()
        return theta

    def topic(self, turns: Sequence[Sequence[int]]) -> int | None:
        """The topic of the last of some consecutive turns, each given as word ids.

        Each word is shared out among the topics and everyday talk by its posterior, and the
        topic with most words wins. So a clear turn speaks for itself, a vague one follows its
        neighbours, and one made only of fillers has no topic.
        """
        if not turns[-1]:
            return None
        ids = np.array([word for turn in turns for word in turn])
        weights = np.array(
            [
                FADE**age
                for age, turn in zip(range(len(turns))[::-1], turns, strict=True)
                for _ in turn
            ],
            np.float32,
        )
        joint = self.beta[ids] * self.proportions(ids, weights)
        evidence = (weights / (joint.sum(axis=1) + self.background[ids])) @ joint
        best = int(evidence.argmax())
        return best if evidence[best] >= LEAST_EVIDENCE else None

    def top_words(self, count: int) -> NDArray[np.intp]:
        """Each topic's likeliest word ids, a row a topic."""
        return np.argsort(-self.beta, axis=0, kind="stable")[:count].T
