"""Updates a bundle's policies from therapists' ratings of its suggestions."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sessionlens_common.bundle import Bundle
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript
from sessionlens_policy.examples import EXAMPLES
from sessionlens_policy.part import Card, read_card, read_spaces
from sessionlens_trainer.corpus import field
from sessionlens_trainer.policy import grid
from sessionlens_trainer.policy.sessions import observe_for_policies, whole_sessions
from sessionlens_trainer.policy.settings import Settings
from sessionlens_trainer.topics.revising import same_topics


@dataclass(frozen=True)
class Update:
    card: Card
    used: int
    foreign: int  # ratings left out, as their topic ids are another topic model's


def update(corpus: Sequence[Transcript], bundle: Bundle, out: Path, settings: Settings) -> Update:
    """Go on training from the bundle's weights, and put the results through the gate again."""
    start, versions = bundle.parts["policy"], same_topics(bundle)
    before = read_card(start)

    def usable(record: Transcript) -> int:
        return len(_rated_topics(record)) if field(record, "model_version") in versions else 0

    # A session may come twice: from the clinic's corpus, and again with its ratings.
    whole = whole_sessions(corpus)
    latest = {(r.client, r.id or id(r)): r for r in sorted(whole, key=usable)}
    records = [r for r in whole if latest[r.client, r.id or id(r)] is r]
    used = sum(map(usable, records))
    foreign = sum(len(_rated_topics(record)) for record in whole if not usable(record))
    if not used:
        raise UserError(
            f"no whole session here has ratings of this bundle's topics (model_version"
            f" {bundle.version}): export some with `sessionlens export-corpus`"
        )
    rated = {topic for record in records if usable(record) for topic in _rated_topics(record)}
    if not rated <= set(range(before.topics)):
        raise UserError(f"a rating names a topic outside this bundle's 0 to {before.topics - 1}")

    sessions = [
        session if usable(record) else replace(session, ratings={})
        for record, session in zip(records, observe_for_policies(bundle, records), strict=True)
    ]
    card = grid.train(sessions, read_spaces(start), settings, before.inputs, out, start)
    shutil.copytree(start / EXAMPLES, out / EXAMPLES, dirs_exist_ok=True)
    (out / grid.RUN).unlink()
    return Update(card, used, foreign)


def _rated_topics(record: Transcript) -> list[int]:
    return [turn.rating.topic for turn in record.turns if turn.rating and turn.speaker == "client"]
