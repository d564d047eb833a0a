"""The tagging paper's variants: trained on a tiny encoder, exported, and served."""

import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from sessionlens.cli import train_tagger
from sessionlens.models import open_bundle
from sessionlens_common.bundle import assemble
from sessionlens_common.errors import UserError
from sessionlens_common.onnx import OnnxBackend
from sessionlens_tagger.interventions import gated
from sessionlens_tagger.tagger import Tagger
from sessionlens_trainer.tagger import paper
from sessionlens_trainer.tagger.examples import Example
from sessionlens_trainer.tagger.fit import Schedule
from tests.tagger.support import THERAPIST, tag, toy_corpus, write_corpus


@pytest.mark.parametrize(
    ("paradigm", "context"),
    [
        ("stand-alone", "none"),
        ("pipeline", "none"),
        ("multitask9", "therapist-both-sides"),
        ("multitask10", "previous-client"),
    ],
)
def test_a_variant_learns_exports_and_serves(tmp_path, encoder, paradigm, context):
    protocol = paper.Protocol(encoder, Schedule(12, 5e-3, batch=8), 1, paradigm, context)
    table = paper.train(toy_corpus(), protocol, tmp_path / "tagger", tmp_path / "work")
    assert table["macro-F1"]["mean"] > 0.9

    bundle = assemble(open_bundle(None).parts | {"tagger": tmp_path / "tagger"}, tmp_path / "b")
    turns = [(turn.speaker, turn.text) for turn in toy_corpus()[0].turns]
    served = tag(*turns, tagger=Tagger(bundle, OnnxBackend()))
    for (_, text), tags in list(zip(turns, served, strict=True))[::2]:
        assert [code for code in tags.codes if code in paper.NINE] == THERAPIST[text][:1]
    waiting = [at for at, tags in enumerate(served) if tags.provisional]
    assert waiting == ([len(turns) - 2] if context == "therapist-both-sides" else [])
    # The safety flag, the signals and the vector carry over.
    assert served[1::2] == tag(*turns)[1::2]


def test_the_binary_classifier_vetoes_the_classes():
    logits = dict.fromkeys(paper.NINE, 3.0)
    assert min(gated(logits).values()) > 0.5 > max(gated(logits | {"any": -1.0}).values())


def test_a_label_weighs_one_less_its_share_of_the_turns():
    rows = np.zeros((4, 9), np.float32)
    rows[0, 0] = rows[0, 1] = rows[1, 1] = rows[2, 1] = 1
    turns = [Example(None, "therapist", row) for row in rows]
    weights = paper.loss_weights(turns, paper.NETWORKS["stand-alone"]["classes"])
    assert weights.heads.tolist() == [0.75, 0.25, *[1] * 7, 0.75]


def test_clients_are_split_70_15_15():
    assert list(map(len, paper.split_by_client(toy_corpus(20)))) == [14, 3, 3]
    with pytest.raises(UserError, match="at least three clients"):
        paper.split_by_client(toy_corpus(2))


def run(*arguments):
    app = typer.Typer()
    app.command()(train_tagger.tagger)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_command_trains_from_a_clinics_csv(tmp_path, encoder):
    rows = [
        f"{record.client},{record.id},{turn.speaker},{turn.text},{'5' * ('PE' in turn.codes)}"
        for record in toy_corpus()
        for turn in record.turns
    ]
    (tmp_path / "a.csv").write_text("\n".join(["client,session,speaker,text,codes", *rows]))
    out = tmp_path / "new"
    result = run(
        tmp_path / "a.csv", "--out", out, "--encoder", encoder, "--seeds", 2, "--epochs", 1
    )
    assert "macro-F1" in result.output
    manifest = open_bundle(out).manifest
    assert manifest.parts["tagger"].scores["seeds"] == 2
    assert manifest.parts["safety"] == open_bundle(None).manifest.parts["safety"]
    assert str(tmp_path.parent) not in json.dumps(manifest.model_dump())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "new"]


def test_a_folder_that_holds_no_encoder_is_one_clear_line(tmp_path):
    corpus = write_corpus(tmp_path / "a.jsonl", toy_corpus())
    with pytest.raises(UserError, match="cannot load the encoder"):
        run(corpus, "--out", tmp_path / "new", "--encoder", tmp_path)
    assert list(tmp_path.iterdir()) == [corpus]
