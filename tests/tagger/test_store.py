"""Training on a clinic's exported sessions, where few turns have a person's codes."""

import numpy as np
import pytest
from typer.testing import CliRunner

from sessionlens.cli import app
from sessionlens.cli.bundles import new_bundle
from sessionlens_common.bundle import Bundle
from sessionlens_common.codes import APPLIES_TO
from sessionlens_common.errors import UserError
from sessionlens_tagger.passages import Passage
from sessionlens_tagger.specs import NetworkSpec
from sessionlens_trainer.alliance.parts import write_signals
from sessionlens_trainer.corpus import from_store, is_typical, labels, load
from sessionlens_trainer.tagger.examples import examples, stack
from sessionlens_trainer.topics.revising import same_topics
from tests.tagger.support import as_exported, toy_corpus, trained_on, write_corpus


def exported(tmp_path, *corrected):
    return load([write_corpus(tmp_path / "a.jsonl", [as_exported(toy_corpus()[0], *corrected)])])


def train(*arguments):
    CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)


def test_a_turn_that_nobody_looked_at_is_only_context(tmp_path):
    spec = NetworkSpec(heads=["PE", "CB", "R"], window=8, context="previous-client")
    [lesson] = examples(exported(tmp_path, 2), spec)
    assert lesson.passage == Passage("you feel sad", before="i want to die")
    np.testing.assert_equal(stack([lesson]), [[1, 0, 0]])


def test_a_correction_to_no_code_denies_every_code(tmp_path):
    [record] = exported(tmp_path, 3)  # so the file uses no code at all
    assert labels(record, record.turns[3]) == dict.fromkeys(APPLIES_TO["client"], False)
    assert not is_typical(record)


def test_a_code_that_was_left_unjudged_teaches_nothing(tmp_path):
    [record] = exported(tmp_path, 3)
    turn = record.turns[3].model_copy(update={"unjudged": ["R"]})
    assert labels(record, turn).keys() == set(APPLIES_TO["client"]) - {"R"}


def test_an_export_cannot_become_example_responses(tmp_path):
    store = write_corpus(tmp_path / "a.jsonl", map(as_exported, toy_corpus(1)))
    with pytest.raises(UserError, match="would show in other sessions"):
        train("policy", store, "--examples", store, "--out", tmp_path / "new")


def test_a_files_name_does_not_make_it_an_export(tmp_path):
    [record] = load([write_corpus(tmp_path / "store.jsonl", toy_corpus(1))])
    assert not from_store(record) and is_typical(record)


def test_parts_list_their_stored_sessions_for_as_long_as_they_last(tmp_path, encoder, starter):
    *usual, one, other = toy_corpus()
    plain = write_corpus(tmp_path / "usual.jsonl", usual)
    store = write_corpus(tmp_path / "a.jsonl", [as_exported(other, 0), as_exported(one, 0, 1)])
    first, second, third = (tmp_path / name for name in "123")
    train("tagger", plain, store, "--out", first, "--encoder", encoder, "--epochs", 1)
    assert trained_on(first) == {"tagger": ["s6", "s7"]}
    # The suggestions that were rated under the starter can still be learnt from.
    assert starter.version in same_topics(Bundle.open(first))

    train("alliance", "--models", first, "--out", second)
    assert trained_on(second) == trained_on(first)
    train("tagger", plain, "--models", second, "--out", third, "--encoder", encoder, "--epochs", 1)
    assert trained_on(third) == {}


def test_a_part_keeps_the_sessions_of_those_it_is_built_on(tmp_path, starter):
    one, other = (as_exported(record) for record in toy_corpus(2))
    with new_bundle(starter, tmp_path / "new") as draft:
        draft.add("topics", draft.parts["topics"], [other])
        write_signals(draft.scratch / "alliance")
        draft.add("alliance", draft.scratch / "alliance", [one], built_on=["topics", "encoder"])
    assert trained_on(tmp_path / "new") == {"topics": ["s1"], "alliance": ["s0", "s1"]}


def test_checkpoints_outlive_an_interruption_but_not_a_success(tmp_path, starter):
    with pytest.raises(KeyboardInterrupt), new_bundle(starter, tmp_path / "new") as draft:
        (draft.networks / "epoch.pt").touch()
        raise KeyboardInterrupt
    with new_bundle(starter, tmp_path / "new") as draft:
        assert (draft.networks / "epoch.pt").exists()
    assert list(tmp_path.iterdir()) == [tmp_path / "new"]
