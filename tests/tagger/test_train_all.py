"""`sessionlens train all`, with a tiny encoder in the quick preset's place."""

from dataclasses import replace

from typer.testing import CliRunner

import sessionlens
from sessionlens.cli import app
from sessionlens.cli.analyze import DEMO
from sessionlens_common.bundle import Bundle
from sessionlens_policy.recommender import Recommender
from sessionlens_trainer.policy import settings
from sessionlens_trainer.tagger import recipe
from sessionlens_trainer.tagger.fit import Schedule
from tests.support.stack import ROOT


def test_it_builds_every_model_into_a_bundle_that_analyses(tmp_path, encoder, monkeypatch):
    stage = recipe.Stage(encoder, Schedule(1, 5e-3, most_examples=200))
    monkeypatch.setitem(recipe.RECIPES, "quick", recipe.Recipe(None, stage, stage))
    brief = replace(settings.PRESETS["quick"], algorithms=("cql",), rewards=("bond",), updates=20)
    monkeypatch.setitem(settings.PRESETS, "quick", brief)
    corpus, out = ROOT / "data" / "examples" / "fiction.jsonl", tmp_path / "models"
    arguments = ["train", "all", str(corpus), "--preset", "quick", "--out", str(out)]
    CliRunner().invoke(app, arguments, catch_exceptions=False)

    bundle = Bundle.open(out)
    assert list(tmp_path.iterdir()) == [out]
    assert Recommender(bundle).problem is None
    [result] = sessionlens.analyze(DEMO, models=out)
    assert result.model_version == bundle.version
    assert {turn.status for turn in result.turns} == {"done"}
    assert any(turn.topic for turn in result.turns)
