"""Ranks the topics with one of a part's policies."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sessionlens_common.analyser import Setting
from sessionlens_policy.networks import Policy
from sessionlens_policy.part import Key, read_card, read_policy, read_spaces
from sessionlens_policy.profiles import Profiles
from sessionlens_policy.state import Reading, state


class Ranker:
    def __init__(self, part: Path) -> None:
        self.card = read_card(part)
        self.spaces = read_spaces(part)
        self._part = part
        self._profiles = Profiles.read(part, self.card.topics)
        self._loaded: dict[Key, Policy] = {}

    def rank(self, key: Key, frame: Sequence[Reading], setting: Setting) -> list[int]:
        """Every topic id, best first."""
        if key not in self._loaded:  # two threads may both load it, to the same effect
            self._loaded[key] = read_policy(self._part, key, self.spaces)
        vector_size = self.spaces.vector_axes.shape[1]
        profile = self._profiles.of(setting)
        seen = state(frame, self.card.level, self.card.topics, vector_size, profile)
        ranked: list[int] = np.argsort(-self._loaded[key].scores(seen), kind="stable").tolist()
        return ranked
