"""Trains a policy for each algorithm, reward and condition, and gates them."""

import hashlib
import json
import math
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from sessionlens_common.bundle import SCORES, fingerprint
from sessionlens_common.errors import UserError
from sessionlens_policy import part as files
from sessionlens_policy.networks import Algorithm
from sessionlens_policy.part import FALLBACK, POOLED, Card, Key, Spaces
from sessionlens_policy.profiles import Profiles
from sessionlens_trainer.policy import baselines, collaborative, gate
from sessionlens_trainer.policy.decisions import Decisions, Ints, Mask, Viewer, decisions
from sessionlens_trainer.policy.learner import Learner
from sessionlens_trainer.policy.sessions import LEAST_TURNS, Session
from sessionlens_trainer.policy.settings import Settings
from sessionlens_trainer.policy.transitions import Transitions, transitions

LEAST_DECISIONS, LEAST_CLIENTS = 300, 4
_CONDITION_DECISIONS = 60
RUN = ".run"  # tells an unfinished part's data and settings


def require_enough(log: Decisions) -> None:
    clients = len(np.unique(log.client))
    if len(log) < LEAST_DECISIONS or clients < LEAST_CLIENTS:
        raise UserError(
            f"training policies needs {LEAST_DECISIONS} therapist replies with a topic, from"
            f" {LEAST_CLIENTS} clients, in sessions of {LEAST_TURNS} turns or more (about 20 short"
            f" sessions); this corpus has {len(log)}, from {clients}"
        )


def train(
    sessions: Sequence[Session],
    spaces: Spaces,
    settings: Settings,
    inputs: dict[str, dict[str, str]],
    out: Path,
    start: Path | None = None,
) -> Card:
    """Write a policy part. Policies go on from those in the part `start`, if one is given."""
    topics = len(spaces.embeddings)
    log = decisions(sessions)
    require_enough(log)
    held = hold_out(log, settings)
    conditions = [POOLED, *_conditions(log, held)]
    out.mkdir(parents=True, exist_ok=True)

    earlier = Profiles.read(start, topics) if start else Profiles(topics, "", {})
    used = np.unique(log.session[~held])
    tallies = collaborative.tally(log, sessions, topics, used, settings.feedback_weight)
    tastes = collaborative.tastes(tallies, sessions, used)
    began, profiles = collaborative.histories(tallies, sessions, tastes, used, earlier.salt)
    viewer = Viewer(sessions, settings.level, topics, spaces.vector_axes.shape[1], began)
    data = transitions(log, viewer, settings)
    _keep_only_same_run(out, data, spaces, settings, start)
    if settings.level == "personal":
        Profiles(topics, profiles.salt, earlier.rows | profiles.rows).write(out)
        collaborative.write_tastes(out, tastes)

    trained: list[Key] = []
    console = Console(stderr=True)
    families = list(product(settings.algorithms, settings.rewards))
    for algorithm, reward in track(
        families, "Training policies", console=console, disable=not console.is_terminal
    ):
        family = [Key(algorithm, reward, condition) for condition in conditions]
        if not all(files.policy_file(out, key).exists() for key in family):
            _train_family(algorithm, family, data, ~held, spaces, settings, out, start)
        trained += family

    states = data.states[: len(log)]
    simple = {name: baselines.fit(log, states, topics, ~held, name) for name in conditions}
    policies = {key: files.read_policy(out, key, spaces) for key in trained}
    verdicts = gate.judge(policies, simple, log, states, held, settings.mix)
    served = gate.admit(verdicts, trained)
    if FALLBACK in served:
        files.write_policy(out, FALLBACK, baselines.as_networks(simple[POOLED]))
    _write_scores(out, log, held, verdicts, served)
    card = Card(level=settings.level, topics=topics, trained=trained, served=served, inputs=inputs)
    if start:
        _carry_over(start, out, card, conditions)
        simple = baselines.read(start) | simple
    files.write_card(out, card)
    files.write_spaces(out, spaces)
    baselines.write(out, simple)
    settings.write(out)
    return card


