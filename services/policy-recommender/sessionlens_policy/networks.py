"""d3rlpy's trained networks as plain arrays. Each scores every topic for a state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sessionlens_policy.state import Floats

Algorithm = Literal["ddpg", "td3", "bcq", "cql"]
Method = Algorithm | Literal["cloning"]  # of the therapists' own choices
Layers = list[tuple[Floats, Floats]]  # weights (inputs x outputs) and bias; ReLU in between

BCQ_FLEXIBILITY = 0.05


def forward(layers: Layers, values: Floats) -> Floats:
    for weights, bias in layers[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    weights, bias = layers[-1]
    return values @ weights + bias


@dataclass(frozen=True)
class Policy:
    algorithm: Method
    networks: Mapping[str, Layers]
    embeddings: Floats  # a row for each topic: the continuous learners' actions
    latents: Floats  # BCQ draws these afresh on every call; fixed, they make it repeatable

    def scores(self, state: Floats) -> Floats:
        """Higher is better. A continuous action is decoded by its distance to each topic."""
        if self.algorithm in ("cql", "cloning"):
            return forward(self.networks["critic"], state)
        distances: Floats = np.square(self.embeddings - self.action(state)).sum(axis=1)
        return -distances

    def action(self, state: Floats) -> Floats:
        if self.algorithm != "bcq":
            return np.tanh(forward(self.networks["actor"], state))
        states = np.broadcast_to(state, (len(self.latents), len(state)))

        def run(network: str, values: Floats) -> Floats:
            return forward(self.networks[network], np.concatenate([states, values], axis=1))

        imitated = run("decoder", self.latents)
        nudges = np.float32(BCQ_FLEXIBILITY) * np.tanh(run("actor", imitated))
        actions = np.clip(imitated + nudges, -1, 1)
        best: Floats = actions[run("critic", actions).argmax()]
        return best
