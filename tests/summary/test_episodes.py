import pytest

from sessionlens_common.codes import SPEAKERS
from sessionlens_common.results import TurnResult
from sessionlens_common.summary import summarise
from sessionlens_common.summary.episodes import risk_episodes, ruptures


def session(coded: dict[int, str]) -> list[TurnResult]:
    """The therapist has the even turns."""
    return [
        TurnResult(index=at, speaker=SPEAKERS[at % 2], text="", codes=coded.get(at, "").split())
        for at in range(60)
    ]


def test_neighbouring_flags_are_one_episode_whoever_spoke():
    episodes = risk_episodes(session({1: "R", 2: "R", 5: "R", 21: "R"}))
    assert [episode.turns for episode in episodes] == [[1, 2, 5], [21]]


def test_a_rupture_gathers_its_turns_and_markers():
    [rupture] = ruptures(session({3: "X B-", 5: "W"}))
    assert (rupture.turns, rupture.markers) == ([3, 5], ["W", "X"])


@pytest.mark.parametrize(
    ("later", "repaired_at"),
    [
        ({4: "B+", 7: "B+"}, [7]),
        ({4: "B+"}, [None]),  # an apology alone
        ({1: "B+"}, [None]),
        ({7: "T+ B-"}, [None]),
        ({41: "B+"}, [None]),
        ({11: "W", 13: "T+"}, [None, 13]),
    ],
)
def test_a_repair_is_the_client_coming_back_soon_after(later, repaired_at):
    assert [r.repaired_at for r in ruptures(session({3: "X"} | later))] == repaired_at


def test_episodes_are_quoted_by_their_clearest_turn_and_the_likeliest_comes_first():
    turns = [
        TurnResult(index=at, speaker="client", text="", codes=["R"], probabilities={"R": chance})
        for at, chance in [(0, 0.2), (10, 0.1), (11, 0.9), (12, 0.3)]
    ]
    assert [(moment.index, moment.reason) for moment in summarise(turns).moments] == [
        (11, "Possible risk language (90%), the clearest of 3 turns"),
        (0, "Possible risk language (20%)"),
    ]
