"""A large network learns the codes first; the small encoder then learns from its probabilities."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sessionlens_common.codes import RISK
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.specs import ENCODER_HEADS, RISK_NEXT, NetworkSpec
from sessionlens_trainer.corpus import field
from sessionlens_trainer.tagger.examples import Example, examples
from sessionlens_trainer.tagger.fit import Schedule, Weights, fit
from sessionlens_trainer.tagger.model import Classifier, Design

# Risk is learnt from labels alone, by networks of its own.
SPEC = NetworkSpec(heads=[h for h in ENCODER_HEADS if h not in (RISK, RISK_NEXT)], window=128)
UNCODED_SHARE = {"therapist": 0.7, "client": 0.3}  # of turns with no code, in each epoch


def train(corpus: Sequence[Transcript], encoder: str, schedule: Schedule, work: Path) -> Classifier:
    # On `transfer` records, which it has not learnt by heart, its doubts tell the student most.
    labelled = examples([record for record in corpus if not field(record, "transfer")], SPEC)

    def lessons(rng: random.Random) -> list[Example]:
        return [
            example
            for example in labelled
            if np.nansum(example.targets) or rng.random() < UNCODED_SHARE[example.speaker]
        ]

    model = Classifier(Design(encoder, SPEC, plain=True))
    weights = Weights(positives=np.full(len(SPEC.heads), 2, np.float32))
    fit(model, lessons, schedule, weights, work / "teacher")
    return model
