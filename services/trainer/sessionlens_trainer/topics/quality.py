"""Coherence and diversity, after Dieng, Ruiz and Blei, and LDA to compare with."""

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
_LDA_DOCUMENTS = 120_000  # read in all, over its passes


def quality(top_words: NDArray[np.intp], documents: Sequence[Document]) -> dict[str, float]:
    """`top_words` has a row of word ids for each topic, likeliest first.

    Two words that never meet score 0 in `npmi`, and -1, as in the definition, in `strict_npmi`.
    In a small corpus most pairs never meet, so the strict figure is negative for any model, and
    a product or a ratio of it means nothing.
    """
    leading = top_words[:, :COHERENCE_WORDS].tolist()
    holders: dict[int, set[int]] = {word: set() for row in leading for word in row}
    for at, document in enumerate(documents):
        for word in holders.keys() & set(document):
            holders[word].add(at)
    pairs = [pair for row in leading for pair in combinations(row, 2)]
    met = [
        _npmi(holders[a], holders[b], len(documents)) for a, b in pairs if holders[a] & holders[b]
    ]
    coherence = sum(met) / len(pairs)
    unmet = 1 - len(met) / len(pairs)
    listed = top_words[:, :DIVERSITY_WORDS]
    diversity = len(np.unique(listed)) / listed.size
    return {
        "npmi": coherence,
        "diversity": diversity,
        "product": coherence * diversity,
        "unmet_pairs": unmet,
        "strict_npmi": coherence - unmet,
    }


def _npmi(first: set[int], second: set[int], total: int) -> float:
    both = len(first & second) / total
    if both == 1:
        return 1.0  # the limit of 0 / 0
    return log(both * total**2 / (len(first) * len(second))) / -log(both)


def lda_top_words(
    documents: Sequence[Document], size: int, topics: int, seed: int
) -> NDArray[np.intp]:
    model = LdaModel(
        [list(Counter(document).items()) for document in documents],
        num_topics=topics,
        id2word={word: str(word) for word in range(size)},
        passes=min(20, 1 + _LDA_DOCUMENTS // len(documents)),
        alpha="auto",
        eval_every=None,
        random_state=seed,
    )
    return np.argsort(-model.get_topics(), axis=1)[:, :DIVERSITY_WORDS]
