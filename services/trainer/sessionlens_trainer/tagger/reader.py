"""Trains the safety flag's second reader, which also sees the question that a turn answers."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from sessionlens_common.codes import RISK
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.specs import NetworkSpec
from sessionlens_trainer.tagger.augment import bury, roughen
from sessionlens_trainer.tagger.examples import Example, examples, stack
from sessionlens_trainer.tagger.fit import Schedule, Weights, fit
from sessionlens_trainer.tagger.model import Classifier, Design

SPEC = NetworkSpec(heads=[RISK], window=96, context="risk-question", context_window=32)
HARD_PER_POSITIVE = 1.2  # harmless turns that look most like risk, seen in every epoch
EASY_PER_POSITIVE = 1.3  # other harmless turns, drawn afresh for each epoch
BURIED_SHARE = 0.15


def train(corpus: Sequence[Transcript], encoder: str, schedule: Schedule, work: Path) -> Classifier:
    labelled = examples(corpus, SPEC)
    positives = [example for example in labelled if example.targets[0]]
    harmless = _most_like_risk_first(labelled)
    cut = int(HARD_PER_POSITIVE * len(positives))
    hard, easy = harmless[:cut], harmless[cut:] or harmless
    fillers = [e for e in easy if e.speaker == "client" and 10 < _words(e) < 50] or easy

    def vary(example: Example, rng: random.Random) -> Example:
        if not example.passage.before and _words(example) < 30 and rng.random() < BURIED_SHARE:
            example = bury(example, rng.choice(fillers), rng)
        return roughen(example, rng)

    def lessons(rng: random.Random) -> list[Example]:
        drawn = rng.choices(easy, k=int(EASY_PER_POSITIVE * len(positives)))
        return [vary(example, rng) for example in (*positives, *hard, *drawn)]

    model = Classifier(Design(encoder, SPEC, plain=True))
    fit(model, lessons, schedule, Weights(), work / "safety")
    return model


def _words(example: Example) -> int:
    return len(example.passage.text.split())


def _most_like_risk_first(labelled: Sequence[Example]) -> list[Example]:
    """The harmless turns, ranked by a model too simple to tell them from the risky ones."""
    risky = stack(labelled)[:, 0]
    words = TfidfVectorizer(sublinear_tf=True).fit_transform(" ".join(e.passage) for e in labelled)
    model = LogisticRegression(C=0.3, class_weight="balanced").fit(words, risky)
    order = np.argsort(-model.decision_function(words), kind="stable")
    return [labelled[at] for at in order if not risky[at]]
