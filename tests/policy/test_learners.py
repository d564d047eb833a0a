"""The arrays that are served act as d3rlpy's own models do."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from sessionlens_policy.part import POOLED, Key, read_policy, write_policy
from sessionlens_trainer.policy.clinic import TOPICS
from sessionlens_trainer.policy.decisions import Viewer, decisions
from sessionlens_trainer.policy.learner import Learner
from sessionlens_trainer.policy.settings import ALGORITHMS, PRESETS
from sessionlens_trainer.policy.spaces import spaces
from sessionlens_trainer.policy.transitions import transitions
from tests.policy.support import BRIEF, small_clinic


@pytest.fixture(scope="module")
def world():
    clinic = small_clinic()
    sessions = clinic.log(1)
    viewer = Viewer(sessions, "backbone", TOPICS, 0, np.zeros((len(sessions), 0)))
    return clinic, transitions(decisions(sessions), viewer, BRIEF)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_stored_policy_matches_d3rlpy(world, algorithm, preset, tmp_path, monkeypatch):
    clinic, data = world
    settings = replace(PRESETS[preset], batch_size=16)
    shared = spaces(clinic.embeddings, [], settings)
    learner = Learner(algorithm, shared.embeddings, data, np.arange(len(data.action)), settings)
    learner.fit(data.rewards("bond", settings), 10)
    key = Key(algorithm, "bond", POOLED)
    write_policy(tmp_path, key, learner.networks())
    policy = read_policy(tmp_path, key, shared)
    # Half precision is all that storing may change, and d3rlpy goes on from the same weights.
    for name, layers in learner.networks().items():
        for (weights, bias), stored in zip(layers, policy.networks[name], strict=True):
            np.testing.assert_allclose(np.vstack(stored), np.vstack([weights, bias]), atol=1e-3)
    learner.load(policy.networks)
    monkeypatch.setattr(torch, "randn", lambda *_, **__: torch.from_numpy(shared.latents))

    for state in data.states[:20]:
        expected = learner.algo.predict(state[None])[0]
        if algorithm == "cql":
            assert policy.scores(state).argmax() == expected
        else:
            np.testing.assert_allclose(policy.action(state), expected, atol=1e-4)
            nearest = np.linalg.norm(shared.embeddings - expected, axis=1).argmin()
            assert policy.scores(state).argmax() == nearest
