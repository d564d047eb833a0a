"""Sessions as a policy meets them: read by the bundle's own tagger, scorer and labeler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rich.console import Console
from rich.progress import track

from sessionlens_alliance.scorer import Scorer
from sessionlens_common.analyser import Analyser, Setting
from sessionlens_common.bundle import Bundle
from sessionlens_common.errors import UserError
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.transcript import Rating, Transcript
from sessionlens_policy.part import read_card, read_spaces, stale
from sessionlens_policy.state import Floats, Reading, read
from sessionlens_tagger.tagger import Tagger
from sessionlens_topics.labeler import Labeler
from sessionlens_trainer import analysis
from sessionlens_trainer.corpus import each_once

LEAST_TURNS = 10


@dataclass(frozen=True)
class Session:
    setting: Setting
    turns: list[Reading]
    ratings: dict[int, Rating] = field(default_factory=dict)  # by the client turn's index

    def with_vectors(self, change: Callable[[Floats], Floats]) -> Session:
        turns = [t if t.vector is None else t._replace(vector=change(t.vector)) for t in self.turns]
        return Session(self.setting, turns, self.ratings)


def ratings(sessions: Sequence[Session]) -> list[tuple[int, int, int, int]]:
    """Each rating's session, turn and topic, and 1 for useful or -1 for not."""
    return [
        (at, turn, rating.topic, 1 if rating.useful else -1)
        for at, session in enumerate(sessions)
        for turn, rating in session.ratings.items()
    ]


def whole_sessions(corpus: Sequence[Transcript]) -> list[Transcript]:
    """The records that are conversations and not excerpts, each client's in the order held."""
    whole = [
        record
        for record in each_once(corpus)
        if len(record.turns) >= LEAST_TURNS
        and any(first.speaker != second.speaker for first, second in pairwise(record.turns))
    ]
    return sorted(whole, key=lambda r: (r.date.timestamp() if r.date else 0, r.number or 0))


def observe(bundle: Bundle, records: Sequence[Transcript], quiet: bool = False) -> list[Session]:
    readers = analysers(bundle)
    console = Console(stderr=True)
    hidden = quiet or not console.is_terminal
    steps = track(records, "Reading sessions", console=console, transient=True, disable=hidden)
    return [_observe(readers, record) for record in steps]


def observe_for_policies(
    bundle: Bundle, records: Sequence[Transcript], quiet: bool = False
) -> list[Session]:
    """With turn vectors as the bundle's own policies read them."""
    part = bundle.parts["policy"]
    card = read_card(part)
    if problem := stale(card, bundle):
        raise UserError(problem)
    sessions = observe(bundle, records, quiet)
    if card.level == "backbone":
        return sessions
    shorten = read_spaces(part).shorten
    return [session.with_vectors(shorten) for session in sessions]


def analysers(bundle: Bundle) -> list[Analyser]:
    return [Tagger(bundle, OnnxBackend()), Scorer(bundle), Labeler(bundle)]


def _observe(readers: Sequence[Analyser], record: Transcript) -> Session:
    setting = Setting(record.client, record.therapist, record.condition)
    turns = analysis.run(readers, record)
    ratings = {
        at: turn.rating
        for at, turn in enumerate(record.turns)
        if turn.rating and turn.speaker == "client"
    }
    return Session(setting, [read(turn, lambda whole: whole) for turn in turns], ratings)
