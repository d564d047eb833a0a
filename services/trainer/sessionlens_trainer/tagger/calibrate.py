"""Chooses probabilities' scaling and thresholds, on held-out records and the exported networks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.metrics import precision_recall_curve

from sessionlens_common.codes import RISK
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.network import Network
from sessionlens_tagger.safety import Screen
from sessionlens_tagger.specs import RISK_NEXT, Decision, EncoderSpec, SafetySpec
from sessionlens_tagger.tagger import read_turns
from sessionlens_trainer.corpus import is_typical, labels, record_windows
from sessionlens_trainer.tagger.examples import examples, stack

RECALL = 0.9  # of held-out risk language
SUSPECTED = 0.94  # of it gets a second reading for what it says,
SUSPECT_SHARE = 0.12  # unless more than this share of ordinary turns then would
INVITING_SHARE = 0.015  # of ordinary turns get one for what the turn before them asks
ENCODER_WEIGHT = 0.5
FEWEST_POSITIVES = 5  # with fewer, a head keeps the defaults


def encoder_spec(folder: Path, held_out: Sequence[Transcript]) -> EncoderSpec:
    network = Network(folder, OnnxBackend())
    found = [
        (e, is_typical(record)) for record in held_out for e in examples([record], network.spec)
    ]
    targets, spoken = stack([e for e, _ in found]), np.array([whole for _, whole in found])
    readings = network.read([e.passage for e, _ in found])
    decisions = {}
    for column, name in enumerate(network.spec.heads):
        known = ~np.isnan(targets[:, column])
        logits, truth = np.array([r.logits[name] for r in readings])[known], targets[known, column]
        decision = platt(logits, truth, spoken[known])
        if truth.sum() >= FEWEST_POSITIVES:
            # For calibrated probabilities the best threshold is half the best F1 (Lipton et al.
            # 2014), which is far steadier than the threshold at which a small sample peaks.
            precision, recall, _ = precision_recall_curve(truth, logits)
            best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
            decision.threshold = round(max(0.2, float(best) / 2), 2)
        decisions[name] = decision
    return EncoderSpec(decisions=decisions)


def write_safety_spec(encoder: Path, folder: Path, held_out: Sequence[Transcript]) -> None:
    found = [
        (window, labels(record, turn)[RISK], is_typical(record))
        for record in held_out
        for window, turn in zip(record_windows(record), record.turns, strict=True)
        if RISK in labels(record, turn)
    ]
    windows = [window for window, _, _ in found]
    truth, spoken = np.array([row[1:] for row in found]).T
    backend = OnnxBackend()
    read = read_turns(Network(encoder, backend), windows)
    ordinary = ~truth & spoken if (~truth & spoken).any() else ~truth
    usual = [window for window, keep in zip(windows, ordinary, strict=True) if keep]
    said = [read[window.turn.text].logits[RISK] for window in usual]
    asked = [read[turn.text].logits[RISK_NEXT] for window in usual for turn in window.before[-1:]]
    risky = [read[w.turn.text].logits[RISK] for w, risk, _ in found if risk]
    spec = SafetySpec(
        suspicion=max(_level(risky, SUSPECTED), _level(said, SUSPECT_SHARE)),
        invitation=_level(asked, INVITING_SHARE),
        encoder_weight=ENCODER_WEIGHT,
        decision=Decision(),
    )
    spec.write(folder)

    screen = Screen(folder, backend)
    logits = np.array(screen.logits(windows, screen.signs(read)), float)
    reread = ~np.isnan(logits)
    spec.decision = platt(logits[reread], truth[reread], spoken[reread])
    caught = np.sort(logits[reread & truth])[::-1][: int(np.ceil(RECALL * truth.sum()))]
    if caught.size:
        lowest = expit(spec.decision.scale * caught[-1] + spec.decision.shift)
        spec.decision.threshold = float(np.clip(np.floor(lowest * 1e3) / 1e3, 0.01, 0.5))
    spec.write(folder)


def platt(logits: ArrayLike, truth: ArrayLike, spoken: ArrayLike) -> Decision:
    """Scaled for whole sessions. Single examples are far richer in codes: they help to fix the
    slope, and get an offset of their own. A prior keeps a rare head near its raw output."""
    z, sign, written = np.asarray(logits), 2 * np.asarray(truth) - 1, 1 - np.asarray(spoken, float)

    def cost(x: Sequence[float]) -> float:
        fitted = log_expit(sign * (x[0] * z + x[1] + x[2] * written)).sum()
        return float(4 * (x[0] - 1) ** 2 + x[1] ** 2 / 2 + 2 * x[2] ** 2 - fitted)

    scale, shift, _ = minimize(cost, [1, 0, 0], bounds=[(0.1, 10), (-10, 10), (-10, 10)]).x
    return Decision(scale=round(scale, 4), shift=round(shift, 4))


def _level(logits: Sequence[float], share: float) -> float:
    """The probability that this share of the turns exceeds."""
    return float(min(0.5, expit(np.quantile(logits, 1 - share)))) if logits else 0.5
