"""The estimate is checked where the truth is known, and the gate against its rules."""

from dataclasses import replace

import numpy as np
import pytest

from sessionlens_policy.part import POOLED, Key
from sessionlens_trainer.policy import baselines
from sessionlens_trainer.policy.clinic import TOPICS
from sessionlens_trainer.policy.decisions import DISCOUNT, Viewer, decisions
from sessionlens_trainer.policy.estimate import Estimate, Estimator, interval, taken
from sessionlens_trainer.policy.figures import frames, transition_matrix
from sessionlens_trainer.policy.gate import Verdict, admit
from tests.policy.support import client, session, small_clinic, therapist


def viewed(sessions, topics):
    log = decisions(sessions)
    viewer = Viewer(sessions, "backbone", topics, 0, np.zeros((len(sessions), 0)))
    return log, viewer.states(log.session, log.turn)


def test_the_estimate_finds_a_delayed_gain_of_known_size():
    clinic = small_clinic(clients=48)
    sessions = clinic.log(6)
    log, states = viewed(sessions, TOPICS)
    values = Estimator(log, states, TOPICS).values(log.rewards("task", ()))
    places = list(zip(log.session, log.turn, strict=True))
    best = [clinic.optimum(sessions[s].turns[: t + 1], sessions[s].setting) for s, t in places]
    stay = [sessions[s].turns[t].topic for s, t in places]
    gain = taken(values, np.array(best)) - taken(values, np.array(stay))

    estimate = interval(log, np.ones(len(log), bool), gain)
    truth = 0.6 * DISCOUNT**2 * 38 / 40 - 0.15  # a session's last two payoffs come too late
    assert estimate.low < truth < estimate.high
    assert estimate.high - estimate.low < 0.1


def test_an_interval_counts_sessions_not_decisions():
    turns = [client(0), therapist(0)] * 50 + [client(0)]
    log = decisions([session(*turns), session(*turns)])
    estimate = interval(log, np.ones(100, bool), np.repeat([0.0, 1.0], 50))
    assert estimate.high == pytest.approx(0.5 + 12.706 * 0.5, abs=1e-3)
    assert interval(log, log.session == 0, np.ones(50)) == Estimate(1, None, None)


def test_each_baseline_gives_the_answer_it_is_named_for():
    turns = [client(0), therapist(1)] * 6 + [client(1), therapist(2)] * 4 + [client(0)]
    log, states = viewed([session(*turns)] * 5, 3)
    matrices = baselines.fit(log, states, 3, np.ones(len(log), bool), POOLED)
    given = {
        name: row.tolist() for name, row in baselines.answers(matrices, states[[2, 8]]).items()
    }
    assert given == {
        "commonest topic": [1, 1],
        "repeat the last": [0, 1],
        "Markov chain": [1, 2],
        "cloning": [1, 2],
    }


GOOD = Verdict(
    "cql", "bond", POOLED, 99, 0.4, 0.5, 0.3, Estimate(0, 0, 0), Estimate(0.01, -0.1, 0.1)
)
KEYS = [Key(name, "bond", POOLED) for name in ("cql", "bcq")]


@pytest.mark.parametrize(
    ("changes", "served"),
    [
        ({}, True),
        ({"top_share": 0.61}, False),
        ({"over_cloning": Estimate(-0.001, -0.1, 0.1)}, False),
        ({"accuracy": 0.1}, False),
        ({"accuracy": 0.1, "over_cloning": Estimate(0.2, 0.1, 0.3)}, True),
        ({"name": baselines.CLONING}, False),
    ],
)
def test_who_passes(changes, served):
    assert admit([replace(GOOD, **changes)], KEYS) == KEYS[:served]


def test_a_sure_gain_beats_a_larger_doubtful_one():
    doubtful = replace(GOOD, name="bcq", over_cloning=Estimate(0.3, -0.5, 1.1))
    assert admit([GOOD, doubtful], KEYS) == admit([doubtful, GOOD], KEYS) == KEYS[:1]


def test_the_pictures_never_join_two_sessions():
    sessions, chosen = np.repeat([0, 1], [12, 9]), np.repeat([0, 1], [12, 9])
    assert frames(sessions, chosen).tolist() == [[0] * 10]
    np.testing.assert_array_equal(
        transition_matrix(sessions, chosen, 3), [[1, 0, 0], [0, 1, 0], [np.nan] * 3]
    )
