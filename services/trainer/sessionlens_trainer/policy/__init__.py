"""Trains the `policy` part: the policies that suggest the next topic."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sessionlens_common.transcript import Transcript
from sessionlens_trainer.policy.settings import PRESETS
from sessionlens_trainer.topics.presets import choose


def train_part(
    corpus: Sequence[Transcript], parts: Mapping[str, Path], out: Path, preset: str
) -> Path:
    """`parts` are the other parts of the bundle that the policies will serve in."""
    from sessionlens_trainer.policy import training  # d3rlpy takes seconds to import

    settings = choose(PRESETS, preset)
    with training.without_policy(parts) as bundle:
        training.train(corpus, bundle, out, settings)
    return out
