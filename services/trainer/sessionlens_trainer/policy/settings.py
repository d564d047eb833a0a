"""How policies are trained, and the named presets."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from pydantic import TypeAdapter

from sessionlens_common.errors import UserError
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
    epochs: int = 20
    most_updates: int | None = 1000  # cuts the epochs short on a large corpus
    batch_size: int = 128
    hidden: tuple[int, ...] = (64, 64)
    learning_rate: float | None = 1e-3  # None leaves each algorithm d3rlpy's own
    lookahead: int = 3  # exchanges of reward in a transition
    discount: float = 0.8
    bcq_samples: int = 4
    conservatism: float = 0.3  # CQL's alpha
    seed: int = 0

    def write(self, part: Path) -> None:
        (part / _FILE).write_bytes(TypeAdapter(Settings).dump_json(self, indent=1))

    @staticmethod
    def read(part: Path) -> "Settings":
        return TypeAdapter(Settings).validate_json((part / _FILE).read_bytes())


PRESETS = {
    "default": Settings(),
    "quick": Settings(algorithms=("cql",), most_updates=200),
    "paper": Settings(
        algorithms=("ddpg", "td3", "bcq"),
        rewards=("task", "bond", "goal"),
        actions="doc2vec",
        held_out=0.05,
        epochs=50,
        most_updates=None,
        batch_size=32,
        # The paper gives none of these, so they are d3rlpy's defaults.
        hidden=(256, 256),
        learning_rate=None,
        lookahead=1,
        discount=0.99,
        bcq_samples=100,
    ),
}


def preset(name: str, **changes: object) -> Settings:
    """A named preset, with those of the changes that are not None."""
    if name not in PRESETS:
        raise UserError(f"there is no policy preset {name!r}: choose from {', '.join(PRESETS)}")
    given = {field: value for field, value in changes.items() if value is not None}
    return replace(PRESETS[name], **given)  # type: ignore[arg-type]
