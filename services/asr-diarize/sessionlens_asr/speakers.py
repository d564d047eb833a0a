"""Which of two people said each word."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sessionlens_asr.words import Samples, Word

SAME_VOICE = 0.81  # two groups of words whose voices are more alike than this are one person's
# One far microphone makes two people sound more alike, but the segmenter still hears hand-overs.
SAME_ROOM, _CONFIRMED = 0.92, 0.2
_LEAST_WEIGHT = 0.3
_STARTS = 8
# What a change of speaker costs, against a word's evidence, which is about 1 a second.
_WITHIN_PHRASE, _AT_COMMA, _AT_BREAK = 0.4, 0.3, 0.03
_HEARD_CHANGE = 1.0  # what a change earns where the segmenter is sure of one
_PAUSE = 0.35

Labels = NDArray[np.bool_]


def tell_apart(words: Sequence[Word]) -> Labels:
    """False for the first person to speak, and True for the other, if there is one."""
    sides = np.array([word.side for word in words])
    groups = sides > 0
    if not _by_channel(words, groups):
        groups = _two_voices(words)
    if not groups.any():
        return groups
    labels = attribute(words, words, groups)
    other: Labels = labels != labels[0]
    return other


def attribute(words: Sequence[Word], known: Sequence[Word], groups: Labels) -> Labels:
    """Give each word to one of the two people who said the `known` ones."""
    one, other = _centres(*_evidence(known), groups)
    # From -1 at one person's voice to 1 at the other's.
    leaning = _evidence(words)[0] @ (other - one) / max(1 - float(one @ other), 1e-3)
    seconds = np.array([max(word.end - word.start, 0.1) for word in words])
    evidence = np.clip(leaning, -1, 1) * seconds
    if direction := _by_channel(known, groups):
        sides = np.array([word.side for word in words])
        evidence = np.where(np.abs(sides) > 0.5, 100 * direction * sides, evidence)
    return _best_path(evidence, [_change_cost(a, b) for a, b in pairwise(words)])


def _by_channel(words: Sequence[Word], groups: Labels) -> int:
    """1 if the second group is on the right channel and the first on the left, or -1, or 0."""
    sides, weights = np.array([(word.side, word.weight + 1e-6) for word in words]).T
    if min(weights[groups].sum(), weights[~groups].sum()) < max(_LEAST_WEIGHT, weights.sum() / 100):
        return 0
    one, other = (np.average(sides[g], weights=weights[g]) for g in (~groups, groups))
    return int(np.sign(other - one)) if abs(other - one) > 1.5 else 0


def _two_voices(words: Sequence[Word]) -> Labels:
    """Weighted two-means on the sphere, from several starts. All False for a single voice."""
    voices, weights = _evidence(words)
    best, fit = np.zeros(len(words), bool), 0.0
    changes = np.array([word.change > 0.25 for word in words[1:]], bool)
    if not weights.any():
        return best
    for seed in np.random.default_rng(0).choice(len(words), _STARTS, p=weights / weights.sum()):
        one = voices[seed]
        other = voices[np.argmax((1 - voices @ one) * np.minimum(weights, np.median(weights)))]
        for _ in range(10):
            groups = voices @ (other - one) > 0
            one, other = _centres(voices, weights, groups)
        least = min(weights[groups].sum(), weights[~groups].sum())
        # A few seconds of one voice can sound unlike the rest of it.
        confirmed = changes[np.diff(groups)]
        limit = SAME_ROOM if confirmed.sum() > max(1, _CONFIRMED * len(confirmed)) else SAME_VOICE
        apart = least >= _LEAST_WEIGHT and one @ other < limit - 0.15 * np.exp(-least / 2)
        found = float(weights @ np.maximum(voices @ one, voices @ other))
        if apart and found > fit:
            best, fit = groups, found
    return best


def _evidence(words: Sequence[Word]) -> tuple[Samples, NDArray[np.float64]]:
    return np.array([word.voice for word in words]), np.array([word.weight for word in words])


def _centres(voices: Samples, weights: NDArray[np.float64], groups: Labels) -> Samples:
    """Each group's mean voice. It masks the weights, since a long session's voices are large."""
    totals = (weights * [~groups, groups]).astype(np.float32) @ voices
    centres: Samples = totals / (np.linalg.norm(totals, axis=1, keepdims=True) + 1e-9)
    return centres


def _change_cost(before: Word, after: Word) -> float:
    """People mostly hand over between sentences, which is what keeps first words their own."""
    return _wording_cost(before, after) - _HEARD_CHANGE * max(0.0, 2 * after.change - 1)


def _wording_cost(before: Word, after: Word) -> float:
    if before.ends_sentence or (after.start - before.end > _PAUSE and after.text[0].isupper()):
        return _AT_BREAK
    paused = before.text.endswith(",") or after.start - before.end > _PAUSE
    return _AT_COMMA if paused else _WITHIN_PHRASE


def _best_path(evidence: NDArray[np.float64], costs: Sequence[float]) -> Labels:
    """Viterbi for two states, which needs only the second's lead over the first."""
    leads = [float(evidence[0])]
    for value, cost in zip(evidence[1:].tolist(), costs, strict=True):
        leads.append(value + max(leads[-1], -cost) - max(0, leads[-1] - cost))
    labels = [leads[-1] > 0]
    for lead, cost in zip(reversed(leads[:-1]), reversed(costs), strict=True):
        labels.append(lead > (-cost if labels[-1] else cost))
    return np.array(labels[::-1])
