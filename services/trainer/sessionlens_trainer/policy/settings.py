"""How policies are trained, and the named presets."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from pydantic import TypeAdapter

from sessionlens_policy.networks import Algorithm
from sessionlens_policy.part import Reward
from sessionlens_policy.state import Level

ActionSpace = Literal["doc2vec", "pca", "umap"]

_FILE = "settings.json"
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
REWARDS: tuple[Reward, ...] = ("task", "bond", "goal", "overall")


@dataclass(frozen=True)
class Settings:
    algorithms: tuple[Algorithm, ...] = ALGORITHMS
    rewards: tuple[Reward, ...] = REWARDS
    level: Level = "backbone"
    actions: ActionSpace = "pca"
    mix: tuple[float, float, float] = (1, 1, 1)  # task, bond and goal in the overall reward
    feedback_weight: float = 1.0  # a rating's worth, in standard deviations of the return
    held_out: float = 0.25
    epochs: int | None = None  # None gives a fixed number of updates, whatever the corpus's size
    updates: int = 1200  # of pretraining; fine-tuning gets a quarter
    batch_size: int = 256
    hidden: tuple[int, ...] = (64, 64)
    learning_rate: float | None = 2e-3  # None leaves each algorithm d3rlpy's own
    lookahead: int = 3  # exchanges of reward in a transition
    discount: float = 0.97
    averaged: bool = True  # the weights, over the second half of training
    bcq_samples: int = 4
    caution: int = 1500  # with this many decisions or fewer, CQL mostly imitates the therapists
    simplicity: float = 5  # weight decay, times the number of decisions being learned from
    seed: int = 0

    def write(self, part: Path) -> None:
        (part / _FILE).write_bytes(TypeAdapter(Settings).dump_json(self, indent=1))

    @staticmethod
    def read(part: Path) -> Settings:
        return TypeAdapter(Settings).validate_json((part / _FILE).read_bytes())


PRESETS = {
    "default": Settings(),
    "quick": Settings(updates=200),
    "paper": Settings(
        algorithms=("ddpg", "td3", "bcq"),
        rewards=("task", "bond", "goal"),
        actions="doc2vec",
        held_out=0.05,
        epochs=50,
        batch_size=32,
        # The paper gives none of these, so they are d3rlpy's defaults.
        hidden=(256, 256),
        learning_rate=None,
        simplicity=0,
        averaged=False,
        lookahead=1,
        discount=0.99,
        bcq_samples=100,
    ),
}
