"""`sessionlens train all`, with a tiny encoder in the quick preset's place."""

from dataclasses import replace

from typer.testing import CliRunner

import sessionlens
from sessionlens.cli import app
from sessionlens.demo import SESSION as DEMO
from sessionlens_common.bundle import Bundle
from sessionlens_policy.recommender import Recommender
from sessionlens_trainer.corpus import load
from sessionlens_trainer.policy import settings
from sessionlens_trainer.tagger import recipe
from sessionlens_trainer.tagger.fit import Schedule
from tests.support.stack import ROOT
from tests.tagger.support import as_exported, trained_on, write_corpus


def test_it_builds_every_model_into_a_bundle_that_analyses(tmp_path, encoder, monkeypatch):
    stage = recipe.Stage(encoder, Schedule(1, 5e-3, most_examples=200))
    monkeypatch.setitem(recipe.RECIPES, "quick", recipe.Recipe(None, stage, stage))
    brief = replace(settings.PRESETS["quick"], algorithms=("cql",), rewards=("bond",), updates=20)
    monkeypatch.setitem(settings.PRESETS, "quick", brief)
    records, out = load([ROOT / "data" / "examples" / "fiction.jsonl"]), tmp_path / "models"
    stored = [as_exported(record, 2, 3) for record in records[-3:]]
    files = [
        write_corpus(tmp_path / "usual.jsonl", records[:-3]),
        write_corpus(tmp_path / "clinic.jsonl", stored),
    ]
    arguments = ["train", "all", *map(str, files), "--preset", "quick", "--out", str(out)]
    CliRunner().invoke(app, arguments, catch_exceptions=False)

    bundle = Bundle.open(out)
    assert set(tmp_path.iterdir()) == {out, *files}
    learnt = ("encoder", "tagger", "safety", "topics", "policy")
    assert trained_on(out) == dict.fromkeys(learnt, sorted(record.id for record in stored))
    assert Recommender(bundle).problem is None
    [result] = sessionlens.analyze(DEMO, models=out)
    assert result.model_version == bundle.version
    assert {turn.status for turn in result.turns} == {"done"}
    assert any(turn.topic for turn in result.turns)
