"""d3rlpy's learners: how each is set up, updated, and turned into arrays and back."""

import contextlib
import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel

from sessionlens_policy.networks import BCQ_FLEXIBILITY, Algorithm, Layers
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Ints
from sessionlens_trainer.policy.settings import Settings
from sessionlens_trainer.policy.transitions import Transitions

with contextlib.redirect_stderr(io.StringIO()):  # gym prints its obituary when imported
    import d3rlpy

_TARGET_INTERVAL = 100
_SNAPSHOTS = 10
_LEAST_ALPHA = 0.01


class Learner:
    """One algorithm, on some rows of the transitions."""

    def __init__(
        self,
        algorithm: Algorithm,
        embeddings: Floats,
        data: Transitions,
        rows: Ints,
        settings: Settings,
    ) -> None:
        torch.set_num_threads(1)  # these networks are too small to share: threads only spin
        torch.manual_seed(settings.seed)
        self._random = np.random.default_rng(settings.seed)
        self._algorithm, self._data, self._rows, self._settings = algorithm, data, rows, settings
        discrete = algorithm == "cql"
        numbered = np.arange(len(embeddings), dtype=np.float32)[:, None]
        self._actions = numbered if discrete else embeddings
        self.algo = _config(algorithm, settings, len(rows), len(data.log)).create(device="cpu:0")
        self.algo.create_impl(data.states.shape[1:], embeddings.shape[0 if discrete else 1])

    def fit(self, rewards: Floats, updates: int) -> None:
        if not self._settings.averaged:
            self._update(rewards, updates)
            return
        # Rewards are mostly noise, and the weights wander with it: their late mean is steadier.
        self._update(rewards, updates // 2)
        averages = {name: AveragedModel(modules[0]) for name, modules in self._acting().items()}
        for _ in range(_SNAPSHOTS):
            self._update(rewards, math.ceil(updates / 2 / _SNAPSHOTS))
            for name, modules in self._acting().items():
                averages[name].update_parameters(modules[0])
        self.load({name: _arrays(average) for name, average in averages.items()})

    def _update(self, rewards: Floats, updates: int) -> None:
        """Batches are cut from arrays: d3rlpy's `fit` builds each row as an object, and logs."""
        data, settings = self._data, self._settings
        sequel, lasts = data.log.later(settings.lookahead)
        intervals = np.full((settings.batch_size, 1), settings.lookahead, np.float32)
        for _ in range(updates):
            batch = self._random.choice(self._rows, settings.batch_size)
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

    def continue_from(self, other: Learner) -> None:
        for name, module in self.algo.impl.modules.get_torch_modules().items():
            module.load_state_dict(getattr(other.algo.impl.modules, name).state_dict())

    def networks(self) -> dict[str, Layers]:
        """The networks that are needed to act."""
        return {name: _arrays(modules[0]) for name, modules in self._acting().items()}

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


def _arrays(module: nn.Module) -> Layers:
    return [
        (layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy().copy())
        for layer in _layers(module)
    ]


def _config(algorithm: Algorithm, settings: Settings, rows: int, decisions: int) -> Any:
    encoder = d3rlpy.models.VectorEncoderFactory(hidden_units=list(settings.hidden))
    optimiser = d3rlpy.optimizers.AdamFactory(weight_decay=settings.simplicity / rows)
    options: dict[str, object] = {"batch_size": settings.batch_size, "gamma": settings.discount}
    networks = {"cql": [""], "bcq": ["actor_", "critic_", "imitator_"]}
    for network in networks.get(algorithm, ["actor_", "critic_"]):
        options[f"{network}encoder_factory"] = encoder
        options[f"{network}optim_factory"] = optimiser
        if settings.learning_rate is not None:
            options[f"{network}learning_rate"] = settings.learning_rate
    if algorithm == "cql":
        # A small corpus's rewards are noise, and a policy that follows them suggests at random.
        alpha = min(max((settings.caution / decisions) ** 2, _LEAST_ALPHA), 1)
        return d3rlpy.algos.DiscreteCQLConfig(
            alpha=alpha,
            target_update_interval=_TARGET_INTERVAL,
            **options,
        )
    if algorithm == "bcq":
        return d3rlpy.algos.BCQConfig(
            n_action_samples=settings.bcq_samples, action_flexibility=BCQ_FLEXIBILITY, **options
        )
    config = d3rlpy.algos.DDPGConfig if algorithm == "ddpg" else d3rlpy.algos.TD3Config
    return config(**options)
