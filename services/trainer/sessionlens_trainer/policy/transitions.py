"""The transitions that learners are trained on, with therapists' ratings mixed into the reward."""

from dataclasses import dataclass

import numpy as np

from sessionlens_policy.part import Reward
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Decisions, Ints, Mask, Viewer
from sessionlens_trainer.policy.sessions import ratings
from sessionlens_trainer.policy.settings import Settings


@dataclass(frozen=True)
class Transitions:
    """The logged decisions, then one more row for each rated suggestion that was not taken."""

    log: Decisions
    states: Floats
    action: Ints
    verdict: Floats  # 1 for useful, -1 for not, 0 for unrated
    decision: Ints  # the logged decision whose alliance and sequel this row has

    def rewards(self, reward: Reward, settings: Settings) -> Floats:
        """Standardised, so that one setting suits any scale and any corpus."""
        rewards = self.log.rewards(reward, settings.mix)
        returns = self.log.returns(rewards - rewards.mean(), settings.lookahead, settings.discount)
        returns /= returns.std() or 1
        return returns[self.decision] + np.float32(settings.feedback_weight) * self.verdict

    def among(self, decisions: Mask) -> Ints:
        return np.flatnonzero(decisions[self.decision])


def transitions(log: Decisions, viewer: Viewer, settings: Settings) -> Transitions:
    """Nobody knows how an untaken suggestion would have gone, so it borrows what did happen and
    differs from that by its rating alone."""
    verdict = np.zeros(len(log), np.float32)
    untaken = []
    for at, turn, topic, value in ratings(viewer.sessions) if settings.feedback_weight else ():
        first, end = np.searchsorted(log.session, [at, at + 1])
        if first == end:
            continue
        row = min(first + np.searchsorted(log.turn[first:end], turn), end - 1)
        if log.turn[row] == turn and log.action[row] == topic:
            verdict[row] = value
        else:
            untaken.append((at, turn, topic, value, row))
    session, turns, topics, values, rows = np.array(untaken, np.intp).reshape(-1, 5).T
    return Transitions(
        log,
        viewer.states(np.append(log.session, session), np.append(log.turn, turns)),
        np.append(log.action, topics),
        np.append(verdict, values).astype(np.float32),
        np.append(np.arange(len(log)), rows),
    )
