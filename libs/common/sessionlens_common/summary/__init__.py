"""A session at a glance, worked out from its turns' results alone."""

from collections import Counter
from collections.abc import Sequence

from sessionlens_common.codes import NO_CODE, SPEAKERS, SUBSCALES
from sessionlens_common.results import Summary, TurnResult
from sessionlens_common.summary.alliance import session_alliance
from sessionlens_common.summary.episodes import risk_episodes, ruptures
from sessionlens_common.summary.moments import moments


def summarise(turns: Sequence[TurnResult]) -> Summary:
    tagged = [turn for turn in turns if turn.subscales]
    approaches = Counter(name for turn in tagged for name in turn.subscales)
    words = {who: sum(len(t.text.split()) for t in turns if t.speaker == who) for who in SPEAKERS}
    topics = Counter(turn.topic.name for turn in turns if turn.topic)
    risks, strains = risk_episodes(turns), ruptures(turns)
    return Summary(
        alliance=session_alliance(turns),
        approach_mix={n: _share(approaches[n], len(tagged)) for n in (*SUBSCALES, NO_CODE)},
        talk_share={who: _share(count, sum(words.values())) for who, count in words.items()},
        topics={name: _share(count, topics.total()) for name, count in topics.most_common()},
        risk_episodes=risks,
        ruptures=strains,
        moments=moments(turns, risks, strains),
    )


def _share(part: int, whole: int) -> float:
    return round(part / whole, 4) if whole else 0.0
