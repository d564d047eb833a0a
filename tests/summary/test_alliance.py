import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessionlens_common.codes import SPEAKERS
from sessionlens_common.outputs import Alliance
from sessionlens_common.results import TurnResult
from sessionlens_common.summary.alliance import session_alliance

SENTENCE = "This is a turn with something in it."


def turns(scores, text=SENTENCE, speakers=SPEAKERS):
    return [
        TurnResult(
            index=at,
            speaker=speakers[at % len(speakers)],
            text=text,
            alliance=Alliance(task=score, bond=score, goal=0),
        )
        for at, score in enumerate(scores)
    ]


scores = st.lists(st.floats(-1, 1), max_size=30)


@settings(deadline=None, derandomize=True)
@given(scores)
def test_length_does_not_move_the_score(values):
    once = session_alliance(turns(values))
    assert -1 <= once.interval[0] <= once.overall <= once.interval[1] <= 1
    longer_session = turns(values * 3)
    longer_turns = turns(values, SENTENCE * 20)
    back_channels = turns(values) + turns([0.02] * 50, "Mm-hmm.")
    for other in (longer_session, longer_turns, back_channels):
        assert session_alliance(other).overall == pytest.approx(once.overall, abs=2e-4)


@settings(deadline=None, derandomize=True)
@given(scores)
def test_strain_lowers_the_score_and_a_good_sign_raises_it(values):
    low, middle, high = (session_alliance(turns([*values, v])).bond for v in (-0.9, 0, 0.9))
    assert low < middle < high


def test_the_interval_covers_the_long_run_score():
    rng = np.random.default_rng(0)

    def draw(count):
        return session_alliance(turns(rng.choice([0.8, 0, -0.8], count, p=[0.2, 0.7, 0.1])))

    truth = draw(20_000).overall
    intervals = [draw(120).interval for _ in range(200)]
    assert 0.88 < np.mean([low <= truth <= high for low, high in intervals]) < 0.995


@pytest.mark.parametrize(
    ("session", "too_little"),
    [
        ([], True),
        (turns([0.9] * 4), True),
        (turns([0.0] * 200, "Yeah."), True),
        (turns([0.9] * 40, speakers=["therapist"]), True),
        (turns([0.9, 0] * 20), False),
    ],
)
def test_too_little_to_tell(session, too_little):
    assert session_alliance(session).too_little_to_tell == too_little


def test_drivers_are_the_strongest_turns_of_either_sign():
    session = turns([0.3, 0.01, -0.9, 0.5, 0.2])
    session.append(TurnResult(index=5, speaker="client", text="Not scored."))
    assert session_alliance(session).drivers == {"task": [2, 3, 0], "bond": [2, 3, 0], "goal": []}
