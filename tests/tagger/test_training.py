"""The training loop, the export and the default recipe, on tiny encoders."""

import random

import numpy as np
import onnx
import pytest
import torch
from scipy.special import expit

from sessionlens_common.errors import UserError
from sessionlens_common.onnx import OnnxBackend
from sessionlens_tagger.network import Network, request
from sessionlens_tagger.passages import Passage
from sessionlens_tagger.specs import NetworkSpec
from sessionlens_tagger.tagger import Tagger
from sessionlens_trainer.evaluation.predict import loose_bundle
from sessionlens_trainer.tagger.augment import bury
from sessionlens_trainer.tagger.calibrate import platt
from sessionlens_trainer.tagger.examples import Example, examples
from sessionlens_trainer.tagger.export import export
from sessionlens_trainer.tagger.fit import Schedule, Weights, fit, masked_loss, predict
from sessionlens_trainer.tagger.model import Classifier, Design
from sessionlens_trainer.tagger.recipe import Recipe, Stage, train_parts
from tests.tagger.support import CLIENT, THERAPIST, tag, tiny_encoder, toy_corpus

SPEC = NetworkSpec(heads=["PE", "CB", "R"], window=8)
LESSONS = examples(toy_corpus(2), SPEC)


def trained(encoder, stem, schedule, judge=None, lessons=LESSONS):
    model = Classifier(Design(encoder, SPEC))
    fit(model, lambda _: lessons, schedule, Weights(), stem, judge=judge)
    return model


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(tmp_path, encoder):
    def judge(scores):
        def next_score(_):
            if not scores:
                raise KeyboardInterrupt
            return scores.pop(0)

        return next_score

    schedule = Schedule(3, 1e-3)
    whole = trained(encoder, tmp_path / "whole", schedule, judge([1, 2, 3]))
    with pytest.raises(KeyboardInterrupt):
        trained(encoder, tmp_path / "broken", schedule, judge([1, 2]))
    resumed = trained(encoder, tmp_path / "broken", schedule, judge([3]))
    assert torch.equal(resumed.output.weight, whole.output.weight)
    with pytest.raises(KeyboardInterrupt):  # other data starts afresh
        trained(encoder, tmp_path / "broken", schedule, judge([3]), LESSONS[1:])


def test_early_stopping_keeps_the_best_epoch(tmp_path, encoder):
    seen = []

    def judge(model):
        seen.append(model.output.weight.detach().clone())
        return [0.1, 0.9, 0.5, 0.9, 1.0][len(seen) - 1]

    model = trained(encoder, tmp_path / "run", Schedule(9, 1e-3, patience=2), judge)
    assert len(seen) == 4
    assert torch.equal(model.output.weight, seen[1])


def test_an_unlabelled_head_teaches_nothing():
    logits = torch.zeros(1, 2, requires_grad=True)
    masked_loss(logits, np.array([[1, np.nan]], np.float32), Weights()).backward()
    assert logits.grad.tolist() == [[-0.5, 0]]


def test_a_buried_turn_is_negative_only_where_both_parts_are():
    turn = Example(Passage("Turn."), "client", np.array([1, 0, 0, np.nan]))
    filler = Example(Passage("One. Two."), "client", np.array([np.nan, np.nan, 0, 1]))
    buried = bury(turn, filler, random.Random(0))
    assert sorted(buried.passage.text.split()) == ["One.", "Turn.", "Two."]
    np.testing.assert_equal(buried.targets, [1, np.nan, 0, 1])


@pytest.mark.parametrize(
    ("family", "precision", "tolerance"),
    [
        ("bert", "float32", 0.03),  # torch itself predicts in bfloat16
        ("roberta", "int8", 0.3),
        ("distilbert", "int8", 0.3),
        ("mpnet", "float32", 0.03),
        ("bert", "int4", 0.5),
    ],
)
def test_an_export_agrees_with_torch(tmp_path, family, precision, tolerance):
    encoder = tiny_encoder(tmp_path / "encoder", family)
    model = trained(encoder, tmp_path / "run", Schedule(4, 5e-3, batch=8))
    export(model, tmp_path / "out", precision)
    passages = [Passage(text) for text in (*THERAPIST, "", " ".join([*CLIENT, *THERAPIST]))]
    served = Network(tmp_path / "out", OnnxBackend()).read(passages)
    expected = predict(model, passages)
    assert np.ptp(expected, axis=0).max() > 4 * tolerance
    np.testing.assert_allclose([list(r.logits.values()) for r in served], expected, atol=tolerance)

    file = tmp_path / "out" / "model.onnx"
    graph = onnx.load(file).graph
    assert all(t.type.tensor_type.shape.dim[0].dim_param for t in (*graph.input, *graph.output))
    two = {k: v.repeat(2, 0) for k, v in request(model.cutter.cut(passages[0])[0]).items()}
    assert OnnxBackend().run(file, [two])[0]["logits"].shape == (2, 3)
    assert b"site-packages" not in file.read_bytes()


def test_platt_scaling_recovers_the_sessions_own_rates():
    rng = np.random.default_rng(0)
    logits, spoken = rng.normal(0, 3, 20_000), rng.random(20_000) < 0.5
    truth = rng.random(20_000) < expit(0.5 * logits - 1 + 2 * ~spoken)
    decision = platt(logits, truth, spoken)
    assert (decision.scale, decision.shift) == pytest.approx((0.5, -1), abs=0.08)


def test_the_recipe_distils_calibrates_and_serves(tmp_path, encoder):
    stage = Stage(encoder, Schedule(8, 5e-3, batch=16))
    parts = train_parts(toy_corpus(), tmp_path, Recipe(stage, stage, stage))
    tagger = Tagger(loose_bundle(parts), OnnxBackend())
    said = [("therapist", "bring the diary"), ("client", "i want to die")]
    said += [("therapist", "see you monday"), ("client", "this is useless")]
    assert [tags.codes for tags in tag(*said, tagger=tagger)] == [["CB"], ["R"], [], ["T-", "X"]]


def test_a_corpus_without_risk_language_cannot_make_a_safety_flag(tmp_path):
    corpus = toy_corpus()
    for record in corpus:
        record.turns = [turn for turn in record.turns if "R" not in turn.codes]
    with pytest.raises(UserError, match="risk language"):
        train_parts(corpus, tmp_path, "quick")
