"""A clinic's way through the commands: train, rename, rate, update, evaluate."""

import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from typer.testing import CliRunner

from sessionlens.cli import app, evaluate_policy
from sessionlens_common.bundle import Bundle, fingerprint
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Rating
from sessionlens_policy.part import read_card, read_spaces
from sessionlens_policy.recommender import Recommender
from sessionlens_topics.labeler import Labeler
from sessionlens_trainer import corpus
from sessionlens_trainer.policy import spaces
from sessionlens_trainer.policy.sessions import observe
from sessionlens_trainer.policy.settings import PRESETS, Settings
from tests.policy.support import EXAMPLES
from tests.tagger.support import as_exported, reading_once, trained_on, write_corpus

APPROVED = "Which of your cousins and nieces would come to a family picnic?"


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False).output


def rated(records, version, topic=1):
    copies = [as_exported(r).model_copy(update={"model_version": version}) for r in records]
    for record in copies:
        first = next(turn for turn in record.turns if turn.speaker == "client")
        first.rating = Rating(topic=topic, useful=True)
    return copies


@pytest.fixture(scope="module", autouse=True)
def briefly():
    with reading_once(), patch.dict(PRESETS, quick=replace(PRESETS["quick"], updates=40)):
        yield


@pytest.fixture(scope="module")
def records():
    """The last one is from a clinic's store."""
    *usual, last = corpus.load([EXAMPLES / "fiction.jsonl"])[:21]
    return [*usual, as_exported(last)]