def hold_out(log: Decisions, settings: Settings) -> Mask:
    """Whole clients, from every condition that has two or more."""
    random = np.random.default_rng(settings.seed)
    clients, first = np.unique(log.client, return_index=True)
    held: list[int] = []
    for condition in np.unique(log.condition[first]):
        among = random.permutation(clients[log.condition[first] == condition])
        held += among[: min(max(round(settings.held_out * len(among)), 1), len(among) - 1)].tolist()
    return np.isin(log.client, held or clients[:1])


def _conditions(log: Decisions, held: Mask) -> list[str]:
    """Those with enough decisions to fine-tune on, and some more to be judged on."""
    return [
        condition
        for condition in np.unique(log.condition).tolist()
        if condition != POOLED
        and (log.of(condition) & ~held).sum() >= _CONDITION_DECISIONS
        and (log.of(condition) & held).any()
    ]


def _train_family(
    algorithm: Algorithm,
    family: Sequence[Key],
    data: Transitions,
    training: Mask,
    spaces: Spaces,
    settings: Settings,
    out: Path,
    start: Path | None,
) -> None:
    """Pretrain the pooled policy, which comes first, and fine-tune a copy for each condition."""
    rewards = data.rewards(family[0].reward, settings)
    pretrained = None
    for key in family:
        rows = data.among(training & data.log.of(key.condition))
        learner = Learner(algorithm, spaces.embeddings, data, rows, settings)
        if pretrained:
            learner.continue_from(pretrained)
        pretrained = pretrained or learner
        updates = _updates(key, rows, settings)
        if start and files.policy_file(start, key).exists():
            networks = files.read_policy(start, key, spaces).networks
            learner.load(networks)
            if algorithm != "cql":
                # A bundle holds only what acts. The rest is learned again before it may steer.
                learner.fit(rewards, updates // 2)
                learner.load(networks)
        learner.fit(rewards, updates)
        files.write_policy(out, key, learner.networks())


def _carry_over(start: Path, out: Path, card: Card, conditions: Sequence[str]) -> None:
    """A condition that the new sessions say too little about keeps the policies it had."""
    before = files.read_card(start)
    for key in before.trained:
        if key.condition not in conditions:
            shutil.copyfile(files.policy_file(start, key), files.policy_file(out, key))
            card.trained.append(key)
            if key in before.served:
                card.served.append(key)


def _updates(key: Key, rows: Ints, settings: Settings) -> int:
    if settings.epochs:
        return math.ceil(settings.epochs * len(rows) / settings.batch_size)
    return settings.updates if key.condition == POOLED else settings.updates // 4


def _keep_only_same_run(
    out: Path, data: Transitions, spaces: Spaces, settings: Settings, start: Path | None
) -> None:
    """What an interrupted run left is kept only if it came from the same data and settings."""
    digest = hashlib.sha256(repr((settings, start and fingerprint(start))).encode())
    log = data.log
    for array in (data.states, data.action, data.verdict, log.alliance, log.client, log.condition):
        digest.update(array.tobytes())
    digest.update(spaces.embeddings.tobytes())
    mark = out / RUN
    if not mark.exists() or mark.read_text() != digest.hexdigest():
        shutil.rmtree(out / files.POLICIES, ignore_errors=True)
        for left in out.glob("*.np[yz]"):
            left.unlink()
        mark.write_text(digest.hexdigest())


def _write_scores(
    out: Path, log: Decisions, held: Mask, verdicts: Sequence[gate.Verdict], served: Sequence[Key]
) -> None:
    by_name = {verdict.label: verdict for verdict in verdicts}
    scores = {
        "sessions": len(np.unique(log.session)),
        "decisions": len(log),
        "held_out_decisions": int(held.sum()),
        "served": {str(key): asdict(by_name[str(key)]) for key in served},
    }
    (out / SCORES).write_text(json.dumps(scores), encoding="utf-8")
