"""Trains the `topics` part: an Embedded Topic Model, and a name for each topic."""

from collections.abc import Sequence
from pathlib import Path

from sessionlens_common.transcript import Transcript
from sessionlens_trainer.corpus import each_once
from sessionlens_trainer.topics.presets import choose
from sessionlens_trainer.topics.settings import PRESETS


def train_part(corpus: Sequence[Transcript], out: Path, preset: str) -> Path:
    from sessionlens_trainer.topics.training import train  # torch takes seconds to import

    train(each_once(corpus), out, choose(PRESETS, preset))
    return out
