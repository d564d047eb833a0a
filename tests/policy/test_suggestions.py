"""The starter bundle's suggestions, and what replacing its parts does to them."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from sessionlens_common.analyser import Setting, windows
from sessionlens_common.bundle import assemble
from sessionlens_common.outputs import Advice
from sessionlens_policy.examples import Examples, write_examples
from sessionlens_policy.part import read_card, write_card
from sessionlens_policy.recommender import Recommender
from sessionlens_topics.labeler import Labeler
from sessionlens_trainer import analysis, corpus
from sessionlens_trainer.policy.sessions import analysers
from tests.policy.support import EXAMPLES


@pytest.fixture(scope="module")
def turns(starter):
    return analysis.run(analysers(starter), corpus.load([EXAMPLES / "fiction-dev.jsonl"])[0])


def client_windows(turns, setting=None):
    framed = windows(setting or Setting(), turns, Recommender.before, Recommender.after)
    return [window for window in framed if window.turn.speaker == "client"]


def changed(starter, tmp_path, name, change):
    part = shutil.copytree(starter.parts[name], tmp_path / name)
    change(part)
    return assemble(starter.parts | {name: part}, tmp_path / "bundle")


def retrain(part):
    (part / "model").mkdir(exist_ok=True)
    (part / "model" / "more-weights").write_text("other")


@pytest.mark.parametrize("condition", [None, "anxiety", "suicidal", "something else"])
@pytest.mark.parametrize("emphasis", [None, "task", "bond", "goal"])
def test_every_client_turn_gets_a_ranked_suggestion(starter, turns, condition, emphasis):
    setting = Setting(condition=condition, emphasis=emphasis)
    served = {str(key) for key in read_card(starter.parts["policy"]).served}
    topics = Labeler(starter).topics
    given = [a.recommendation for a in Recommender(starter).analyse(client_windows(turns, setting))]
    for one in given:
        ranked = [one.topic, *one.alternatives]
        assert len({topic.id for topic in ranked}) == 4 and all(t in topics for t in ranked)
        assert one.policy in served and one.policy.endswith((condition or "pooled", "pooled"))
        assert one.emphasis in (emphasis, None) and one.example
    assert len({one.topic.id for one in given}) > 1


def test_a_suggestion_is_the_same_alone_and_from_another_process_state(starter, turns):
    framed = client_windows(turns)
    alone = [Recommender(starter).analyse([window])[0] for window in framed]
    assert Recommender(starter).analyse(framed[::-1])[::-1] == alone


def test_a_neighbour_whose_analysis_failed_is_tolerated(starter, turns):
    window = client_windows(turns)[-1]
    failed = [replace(turn, outputs={}) for turn in window.before]
    assert Recommender(starter).analyse([replace(window, before=failed)])[0].recommendation


@pytest.mark.parametrize("name", ["topics", "alliance"])
def test_a_policy_is_silenced_by_a_part_it_was_not_trained_with(
    starter, turns, tmp_path, name, caplog
):
    advice = Recommender(changed(starter, tmp_path, name, retrain)).analyse(client_windows(turns))
    assert all(one == Advice(withheld="no-policy") for one in advice)
    assert f"another {name} model" in caplog.text


def test_another_encoder_costs_the_backbone_only_its_examples(starter, turns, tmp_path):
    window = client_windows(turns)[-1:]
    usual = Recommender(starter).analyse(window)[0].recommendation
    now = Recommender(changed(starter, tmp_path, "encoder", retrain)).analyse(window)[0]
    assert now.recommendation == usual.model_copy(update={"example": None})


def test_another_encoder_silences_a_policy_that_reads_turn_vectors(starter, turns, tmp_path):
    def as_content(part):
        write_card(part, read_card(part).model_copy(update={"level": "content"}))

    content = changed(starter, tmp_path / "a", "policy", as_content)
    mixed = changed(content, tmp_path / "b", "encoder", retrain)
    assert Recommender(mixed).analyse(client_windows(turns))[0].withheld == "no-policy"


def test_with_no_policy_through_the_gate_nothing_is_suggested(starter, turns, tmp_path):
    def fail_all(part):
        write_card(part, read_card(part).model_copy(update={"served": []}))

    recommender = Recommender(changed(starter, tmp_path, "policy", fail_all))
    assert recommender.analyse(client_windows(turns))[0] == Advice(withheld="no-policy")


def test_an_example_is_on_the_topic_and_answers_the_most_similar_turn(tmp_path):
    east, north = np.eye(2, dtype=np.float32)
    write_examples(tmp_path, 3, [(2, "east", 9 * east), (0, "other", north), (2, "north", north)])
    examples = Examples(tmp_path)
    assert examples.nearest(2, north + east / 2) == "north"
    assert examples.nearest(2, east) == "east"
    assert examples.nearest(1, east) is None


def test_serving_imports_no_training_library():
    script = (
        "import json, sys, sessionlens_policy.recommender, sessionlens_topics.labeler;"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert {"torch", "sklearn", "scipy", "gensim", "d3rlpy"}.isdisjoint(loaded)
