"""Trains the safety flag's second reader, which also sees the question that a turn answers."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from sessionlens_common.codes import RISK
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.specs import NetworkSpec
from sessionlens_trainer.tagger.augment import bury, roughen
from sessionlens_trainer.tagger.examples import Example, examples, stack
from sessionlens_trainer.tagger.fit import Schedule, Weights, fit, predict_once
from sessionlens_trainer.tagger.model import Classifier, Design

SPEC = NetworkSpec(heads=[RISK], window=96, context="risk-question", context_window=32)
HARD_PER_POSITIVE = 1.2  # harmless turns that look most like risk, seen in every epoch
EASY_PER_POSITIVE = 1.3  # other harmless turns, drawn afresh for each epoch
MISTAKEN_PER_POSITIVE = 0.3
BURIED_SHARE = 0.15


class Stock:
    """A corpus's turns: the risky ones, the harmless ones most like them, and the rest."""

    def __init__(self, corpus: Sequence[Transcript]) -> None:
        labelled = examples(corpus, SPEC)
        self.positives = [example for example in labelled if example.targets[0]]
        harmless = _most_like_risk_first(labelled)
        cut = int(HARD_PER_POSITIVE * len(self.positives))
        self.hard, self.easy = harmless[:cut], harmless[cut:] or harmless
        fillers = [e for e in self.easy if e.speaker == "client" and 10 < _words(e) < 50]
        self._fillers = fillers or self.easy

    def vary(self, example: Example, rng: random.Random) -> Example:
        if not example.passage.before and _words(example) < 30 and rng.random() < BURIED_SHARE:
            example = bury(example, rng.choice(self._fillers), rng)
        return roughen(example, rng)


def train(stock: Stock, encoder: str, schedule: Schedule, work: Path) -> Classifier:
    def lessons(rng: random.Random) -> list[Example]:
        drawn = rng.choices(stock.easy, k=int(EASY_PER_POSITIVE * len(stock.positives)))
        return [stock.vary(example, rng) for example in (*stock.positives, *stock.hard, *drawn)]

    model = Classifier(Design(encoder, SPEC, plain=True))
    fit(model, lessons, schedule, Weights(), work / "safety")
    return model


def revise(
    model: Classifier,
    stock: Stock,
    unmet: Sequence[Transcript],
    schedule: Schedule,
    work: Path,
) -> None:
    """One gentle epoch more, with new turns and with the harmless ones that it gets wrong."""
    new = examples(unmet, SPEC)
    count = int(MISTAKEN_PER_POSITIVE * len(stock.positives))
    mistaken = [
        harmless[at]
        for harmless in (stock.easy, [example for example in new if not example.targets[0]])
        if harmless
        for at in np.argsort(-predict_once(model, harmless, work / "mistaken")[:, 0])[:count]
    ]

    def lessons(rng: random.Random) -> list[Example]:
        drawn = rng.choices(stock.hard, k=2 * count) + rng.choices(stock.easy, k=count // 2)
        return [stock.vary(example, rng) for example in (*stock.positives, *new, *mistaken, *drawn)]

    gentle = replace(schedule, epochs=1, rate=schedule.rate / 2, head_rate=None)
    fit(model, lessons, gentle, Weights(), work / "safety-revision")


def _words(example: Example) -> int:
    return len(example.passage.text.split())


def _most_like_risk_first(labelled: Sequence[Example]) -> list[Example]:
    """The harmless turns, ranked by a model too simple to tell them from the risky ones."""
    risky = stack(labelled)[:, 0]
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(" ".join(e.passage) for e in labelled)
    model = LogisticRegression(alpha=1 / 0.3, class_weight="balanced").fit(words, risky)
    order = np.argsort(-model.decision_function(words), kind="stable")
    return [labelled[at] for at in order if not risky[at]]
