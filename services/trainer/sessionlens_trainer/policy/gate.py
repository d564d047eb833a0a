"""Judges policies and baselines on logged decisions, and decides which may be served."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sessionlens_policy.networks import Policy
from sessionlens_policy.part import FALLBACK, Key, Reward
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy import baselines
from sessionlens_trainer.policy.decisions import Decisions, Ints, Mask
from sessionlens_trainer.policy.estimate import Estimate, Estimator, interval, taken

MOST_SHARE = 0.6
_LEAST_AGREEMENT = 0.5  # with the therapists, as a share of cloning's


@dataclass(frozen=True)
class Verdict:
    name: str  # an algorithm or a baseline
    reward: Reward
    condition: str
    decisions: int
    accuracy: float
    cloning_accuracy: float
    top_share: float  # of its most frequent answer
    value: Estimate
    over_cloning: Estimate

    @property
    def label(self) -> str:
        """A policy's verdict is labelled as its key prints."""
        return f"{self.name}-{self.reward}-{self.condition}"

    @property
    def passes(self) -> bool:
        """It has not collapsed, and is estimated to be no worse than cloning.

        Noise alone would let half of all arbitrary policies through that. So one that strays far
        from what therapists do must also show its gain, with an interval clear of zero.
        """
        gain = self.over_cloning
        shown = gain.low is not None and gain.low > 0
        familiar = self.accuracy >= _LEAST_AGREEMENT * self.cloning_accuracy
        return self.top_share <= MOST_SHARE and gain.mean >= 0 and (shown or familiar)


def answers(policy: Policy, states: Floats) -> Ints:
    return np.array([policy.scores(state).argmax() for state in states], np.intp)


def judge(
    policies: Mapping[Key, Policy],
    simple: Mapping[str, Floats],
    log: Decisions,
    states: Floats,
    rows: Mask,
    mix: Sequence[float],
) -> list[Verdict]:
    """A verdict on each policy and baseline whose condition has decisions among `rows`."""
    estimator = Estimator(log, states, next(iter(simple.values())).shape[-1])
    verdicts = []
    for reward in dict.fromkeys(key.reward for key in policies):
        every_value = estimator.values(log.rewards(reward, mix))
        for condition, matrices in simple.items():
            own = rows & log.of(condition)
            if not own.any():
                continue
            seen, values = states[own], every_value[own]
            given = baselines.answers(matrices, seen) | {
                key.algorithm: answers(policy, seen)
                for key, policy in policies.items()
                if (key.reward, key.condition) == (reward, condition)
            }
            cloned = taken(values, given[baselines.CLONING])
            accuracy = {name: float((given[name] == log.action[own]).mean()) for name in given}
            verdicts += [
                Verdict(
                    name,
                    reward,
                    condition,
                    decisions=len(chosen),
                    accuracy=accuracy[name],
                    cloning_accuracy=accuracy[baselines.CLONING],
                    top_share=float(np.bincount(chosen).max() / len(chosen)),
                    value=interval(log, own, taken(values, chosen)),
                    over_cloning=interval(log, own, taken(values, chosen) - cloned),
                )
                for name, chosen in given.items()
            ]
    return verdicts


def admit(verdicts: Sequence[Verdict], trained: Sequence[Key]) -> list[Key]:
    """For each reward and condition, the best policy that passes; and the fallback, if it does.

    Best is the highest lower bound on the gain over cloning: the highest mean would favour
    whichever policy strays furthest from the data, since its estimate is the noisiest.
    """
    keys = {str(key): key for key in trained}
    best: dict[tuple[Reward, str], Key] = {}
    for verdict in sorted(verdicts, key=_assured_gain):
        key = keys.get(verdict.label)
        if key and verdict.passes:
            best[key.reward, key.condition] = key
    passed = {verdict.label for verdict in verdicts if verdict.passes}
    return sorted(best.values()) + ([FALLBACK] if str(FALLBACK) in passed else [])


def _assured_gain(verdict: Verdict) -> float:
    gain = verdict.over_cloning
    return gain.mean if gain.low is None else gain.low
