"""Collaborative filtering: which topics each client and each therapist gains from.

People are the users, topics the items and returns the ratings. A person's row of mean returns is
projected on the leading singular vectors of everybody's rows (PureSVD), so that what worked for
similar people fills in what was seldom tried with this one.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sessionlens_policy.profiles import Profiles, people, pseudonym
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Decisions, Mask
from sessionlens_trainer.policy.sessions import Session

_FILE = "tastes.npy"
_RANK = 4
_PRIOR = 10  # a topic tried this often counts half


def tastes(log: Decisions, sessions: Sequence[Session], topics: int, rows: Mask) -> Floats:
    """For each role, the matrix that turns a person's mean returns into their profile."""
    tallies = _tallies(log, len(sessions), topics)
    used = np.unique(log.session[rows])
    matrices = np.zeros((2, topics, topics), np.float32)
    for role in range(2):
        totals: dict[str, Floats] = defaultdict(lambda: np.zeros((2, topics), np.float32))
        for at in used:
            if name := people(sessions[at].setting)[role][1]:
                totals[name] += tallies[at]
        table = np.array([_means(total) for total in totals.values()])
        if len(table) > 1 and table.any():
            factors = np.linalg.svd(table, full_matrices=False).Vh[:_RANK]
            # Scaled to sit beside the state's other entries, which run from 0 to 1.
            matrices[role] = factors.T @ factors / (3 * table.std())
    return matrices


def histories(
    log: Decisions, sessions: Sequence[Session], matrices: Floats, salt: str | None = None
) -> tuple[Floats, Profiles]:
    """The profile that each session began with, and everyone's after their last.

    A session's profile comes from earlier sessions alone: its own rewards would give away the
    very outcomes that the policy is to learn, and the gate to judge.
    """
    topics = matrices.shape[-1]
    salt = salt or hashlib.sha256(log.alliance.tobytes()).hexdigest()
    totals: dict[str, Floats] = defaultdict(lambda: np.zeros((2, topics), np.float32))
    known = Profiles(topics, salt, {})
    began = []
    for session, tally in zip(sessions, _tallies(log, len(sessions), topics), strict=True):
        began.append(known.of(session.setting))
        for matrix, (role, name) in zip(matrices, people(session.setting), strict=True):
            if name:
                person = pseudonym(salt, role, name)
                totals[person] += tally
                known.rows[person] = _means(totals[person]) @ matrix
    return np.array(began), known


def _tallies(log: Decisions, sessions: int, topics: int) -> Floats:
    """For each session and topic: the summed return above the session's mean, and the count."""
    returns = log.returns(log.alliance.mean(axis=1))
    lengths = np.maximum(np.bincount(log.session), 1)
    gains = returns - (np.bincount(log.session, returns) / lengths)[log.session]
    tallies = np.zeros((sessions, 2, topics), np.float32)
    np.add.at(tallies, (log.session, 0, log.action), gains)
    np.add.at(tallies, (log.session, 1, log.action), 1)
    return tallies


def _means(tally: Floats) -> Floats:
    means: Floats = tally[0] / (tally[1] + _PRIOR)
    return means


def write_tastes(part: Path, matrices: Floats) -> None:
    np.save(part / _FILE, matrices)


def read_tastes(part: Path, topics: int) -> Floats:
    """Zero for a part that is not personalised."""
    file = part / _FILE
    return np.load(file) if file.exists() else np.zeros((2, topics, topics), np.float32)