@pytest.fixture(scope="module")
def trained(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    turns = [
        {"speaker": "client", "text": "I miss them."},
        {"speaker": "therapist", "text": APPROVED},
    ]
    (folder / "approved.jsonl").write_text(json.dumps({"turns": turns}))
    train(
        *("policy", write_corpus(folder / "corpus.jsonl", records), "--out", folder / "bundle"),
        *("--algorithm", "cql"),
        *("--preset", "quick", "--level", "personal", "--examples", folder / "approved.jsonl"),
    )
    assert {path.name for path in folder.iterdir()} == {"approved.jsonl", "corpus.jsonl", "bundle"}
    return Bundle.open(folder / "bundle")


def test_training_replaces_the_policies_and_adds_only_approved_words(starter, trained, records):
    for name in starter.parts.keys() - {"policy", "topics"}:
        assert fingerprint(trained.parts[name]) == fingerprint(starter.parts[name])
    assert read_card(trained.parts["policy"]).level == "personal"
    assert trained_on(trained.path) == {"policy": [records[-1].id]}
    assert len({folder.stat().st_mode for folder in trained.parts.values()}) == 1
    assert Recommender(trained).problem is None

    def examples(bundle):
        texts = json.loads((bundle.parts["policy"] / "examples" / "texts.json").read_bytes())
        return {text for topic in texts for text in topic}

    assert examples(trained) - examples(starter) == {APPROVED}


def test_a_renamed_topic_keeps_its_policies_and_its_ratings(trained, records, tmp_path):
    train("rename-topic", 1, " Home  life ", "--models", trained.path, "--out", tmp_path / "named")
    named = Bundle.open(tmp_path / "named")
    assert Labeler(named).topics[1].name == "Home life"
    assert Recommender(named).problem is None

    ratings = [*rated(records[:3], trained.version), *rated(records[3:5], "another")]
    files = [
        write_corpus(tmp_path / "ratings.jsonl", ratings),
        write_corpus(tmp_path / "all.jsonl", records[:-1]),
    ]
    output = train("feedback", *files, "--models", named.path, "--out", tmp_path / "updated")
    assert "Read 3 ratings, and left out 2" in output
    updated = Bundle.open(tmp_path / "updated")
    assert updated.manifest.parts["policy"].scores["sessions"] == len(records) - 1
    # It went on from the earlier policies, so their session still counts.
    assert trained_on(updated.path) == {"policy": sorted(r.id for r in [*ratings, records[-1]])}
    assert fingerprint(updated.parts["policy"] / "policies") != fingerprint(
        trained.parts["policy"] / "policies"
    )
    assert Recommender(updated).problem is None


def test_new_topics_say_that_the_policies_need_training_again(records, tmp_path, capsys):
    source, out = write_corpus(tmp_path / "corpus.jsonl", records), tmp_path / "bundle"
    assert "train policy" in train(
        "topics", source, "--out", out, "--preset", "quick", "--count", 5
    )
    assert len(Labeler(Bundle.open(out)).topics) == 5
    assert trained_on(out) == {"topics": [records[-1].id]}
    assert evaluate_policy.report(Bundle.open(out), records, None)["policies"].keys() == {"note"}
    assert "another topics model" in capsys.readouterr().out


def test_mistakes_get_one_line_and_leave_nothing_behind(starter, records, tmp_path):
    few = write_corpus(tmp_path / "few.jsonl", records[:1])
    wild = write_corpus(tmp_path / "wild.jsonl", rated(records[:1], starter.version, topic=99))
    for arguments, message in [
        (("policy", few), "needs 300 therapist replies"),
        (("policy", few, "--mix", 0, 0, 0), "not all 0"),
        (("feedback", few), "no whole session here has ratings"),
        (("feedback", wild), "outside this bundle's 0 to"),
        (("rename-topic", 99, "New"), "there is no topic 99"),
        (("rename-topic", 0, " "), "needs 1 to 60"),
        (("rename-topic", 0, Labeler(starter).topics[1].name.upper()), "already has that name"),
    ]:
        with pytest.raises(UserError, match=message):
            train(*arguments, "--out", tmp_path / "bundle")
    assert set(tmp_path.iterdir()) == {few, wild}


def test_evaluation_gives_every_policy_beside_the_baselines_with_pictures(
    trained, tmp_path, capsys
):
    unseen = corpus.load([EXAMPLES / "fiction-dev.jsonl"])[:6]
    found = evaluate_policy.report(trained, unseen, tmp_path)
    verdicts = json.loads(json.dumps(found, allow_nan=False))["policies"]["verdicts"]
    pooled = {v["name"]: v for v in verdicts if (v["reward"], v["condition"]) == ("task", "pooled")}
    assert len(pooled) == 5
    assert pooled["commonest topic"]["top_share"] == 1
    assert pooled["repeat the last"]["accuracy"] > pooled["commonest topic"]["accuracy"]
    assert pooled["cql"]["value"]["low"] < pooled["cql"]["value"]["high"]
    assert {file.name for file in tmp_path.iterdir()} == {
        "trajectories-cql.png",
        "transitions-cql.png",
    }
    assert "Markov chain" in capsys.readouterr().out


def test_evaluation_says_when_there_is_too_little(starter, records, capsys):
    excerpt = records[0].model_copy(update={"turns": records[0].turns[:2]})
    assert evaluate_policy.report(starter, [excerpt], None) == {}
    assert capsys.readouterr().out.count("\n") == 1
    found = evaluate_policy.report(starter, records[:1], None, quiet=True)
    assert "needs 50" in found["policies"]["note"] and not capsys.readouterr().out


@pytest.mark.parametrize(("actions", "size"), [("doc2vec", 300), ("pca", 36), ("umap", 2)])
def test_each_action_space_tells_the_topics_apart(starter, records, actions, size):
    topics = len(read_spaces(starter.parts["policy"]).embeddings)
    some = records[: 1 if actions == "umap" else 3]  # uncompiled, it is slow
    sessions = observe(starter, some)
    embeddings = spaces.topic_embeddings(some, sessions, topics, Settings(actions=actions))
    heard = sorted({turn.topic for s in sessions for turn in s.turns} - {None})
    assert embeddings.shape == (topics, size)
    assert len(np.unique(embeddings[heard], axis=0)) == len(heard) > 2
