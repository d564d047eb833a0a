"""Scores a bundle's policies on sessions that they were not trained on."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sessionlens_common.bundle import Bundle
from sessionlens_common.transcript import Transcript
from sessionlens_policy.networks import Policy
from sessionlens_policy.part import Key, read_card, read_policy, read_spaces, stale
from sessionlens_policy.state import Floats
from sessionlens_topics.part import read_topics
from sessionlens_trainer.policy import baselines, collaborative, gate
from sessionlens_trainer.policy.decisions import Decisions, Viewer, decisions
from sessionlens_trainer.policy.sessions import observe_for_policies
from sessionlens_trainer.policy.settings import Settings

LEAST_DECISIONS = 50


class Trial(NamedTuple):
    log: Decisions
    states: Floats
    policies: dict[Key, Policy]


def prepare(bundle: Bundle, records: Sequence[Transcript], quiet: bool) -> Trial | str:
    """The therapists' decisions as the bundle's policies would meet them, or why there are none."""
    part = bundle.parts["policy"]
    card, spaces = read_card(part), read_spaces(part)
    if problem := stale(card, bundle):
        return problem
    sessions = observe_for_policies(bundle, records, quiet)
    log = decisions(sessions)
    if len(log) < LEAST_DECISIONS or len(np.unique(log.session)) < 2:
        return (
            f"scoring policies needs {LEAST_DECISIONS} therapist replies with a topic, in"
            f" two sessions or more; this corpus has {len(log)}, in {len(np.unique(log.session))}"
        )

    # Everyone starts as a newcomer, and is known from their earlier sessions here.
    none_used = np.zeros(0, np.intp)
    tallies = collaborative.tally(log, sessions, card.topics, np.arange(len(sessions)), 0)
    tastes = collaborative.read_tastes(part, card.topics)
    profiles, _ = collaborative.histories(tallies, sessions, tastes, none_used)
    viewer = Viewer(sessions, card.level, card.topics, spaces.vector_axes.shape[1], profiles)
    policies = {key: read_policy(part, key, spaces) for key in card.trained}
    return Trial(log, viewer.states(log.session, log.turn), policies)


def evaluate(
    bundle: Bundle, records: Sequence[Transcript], figures: Path | None, quiet: bool
) -> dict[str, Any]:
    """A verdict on every policy and baseline, or a note on why there can be none."""
    trial, part = prepare(bundle, records, quiet), bundle.parts["policy"]
    if isinstance(trial, str):
        return {"note": trial}
    (log, states, policies), card = trial, read_card(part)
    everything = np.ones(len(log), np.bool_)
    mix = Settings.read(part).mix
    verdicts = gate.judge(policies, baselines.read(part), log, states, everything, mix)
    if figures:
        from sessionlens_trainer.policy.figures import draw

        draw(policies, log, states, [t.name for t in read_topics(bundle.parts["topics"])], figures)
    served = {str(key) for key in card.served}
    return {
        "level": card.level,
        "sessions": len(records),
        "decisions": len(log),
        "verdicts": [
            asdict(v) | {"served": v.label in served, "passes": v.passes} for v in verdicts
        ],
    }
