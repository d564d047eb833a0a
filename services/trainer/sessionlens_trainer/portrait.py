"""Measures the figures that the monitor's Models page draws."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from sessionlens_common.bundle import Bundle
from sessionlens_common.errors import UserError
from sessionlens_common.portrait import FILE, Course, Matrices, Portrait, subject
from sessionlens_common.transcript import Transcript
from sessionlens_policy.part import read_card
from sessionlens_trainer.evaluation import predict, tagging
from sessionlens_trainer.policy import evaluation, figures, gate
from sessionlens_trainer.policy.sessions import whole_sessions


def make_part(bundle: Bundle, records: Sequence[Transcript], out: Path) -> Path:
    sessions = whole_sessions(records)
    drawn = Portrait(
        of=subject(bundle),
        sessions=len(sessions),
        tagger=_matrices(bundle, records),
        policies=_courses(bundle, sessions),
    )
    if not (drawn.tagger or drawn.policies):
        raise UserError("nothing to draw: the corpus has no codes, and too few whole sessions")
    out.mkdir()
    (out / FILE).write_text(drawn.model_dump_json(), encoding="utf-8")
    return out


def _matrices(bundle: Bundle, records: Sequence[Transcript]) -> Matrices | None:
    coded = tagging.coded(predict.analyse(bundle, records))
    if not coded:
        return None
    gold, predicted = tagging.pooled(coded)
    return Matrices(
        classes=list(tagging.CLASSES),
        turns=gold.sum(0).tolist(),
        confusion=tagging.shares(gold, predicted).round(3).tolist(),
        co_occurrence=tagging.shares(gold, gold).round(3).tolist(),
    )


def _courses(bundle: Bundle, sessions: Sequence[Transcript]) -> dict[str, Course]:
    trial = evaluation.prepare(bundle, sessions, quiet=False)
    if isinstance(trial, str):
        return {}
    card, log = read_card(bundle.parts["policy"]), trial.log
    points = PCA(2).fit_transform(next(iter(trial.policies.values())).embeddings)
    courses = {}
    for key, policy in trial.policies.items():
        if (own := log.of(key.condition)).any():
            chosen = gate.answers(policy, trial.states[own])
            matrix = figures.transition_matrix(log.session[own], chosen, card.topics)
            courses[str(key)] = Course(
                path=figures.mean_path(figures.frames(log.session[own], chosen), points),
                transitions=[
                    (a, b, round(float(share), 3))
                    for (a, b), share in np.ndenumerate(matrix)
                    if share > 0
                ],
                served=key in card.served,
            )
    return courses
