"""Off-policy estimates of what a suggestion is worth.

The quantity is the discounted alliance of the next three exchanges, if the suggestion is taken
now and the therapist then carries on as usual. It is estimated doubly robustly (Dudik, Langford
and Li, 2011): a regression's prediction, corrected by its error wherever the therapist happened to
do what the policy says, weighted by how unlikely that was.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats
from sklearn.linear_model import Ridge

from sessionlens_policy.state import Floats
from sessionlens_trainer.policy import baselines
from sessionlens_trainer.policy.decisions import Decisions, Ints, Mask

_FOLDS = 3
_LEAST_PROPENSITY = 0.05  # trades a little bias for a bounded weight
_RIDGE = 30.0
_CLIENTS_FOR_INTERVAL = 8


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval, which is None where there is only one session."""

    mean: float
    low: float | None
    high: float | None


class Estimator:
    """Its regressions never predict a client whom they were fitted on (cross-fitting)."""

    def __init__(self, log: Decisions, states: Floats, topics: int) -> None:
        self._log, self._topics = log, topics
        conditions = log.condition[:, None] == np.unique(log.condition)
        self._features = np.hstack([states, conditions], dtype=np.float32)
        groups = log.client if len(np.unique(log.client)) > 1 else log.session
        fold = np.unique(groups, return_inverse=True)[1] % _FOLDS
        self._folds = [fold == at for at in np.unique(fold)]
        self._weights = np.zeros(len(log), np.float32)
        for rows in self._folds:
            cloned = baselines.clone(self._features[~rows], log.action[~rows], topics)
            chances = special.softmax(baselines.scores(cloned, self._features[rows]), axis=1)
            propensity = taken(chances, log.action[rows])
            self._weights[rows] = 1 / np.maximum(propensity, _LEAST_PROPENSITY)

    def values(self, rewards: Floats) -> Floats:
        """For each decision and topic, a noisy value whose mean over decisions is the estimate."""
        log, features = self._log, self._features
        returns = log.returns(rewards)
        values = np.zeros((len(log), self._topics), np.float32)
        for rows in self._folds:
            common = Ridge(_RIDGE).fit(features[~rows], returns[~rows]).predict(features)
            values[rows] = common[rows, None]
            for topic in np.unique(log.action[~rows]):
                tried = ~rows & (log.action == topic)
                # An intercept would escape the penalty; the condition columns stand in for it.
                model = Ridge(_RIDGE, fit_intercept=False)
                model.fit(features[tried], (returns - common)[tried])
                values[rows, topic] += model.predict(features[rows])
        errors = returns - taken(values, log.action)
        values[np.arange(len(log)), log.action] += self._weights * errors
        return values


def taken(table: Floats, actions: Ints) -> Floats:
    return table[np.arange(len(actions)), actions]


def interval(log: Decisions, rows: Mask, values: Floats) -> Estimate:
    """A t interval that treats a client's decisions as one cluster, or with few clients, a
    session's."""
    enough = len(np.unique(log.client[rows])) >= _CLIENTS_FOR_INTERVAL
    cluster = np.unique((log.client if enough else log.session)[rows], return_inverse=True)[1]
    mean = float(values.mean())
    sums = np.bincount(cluster, values - mean)
    if len(sums) < 2:
        return Estimate(mean, None, None)
    error = np.sqrt(np.square(sums).sum() * len(sums) / (len(sums) - 1)) / len(values)
    reach = float(stats.t.ppf(0.975, len(sums) - 1) * error)
    return Estimate(mean, mean - reach, mean + reach)
