"""Coherence and diversity, as Dieng, Ruiz and Blei define them, and LDA to compare with."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import log

import numpy as np
from gensim.models import LdaModel
from numpy.typing import NDArray

from sessionlens_trainer.topics.documents import Document

COHERENCE_WORDS = 10
DIVERSITY_WORDS = 25


def quality(top_words: NDArray[np.intp], documents: Sequence[Document]) -> dict[str, float]:
    """`top_words` has a row of word ids for each topic, likeliest first."""
    leading = top_words[:, :COHERENCE_WORDS].tolist()
    holders: dict[int, set[int]] = {word: set() for row in leading for word in row}
    for at, document in enumerate(documents):
        for word in holders.keys() & set(document):
            holders[word].add(at)
    pairs = [pair for row in leading for pair in combinations(row, 2)]
    coherence = sum(_npmi(holders[a], holders[b], len(documents)) for a, b in pairs) / len(pairs)
    listed = top_words[:, :DIVERSITY_WORDS]
    diversity = len(np.unique(listed)) / listed.size
    return {"npmi": coherence, "diversity": diversity, "product": coherence * diversity}


def _npmi(first: set[int], second: set[int], total: int) -> float:
    both = len(first & second) / total
    if both in (0, 1):
        return 2 * both - 1  # the limits: never together, always together
    return log(both * total**2 / (len(first) * len(second))) / -log(both)


def lda_top_words(
    documents: Sequence[Document], size: int, topics: int, passes: int, seed: int
) -> NDArray[np.intp]:
    model = LdaModel(
        [list(Counter(document).items()) for document in documents],
        num_topics=topics,
        id2word={word: str(word) for word in range(size)},
        passes=passes,
        alpha="auto",
        eval_every=None,
        random_state=seed,
    )
    return np.argsort(-model.get_topics(), axis=1)[:, :DIVERSITY_WORDS]
