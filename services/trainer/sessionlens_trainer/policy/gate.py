"""Judges policies and baselines on logged decisions, and decides which may be served."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sessionlens_policy.networks import Policy
from sessionlens_policy.part import Key, Reward
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy import baselines
from sessionlens_trainer.policy.decisions import Decisions, Ints, Mask
from sessionlens_trainer.policy.estimate import Estimate, Estimator, interval, taken

MOST_SHARE = 0.6


@dataclass(frozen=True)
class Verdict:
    name: str  # an algorithm or a baseline
    reward: Reward
    condition: str
    decisions: int
    accuracy: float
    top_share: float  # of its most frequent answer
    value: Estimate
    over_cloning: Estimate

    @property
    def passes(self) -> bool:
        return self.top_share <= MOST_SHARE and self.over_cloning.mean >= 0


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
            verdicts += [
                Verdict(
                    name,
                    reward,
                    condition,
                    decisions=len(chosen),
                    accuracy=float((chosen == log.action[own]).mean()),
                    top_share=float(np.bincount(chosen).max() / len(chosen)),
                    value=interval(log, own, taken(values, chosen)),
                    over_cloning=interval(log, own, taken(values, chosen) - cloned),
                )
                for name, chosen in given.items()
            ]
    return verdicts


def admit(verdicts: Sequence[Verdict], trained: Sequence[Key]) -> list[Key]:
    """For each reward and condition, the best policy that passes.

    Best is the highest lower bound on the gain over cloning: the highest mean would favour
    whichever policy strays furthest from the data, since its estimate is the noisiest.
    """
    keys = {(str(key.algorithm), key.reward, key.condition): key for key in trained}
    best: dict[tuple[Reward, str], Key] = {}
    for verdict in sorted(verdicts, key=_assured_gain):
        key = keys.get((verdict.name, verdict.reward, verdict.condition))
        if key and verdict.passes:
            best[key.reward, key.condition] = key
    return sorted(best.values())


def _assured_gain(verdict: Verdict) -> float:
    gain = verdict.over_cloning
    return gain.mean if gain.low is None else gain.low
