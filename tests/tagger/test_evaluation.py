"""The measures, against scikit-learn and against cases worked by hand."""

import json

import numpy as np
import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score
from typer.testing import CliRunner

from sessionlens.cli.evaluate import evaluate
from sessionlens_common.codes import CODES, INTERVENTIONS
from sessionlens_common.errors import UserError
from sessionlens_common.outputs import Alliance
from sessionlens_common.results import TurnResult
from sessionlens_common.transcript import Transcript
from sessionlens_trainer.corpus import load
from sessionlens_trainer.evaluation import agreement, alliance, mix, safety, swaps, tagging
from sessionlens_trainer.evaluation.calibration import calibration_error
from sessionlens_trainer.evaluation.predict import Analysed
from tests.tagger.support import DATA, write_corpus


def analysed(gold, predicted=None, speaker="therapist", bond=0.0, **fields):
    """Each turn's codes as one string, such as "PC CF"."""
    turns = [{"speaker": speaker, "text": "Words.", "codes": codes.split()} for codes in gold]
    results = [
        TurnResult(
            index=at,
            speaker=speaker,
            text="Words.",
            codes=codes.split(),
            probabilities=dict.fromkeys(CODES, 0.5),
            alliance=Alliance(task=0, bond=bond, goal=0),
        )
        for at, codes in enumerate(predicted or gold)
    ]
    return Analysed(Transcript(turns=turns, file="file", **fields), results)


codes = st.sets(st.sampled_from(list(INTERVENTIONS)), max_size=2)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(codes, codes), min_size=2, max_size=20))
def test_f1_agrees_with_scikit_learn(pairs):
    turns = tagging.Coded(*(tagging.marks(side) for side in zip(*pairs, strict=True)))
    measured = tagging.measures(turns)
    for average in ("macro", "micro"):
        expected = f1_score(*turns, average=average, zero_division=np.nan)
        assert measured[f"{average}-F1"] == pytest.approx(expected, abs=6e-4)


def test_classes_are_scored_as_subscales():
    table = tagging.classes([analysed(["CB", ""], ["BT", ""])])
    scores = {name: row["file F1"] for name, row in table.items() if row["file F1"] is not None}
    assert scores == {"behavioral": 1, "cognitive": 0, "dialectical-behavioral": 1, "no-code": 1}


def test_the_mix_can_be_right_when_every_turn_is_wrong():
    session = analysed(["PC", "PC", "PE", "", "", ""], ["", "", "", "PC", "PC", "PE"])
    assert tagging.overall([session])["exact accuracy"] == 0
    assert list(mix.agreement([session])["file"].values()) == [1, 0, 1, 1]


def test_kappa_is_weighted_by_the_turns_that_each_pair_shares():
    ratings = [
        analysed(["PC", "PC", "", ""], id="1", rater="a"),
        analysed(["PC", "", "", ""], id="1", rater="b"),  # kappa 0.5
        analysed(["PC", ""], id="2", rater="a"),
        analysed(["PC", ""], id="2", rater="c"),  # kappa 1
    ]
    assert agreement.raters(ratings)["person-centered"]["kappa"] == round((4 * 0.5 + 2) / 6, 3)
    with pytest.raises(UserError, match="different numbers"):
        agreement.raters([*ratings, analysed(["PC"], id="2", rater="d")])


def test_calibration_error():
    truth, probability = np.array([1, 0, 1, 1.0]), np.array([0.5, 0.5, 0.7, 1.0])
    assert calibration_error(truth, probability) == pytest.approx(0.3 / 4)


def test_auc_agrees_with_scikit_learn_on_ties():
    good, poor = np.array([3.0, 2, 1]), np.array([2.0, 0])
    assert alliance.auc(good, poor) == pytest.approx(roc_auc_score([1, 1, 1, 0, 0], [*good, *poor]))


def test_a_tie_is_not_the_right_order():
    pairs = [("a", "B+", 0.2), ("a", "B-", 0.1), ("b", "B+", 0.3), ("b", "B-", 0.3)]
    table = alliance.opposites([analysed([c], bond=bond, group=g) for g, c, bond in pairs])
    assert (table["bond"]["n"], table["bond"]["share"]) == (2, 0.5)


def test_only_sessions_without_risk_language_count_as_ordinary():
    quiet = [""] * 6
    sessions = [
        analysed(quiet, speaker="client"),
        analysed(quiet, ["R", "R", *quiet[2:]], speaker="client"),
        analysed(["R", *quiet], speaker="client"),
    ]
    row = safety.ordinary_sessions(sessions)["all"]
    assert (row["sessions"], row["with a flag"], row["flagged turns"]) == (2, 1, 2)
    assert safety.overall(sessions)["risk language found"]["share"] == 1


def test_swaps_change_only_what_they_name():
    text = "He told my sister Anna on Monday that he is going to the theatre."
    assert swaps.SWAPS["gender"](text).startswith("she told my brother Anna on Monday that she is")
    assert swaps.SWAPS["dialect spelling"](text) == text.replace("going to", "gonna")
    renamed = swaps.SWAPS["names"](text).split()
    assert [old for old, new in zip(text.split(), renamed, strict=True) if old != new] == ["Anna"]


def test_the_command_prints_the_papers_tables_and_draws_its_figures(tmp_path):
    sessions = load([DATA / "examples" / "fiction-dev.jsonl"])[:2]
    corpus = write_corpus(tmp_path / "two.jsonl", sessions)
    app = typer.Typer()
    app.command()(evaluate)
    options = ["--json", "--swaps", "--figures", str(tmp_path)]
    result = CliRunner().invoke(app, [str(corpus), *options], catch_exceptions=False)
    tables = json.loads(result.stdout)
    assert tables["Subscales and No Code"]["two"]["micro-F1"] > 0.6
    assert tables["Swaps that should change nothing"]["gender"]["same codes"] > 0.7
    drawn = {path.stem for path in tmp_path.glob("*.png")}
    assert drawn >= {"timeline", "co-occurrence", "gold-against-predicted"}
