"""Trains the small encoder that reads every turn, from labels and a teacher's probabilities."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from sessionlens_common.codes import APPLIES_TO, RISK, SPEAKERS
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.passages import Passage
from sessionlens_tagger.specs import ENCODER_HEADS, RISK_NEXT, NetworkSpec, head
from sessionlens_trainer.tagger.augment import bury, roughen, sentences
from sessionlens_trainer.tagger.compact import round_embeddings
from sessionlens_trainer.tagger.examples import Example, examples, stack
from sessionlens_trainer.tagger.fit import Schedule, Weights, fit, predict_once
from sessionlens_trainer.tagger.model import Classifier, Design

SPEC = NetworkSpec(heads=list(ENCODER_HEADS), window=128)
TEACHER_SHARE = 0.5  # of a target that also has a label
UNCODED_SHARE = 0.5  # of the turns with no likely code, in each epoch
SENTENCE_SHARE = 0.35
RISK_ONLY_SHARE = 0.45
BURIED_SHARE = 0.07
SHORTEST_SENTENCE = 5  # words

_OWN_HEADS = {
    who: np.isin(ENCODER_HEADS, [head(code, who) for code in APPLIES_TO[who]]) for who in SPEAKERS
}
_NOT_RISK = ~np.isin(ENCODER_HEADS, [RISK, RISK_NEXT])


def train(
    corpus: Sequence[Transcript],
    encoder: str,
    schedule: Schedule,
    work: Path,
    teacher: Classifier | None,
) -> Classifier:
    labelled, parts = examples(corpus, SPEC), list[Example]()
    # The teacher has nothing to say about risk, so it does not spend time on these.
    risk_only = [example for example in labelled if _labelled_for_risk_only(example)]
    turns = [example for example in labelled if not _labelled_for_risk_only(example)]
    if teacher:
        taught = _taught([*turns, *_sentences(turns)], teacher, work)
        turns, parts = taught[: len(turns)], taught[len(turns) :]
    coded = [example for example in turns if np.nanmax(example.targets) >= 0.2]
    uncoded = [example for example in turns if np.nanmax(example.targets) < 0.2]
    fillers = {
        who: [e for e in uncoded if e.speaker == who and 8 < len(e.passage.text.split()) < 50]
        for who in SPEAKERS
    }

    def vary(example: Example, rng: random.Random) -> Example:
        if fillers[example.speaker] and rng.random() < BURIED_SHARE:
            example = bury(example, rng.choice(fillers[example.speaker]), rng)
        return roughen(example, rng)

    def lessons(rng: random.Random) -> list[Example]:
        drawn = rng.sample(uncoded, int(UNCODED_SHARE * len(uncoded)))
        drawn += rng.sample(parts, int(SENTENCE_SHARE * len(parts)))
        drawn += rng.sample(risk_only, int(RISK_ONLY_SHARE * len(risk_only)))
        return [vary(example, rng) for example in (*coded, *drawn)]

    model = Classifier(Design(encoder, SPEC, plain=True))
    round_embeddings(model)
    weights = Weights(positives=np.full(len(SPEC.heads), 2, np.float32))
    fit(model, lessons, schedule, weights, work / "encoder")
    return model


def _labelled_for_risk_only(example: Example) -> bool:
    return bool(np.isnan(example.targets[_NOT_RISK]).all())


def _sentences(turns: Sequence[Example]) -> list[Example]:
    """Text with no label of its own: the teacher shows which sentence earned a turn its code."""
    risk = SPEC.heads.index(RISK)
    found = []
    for turn in turns:
        targets = np.full_like(turn.targets, np.nan)
        if turn.targets[risk] == 0:
            targets[risk] = 0
        found += [
            Example(Passage(sentence), turn.speaker, targets)
            for sentence in sentences(turn.passage.text)
            if SHORTEST_SENTENCE <= len(sentence.split()) < len(turn.passage.text.split())
        ]
    return found


def _taught(lessons: Sequence[Example], teacher: Classifier, work: Path) -> list[Example]:
    labels = stack(lessons)
    soft = np.full_like(labels, np.nan)
    columns = [SPEC.heads.index(name) for name in teacher.design.spec.heads]
    soft[:, columns] = expit(predict_once(teacher, lessons, work / "taught"))
    soft[~np.stack([_OWN_HEADS[example.speaker] for example in lessons])] = np.nan
    mixed = TEACHER_SHARE * soft + (1 - TEACHER_SHARE) * labels
    targets = np.where(np.isnan(mixed), np.fmax(soft, labels), mixed)
    return [replace(example, targets=row) for example, row in zip(lessons, targets, strict=True)]
