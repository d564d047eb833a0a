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

from sessionlens_policy.part import condition_key
from sessionlens_policy.profiles import Profiles, people, pseudonym
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Decisions, Ints
from sessionlens_trainer.policy.sessions import Session, ratings

_FILE = "tastes.npy"
_RANK = 4
_PRIOR = 10  # a topic tried this often counts half


def tastes(tallies: Floats, sessions: Sequence[Session], used: Ints) -> Floats:
    """For each role, the matrix that turns a person's mean gains into their profile."""
    topics = tallies.shape[-1]
    matrices = np.zeros((2, topics, topics), np.float32)
    spread = 0.0
    for role in range(2):
        theirs = [np.intersect1d(own, used) for own in _sessions_of(sessions, role).values()]
        table = np.array([_means(tallies[own]) for own in theirs if len(own)])
        if len(table) > 1:
            factors = np.linalg.svd(table, full_matrices=False).Vh[:_RANK]
            matrices[role] = factors.T @ factors
            spread = max(spread, table.std())
    # Brought to the size of the state's other entries. One scale for both roles, so that the role
    # whose people hardly differ is not blown up into noise.
    return matrices / np.float32(2 * spread or 1)


def histories(
    tallies: Floats, sessions: Sequence[Session], matrices: Floats, used: Ints, salt: str = ""
) -> tuple[Floats, Profiles]:
    """The profile for each session, and everyone's after their last.

    A session's own rewards never enter its profile: they would give away the very outcomes to be
    learned and judged. It sees the person's earlier sessions, as it would have when served. One
    that is `used` for training also sees their later used ones, which teaches with less noise,
    unless it is their first, which teaches what to do with a newcomer.
    """
    topics = matrices.shape[-1]
    salt = salt or hashlib.sha256(tallies.tobytes()).hexdigest()
    profiles = np.zeros((len(sessions), 2, topics), np.float32)
    is_used = np.isin(np.arange(len(sessions)), used)
    rows = {}
    for role, matrix in enumerate(matrices):
        for (kind, name), theirs in _sessions_of(sessions, role).items():
            for place, at in enumerate(theirs[1:], 1):
                later = theirs[place + 1 :]
                seen = np.append(theirs[:place], later[is_used[later] & is_used[at]])
                profiles[at, role] = _means(tallies[seen]) @ matrix
            rows[pseudonym(salt, kind, name)] = _means(tallies[theirs]) @ matrix
    return profiles.reshape(len(sessions), -1), Profiles(topics, salt, rows)


def _sessions_of(sessions: Sequence[Session], role: int) -> dict[tuple[str, str], Ints]:
    found = defaultdict(list)
    for at, session in enumerate(sessions):
        kind, name = people(session.setting)[role]
        if name:
            found[kind, name].append(at)
    return {person: np.array(theirs) for person, theirs in found.items()}


def tally(
    log: Decisions, sessions: Sequence[Session], topics: int, used: Ints, feedback_weight: float
) -> Floats:
    """For each session and topic: the summed gain from turning to it, and how often that was.

    A gain is a return beyond its session's mean, or a rating. What the same move usually gains
    with that condition is taken off, which leaves what is particular to the person. Staying on
    the client's subject is no choice of topic, and is not counted.
    """
    returns = log.returns(log.alliance.mean(axis=1))
    lengths = np.maximum(np.bincount(log.session), 1)
    beyond = returns - (np.bincount(log.session, returns) / lengths)[log.session]
    moves = [(log.session, log.turn, log.action, beyond)]
    if feedback_weight:
        session, turn, topic, verdict = np.array(ratings(sessions), np.intp).reshape(-1, 4).T
        moves.append((session, turn, topic, verdict * feedback_weight * beyond.std()))

    conditions = [condition_key(session.setting.condition) for session in sessions]
    condition = np.unique(conditions, return_inverse=True)[1]
    tallies = np.zeros((len(sessions), 2, topics), np.float32)
    for session, turn, topic, gains in moves:
        raised = [sessions[at].turns[index].topic for at, index in zip(session, turn, strict=True)]
        subject = np.array([topics if one is None else one for one in raised], np.intp)
        move = (condition[session] * (topics + 1) + subject) * topics + topic
        known = np.isin(session, used)
        usual = np.bincount(move, gains * known) / (np.bincount(move, known) + _PRIOR)
        np.add.at(tallies[:, 0], (session, topic), (gains - usual[move]) * (topic != subject))
        np.add.at(tallies[:, 1], (session, topic), topic != subject)
    return tallies


def _means(tallies: Floats) -> Floats:
    gains, counts = tallies.sum(axis=0)
    means: Floats = gains / (counts + _PRIOR)
    return means


def write_tastes(part: Path, matrices: Floats) -> None:
    np.save(part / _FILE, matrices)


def read_tastes(part: Path, topics: int) -> Floats:
    """Zero for a part that is not personalised."""
    file = part / _FILE
    return np.load(file) if file.exists() else np.zeros((2, topics, topics), np.float32)
