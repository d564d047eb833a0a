from dataclasses import replace

import numpy as np
import pytest

from sessionlens_common.analyser import Setting
from sessionlens_common.bundle import fingerprint
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Rating
from sessionlens_policy.part import FALLBACK, POOLED, Key, policy_file, write_card
from sessionlens_policy.profiles import Profiles
from sessionlens_policy.ranker import Ranker
from sessionlens_trainer.policy.clinic import CONDITIONS, TOPICS, Clinic
from sessionlens_trainer.policy.settings import PRESETS
from sessionlens_trainer.policy.simulation import TRIALS, run
from tests.policy.support import small_clinic, train_in


@pytest.fixture(scope="module")
def clinic():
    return small_clinic()


@pytest.fixture(scope="module")
def sessions(clinic):
    return clinic.log(2)


def test_in_the_simulated_clinic_the_served_policy_learns_what_the_baselines_cannot():
    outcome = run(TRIALS["quick"], seed=0)
    won = outcome.gap_won
    assert won("served") > 0.85
    assert max(won("Markov chain"), won("greedy"), won("cloning")) < 0.15
    assert won("served") > won("not personalised") + 0.1
    assert won("updated with ratings") > won("updated without ratings") > won("short log")


def test_the_papers_grid_has_45_policies(tmp_path):
    clinic, paper = Clinic(12, CONDITIONS, 0), PRESETS["paper"]
    changes = {"algorithms": paper.algorithms, "rewards": paper.rewards, "held_out": paper.held_out}
    card = train_in(clinic, clinic.log(1), tmp_path, epochs=1, averaged=False, **changes)
    assert len(set(card.trained)) == len(list(tmp_path.glob("policies/*.npz"))) == 45


def test_an_interrupted_run_keeps_what_it_finished_and_ends_the_same(clinic, sessions, tmp_path):
    train_in(clinic, sessions, tmp_path, rewards=("task", "bond"))
    whole = fingerprint(tmp_path)
    finished = policy_file(tmp_path, Key("cql", "task", POOLED))
    written = finished.stat().st_mtime_ns
    policy_file(tmp_path, Key("cql", "bond", "anxiety")).unlink()

    train_in(clinic, sessions, tmp_path, rewards=("task", "bond"))
    assert (fingerprint(tmp_path), finished.stat().st_mtime_ns) == (whole, written)

    weights = finished.read_bytes()
    train_in(clinic, sessions[1:], tmp_path, rewards=("task", "bond"))
    assert finished.read_bytes() != weights


def test_a_small_corpus_is_told_how_much_is_needed(clinic, sessions, tmp_path):
    with pytest.raises(UserError, match=r"needs 300 therapist replies.*has 80, from 2"):
        train_in(clinic, sessions[:2], tmp_path)
    with pytest.raises(UserError, match="has 0, from 0"):
        train_in(clinic, [], tmp_path)


def test_a_personal_part_names_nobody_and_treats_newcomers_alike(clinic, sessions, tmp_path):
    train_in(clinic, sessions, tmp_path, level="personal")
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("*.*"))
    assert b"client-1" not in stored and "client-1".encode("utf-32-le") not in stored
    profiles = Profiles.read(tmp_path, TOPICS)
    assert not profiles.of(Setting("new", "also new")).any()
    known = profiles.of(Setting("client-1", "also new"))
    assert known[:TOPICS].any() and not known[TOPICS:].any()
    assert not profiles.of(Setting("therapist-0", "client-1")).any()


def test_the_closest_served_policy_is_chosen(clinic, sessions, tmp_path):
    card = train_in(clinic, sessions, tmp_path)
    bond, anxious_bond = Key("cql", "bond", POOLED), Key("td3", "bond", "anxiety")
    anxious = Key("bcq", "overall", "anxiety")
    write_card(tmp_path, card.model_copy(update={"served": [bond, anxious_bond, anxious]}))
    choose = Ranker(tmp_path).card.choose
    assert choose(Setting(condition=" Anxiety ", emphasis="bond")) == anxious_bond
    assert choose(Setting(condition="../grief", emphasis="bond")) == bond
    assert choose(Setting(condition="anxiety", emphasis="goal")) == anxious
    assert choose(Setting(condition="anxiety")) == anxious
    assert choose(Setting()) == bond
    assert choose(Setting(emphasis="goal")) is None


def test_cloning_serves_only_where_no_learned_policy_may(clinic, sessions, tmp_path):
    card = train_in(clinic, sessions, tmp_path, rewards=("overall", "bond"))
    assert FALLBACK in card.served
    bond = Key("cql", "bond", POOLED)
    write_card(tmp_path, card.model_copy(update={"served": [FALLBACK, bond]}))
    ranker, goal = Ranker(tmp_path), Setting(emphasis="goal")
    assert (ranker.card.choose(Setting()), ranker.card.choose(goal)) == (bond, FALLBACK)
    turns = sessions[0].turns
    stays = [
        ranker.rank(FALLBACK, turns[: at + 1], goal)[0] == turns[at].topic for at in range(0, 80, 2)
    ]
    assert np.mean(stays) > 0.9  # as these therapists mostly do


def test_ratings_move_a_policy_and_an_unrated_condition_keeps_its_own(clinic, sessions, tmp_path):
    train_in(clinic, sessions, tmp_path / "before")
    praise = {turn: Rating(topic=5, useful=True) for turn in range(0, 80, 2)}
    rated = [replace(s, ratings=praise) for s in sessions if s.setting.condition == "anxiety"]
    changes = {"updates": 400, "feedback_weight": 3, "caution": 0}
    card = train_in(clinic, rated, tmp_path / "after", tmp_path / "before", **changes)

    def share_of_praised(name):
        ranker, key, held = Ranker(tmp_path / name), Key("cql", "bond", "anxiety"), rated[0]
        best = [ranker.rank(key, held.turns[: at + 1], held.setting)[0] for at in range(0, 80, 2)]
        return np.mean(np.array(best) == 5)

    assert share_of_praised("after") > 0.8 > share_of_praised("before")
    assert Key("cql", "bond", "anxiety") not in card.served  # it has collapsed
    kept = Key("cql", "bond", "depression")
    assert kept in card.trained
    assert len({policy_file(tmp_path / n, kept).read_bytes() for n in ("before", "after")}) == 1
