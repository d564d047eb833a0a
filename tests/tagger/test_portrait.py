"""`sessionlens train portrait`: the figures of the monitor's Models page."""

import numpy as np
from typer.testing import CliRunner

from sessionlens.cli import app
from sessionlens_common import portrait
from sessionlens_common.bundle import Bundle
from sessionlens_trainer.corpus import load
from tests.support.sessions import second_bundle
from tests.support.stack import ROOT
from tests.tagger.support import write_corpus


def test_it_draws_the_given_sessions(tmp_path):
    records = load([ROOT / "data" / "examples" / "fiction-dev.jsonl"])[:6]
    corpus, out = write_corpus(tmp_path / "unseen.jsonl", records), tmp_path / "models"
    arguments = ["train", "portrait", str(corpus), "--out", str(out)]
    CliRunner().invoke(app, arguments, catch_exceptions=False)

    drawn = portrait.read(Bundle.open(out))
    assert drawn.sessions == len(records)
    labelled = np.array(drawn.tagger.turns) > 0
    assert np.diag(drawn.tagger.co_occurrence).tolist() == labelled.tolist()
    assert drawn.policies
    for course in drawn.policies.values():
        starts, _, shares = np.array(course.transitions).T
        assert np.allclose([shares[starts == start].sum() for start in starts], 1, atol=0.01)


def test_it_is_not_shown_for_a_retrained_tagger(tmp_path, starter):
    assert portrait.read(starter)
    assert portrait.read(second_bundle(tmp_path)) is None
