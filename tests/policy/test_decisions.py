"""How sessions become states, actions and rewards."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionlens_common.transcript import Rating
from sessionlens_policy.state import FRAME, Reading, backbone
from sessionlens_trainer.policy import collaborative
from sessionlens_trainer.policy.clinic import TOPICS
from sessionlens_trainer.policy.decisions import Viewer, decisions
from sessionlens_trainer.policy.grid import hold_out
from sessionlens_trainer.policy.settings import Settings
from sessionlens_trainer.policy.transitions import transitions
from tests.policy.support import client, session, small_clinic, therapist

TURNS = [
    client(0, 0.7),
    therapist(1),
    client(1, 0.2),
    therapist(),
    client(1, 0.4),
    therapist(2),
    client(2, -0.5),
    therapist(0),  # nobody answers, so it has no reward
]


def test_a_reward_is_the_clients_alliance_until_the_next_decision():
    log = decisions([session(*TURNS), session(*TURNS)])
    assert log.turn.tolist() == [0, 4, 0, 4]
    assert log.action.tolist() == [1, 2, 1, 2]
    rewards = log.rewards("bond", ())
    assert rewards == pytest.approx([0.3, -0.5, 0.3, -0.5])
    assert log.returns(rewards, 3, 0.5) == pytest.approx([0.05, -0.5, 0.05, -0.5])


def test_the_overall_reward_mixes_the_scales():
    log = decisions([session(client(), therapist(0), Reading(True, None, (0.4, -0.8, 1.0)))])
    assert log.rewards("overall", (3, 1, 0)) == pytest.approx([0.1])


def test_a_rating_counts_for_the_suggested_topic_whether_or_not_it_was_taken():
    ratings = {0: Rating(topic=1, useful=True), 2: Rating(topic=0, useful=False)}
    sessions = [session(*TURNS, ratings=ratings)]
    viewer = Viewer(sessions, "backbone", 3, 0, np.zeros((1, 0)))
    settings = Settings(feedback_weight=0.5, lookahead=1)
    data = transitions(decisions(sessions), viewer, settings)
    assert data.action.tolist() == [1, 2, 0]
    assert data.rewards("bond", settings) == pytest.approx([1 + 0.5, -1, -1 - 0.5])
    np.testing.assert_array_equal(data.states[2], backbone(TURNS[:3], 3))


READINGS = st.builds(client, st.none() | st.integers(0, 2), st.floats(-1, 1)) | st.builds(
    therapist, st.none() | st.integers(0, 2)
)


@given(st.lists(READINGS, max_size=5), st.lists(READINGS, min_size=FRAME, max_size=FRAME))
def test_a_state_forgets_what_came_before_its_frame(earlier, frame):
    np.testing.assert_array_equal(backbone(earlier + frame, 3), backbone(frame, 3))


@given(st.integers(0, 99), st.sampled_from([0.05, 0.25, 0.9]))
def test_the_split_keeps_clients_whole_and_each_condition_on_both_sides(seed, share):
    sessions = [session(*TURNS, client=f"c{at % 6}", condition="ab"[at % 2]) for at in range(18)]
    log = decisions(sessions)
    held = hold_out(log, Settings(seed=seed, held_out=share))
    assert set(log.client[held]).isdisjoint(log.client[~held])
    assert set(log.condition[held]) == set(log.condition[~held]) == {"a", "b"}


@pytest.mark.parametrize("trained_on", [True, False])
def test_a_profile_never_holds_its_own_sessions_rewards_nor_a_held_out_future(trained_on):
    sessions = small_clinic(clients=1).log(4)
    tallies = np.ones((4, 2, TOPICS), np.float32)
    tastes = np.stack([np.eye(TOPICS, dtype=np.float32)] * 2)
    used = np.arange(4 if trained_on else 0)
    before, _ = collaborative.histories(tallies, sessions, tastes, used)
    tallies[2, 0] += 5
    after, _ = collaborative.histories(tallies, sessions, tastes, used)
    assert (before != after).any(axis=1).tolist() == [False, trained_on, False, True]
    assert not after[0].any()
