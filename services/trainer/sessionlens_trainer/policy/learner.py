"""d3rlpy's learners: how each is set up, updated, and turned into arrays and back."""

import contextlib
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from sessionlens_policy.networks import BCQ_FLEXIBILITY, Algorithm, Layers
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Ints
from sessionlens_trainer.policy.settings import Settings
from sessionlens_trainer.policy.transitions import Transitions

with contextlib.redirect_stderr(io.StringIO()):  # gym prints its obituary when imported
    import d3rlpy

_TARGET_INTERVAL = 100


class Learner:
    def __init__(
        self, algorithm: Algorithm, embeddings: Floats, state_size: int, settings: Settings
    ) -> None:
        torch.manual_seed(settings.seed)
        self._random = np.random.default_rng(settings.seed)
        self._algorithm, self._embeddings, self._settings = algorithm, embeddings, settings
        discrete = algorithm == "cql"
        numbered = np.arange(len(embeddings), dtype=np.float32)[:, None]
        self._actions = numbered if discrete else embeddings
        self.algo = _config(algorithm, settings).create(device="cpu:0")
        self.algo.create_impl((state_size,), embeddings.shape[0 if discrete else 1])

    def fit(self, data: Transitions, rewards: Floats, rows: Ints, updates: int) -> None:
        """Batches are cut from arrays: `fit` would build each row as an object, and write logs."""
        settings = self._settings
        sequel, lasts = data.log.later(settings.lookahead)
        intervals = np.full((settings.batch_size, 1), settings.lookahead, np.float32)
        for _ in range(updates):
            batch = self._random.choice(rows, settings.batch_size)
            following = sequel[data.decision[batch]]
            self.algo.update(
                d3rlpy.dataset.TransitionMiniBatch(
                    observations=data.states[batch],
                    actions=self._actions[data.action[batch]],
                    rewards=rewards[batch, None],
                    next_observations=data.states[following],
                    next_actions=self._actions[data.action[following]],
                    terminals=(~lasts[data.decision[batch], None]).astype(np.float32),
                    intervals=intervals,
                    transitions=[],
                )
            )

    def fork(self) -> "Learner":
        """A learner that goes on from here, leaving this one as it is."""
        state_size = self.algo.observation_shape[0]
        fork = Learner(self._algorithm, self._embeddings, state_size, self._settings)
        for name, module in fork.algo.impl.modules.get_torch_modules().items():
            module.load_state_dict(getattr(self.algo.impl.modules, name).state_dict())
        return fork

    def networks(self) -> dict[str, Layers]:
        """The networks that are needed to act."""
        return {
            name: [
                (layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy().copy())
                for layer in _layers(modules[0])
            ]
            for name, modules in self._acting().items()
        }

    def load(self, networks: Mapping[str, Layers]) -> None:
        for name, modules in self._acting().items():
            for module in modules:
                for layer, (weights, bias) in zip(_layers(module), networks[name], strict=True):
                    layer.weight.data.copy_(torch.from_numpy(weights.T))
                    layer.bias.data.copy_(torch.from_numpy(bias))

    def _acting(self) -> dict[str, list[nn.Module]]:
        """Each acting network, followed by its target copy if it has one."""
        modules = self.algo.impl.modules
        critic = {"critic": [modules.q_funcs[0], modules.targ_q_funcs[0]]}
        if self._algorithm == "cql":
            return critic
        actor = {"actor": [modules.policy, modules.targ_policy]}
        if self._algorithm == "bcq":
            return {"decoder": [modules.vae_decoder]} | actor | critic
        return actor


def _layers(module: nn.Module) -> list[nn.Linear]:
    return [layer for layer in module.modules() if isinstance(layer, nn.Linear)]


def _config(algorithm: Algorithm, settings: Settings) -> Any:
    encoder = d3rlpy.models.VectorEncoderFactory(hidden_units=list(settings.hidden))
    options: dict[str, object] = {"batch_size": settings.batch_size, "gamma": settings.discount}
    networks = {"cql": [""], "bcq": ["actor_", "critic_", "imitator_"]}
    for network in networks.get(algorithm, ["actor_", "critic_"]):
        options[f"{network}encoder_factory"] = encoder
        if settings.learning_rate is not None:
            options[f"{network}learning_rate"] = settings.learning_rate
    if algorithm == "cql":
        return d3rlpy.algos.DiscreteCQLConfig(
            alpha=settings.conservatism, target_update_interval=_TARGET_INTERVAL, **options
        )
    if algorithm == "bcq":
        return d3rlpy.algos.BCQConfig(
            n_action_samples=settings.bcq_samples, action_flexibility=BCQ_FLEXIBILITY, **options
        )
    config = d3rlpy.algos.DDPGConfig if algorithm == "ddpg" else d3rlpy.algos.TD3Config
    return config(**options)
