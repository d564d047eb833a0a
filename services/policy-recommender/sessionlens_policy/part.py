"""The files of a bundle's `policy` part."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from sessionlens_common.analyser import Setting
from sessionlens_common.bundle import SCORES, Bundle
from sessionlens_common.codes import SCALES, Scale
from sessionlens_policy.networks import Layers, Method, Policy
from sessionlens_policy.state import Floats, Level

Reward = Scale | Literal["overall"]

POOLED = "pooled"
CARD = "policy.json"
SPACES = "spaces.npz"
POLICIES = "policies"


class Key(NamedTuple):
    algorithm: Method
    reward: Reward
    condition: str

    def __str__(self) -> str:
        return "-".join(self)


FALLBACK = Key("cloning", "overall", POOLED)  # for a session that no learned policy may serve


class Card(BaseModel):
    """What the part holds, and what it was trained on."""

    level: Level
    topics: int
    trained: list[Key]
    served: list[Key]  # those that passed the gate: one for a reward and condition, and FALLBACK
    inputs: dict[str, dict[str, str]]  # part -> checksums

    @property
    def learned(self) -> dict[tuple[Reward, str], Key]:
        """The served policies by reward and condition. The fallback stands in for none of them."""
        return {(key.reward, key.condition): key for key in self.served if key != FALLBACK}

    def choose(self, setting: Setting) -> Key | None:
        """The closest policy that passed the gate. Emphasis is kept longer than condition."""
        # With no emphasis, any scale will do. With one, another scale's policy would mislead.
        rewards: Sequence[Reward] = ("overall", *SCALES)
        if setting.emphasis:
            rewards = (setting.emphasis, "overall")
        learned = self.learned
        for wanted in product(rewards, (condition_key(setting.condition), POOLED)):
            if wanted in learned:
                return learned[wanted]
        return FALLBACK if FALLBACK in self.served else None


@dataclass(frozen=True)
class Spaces:
    """The arrays that all of a part's policies share."""

    embeddings: Floats
    latents: Floats
    vector_mean: Floats
    vector_axes: Floats

    def shorten(self, vector: Floats) -> Floats:
        """A few principal components of a turn vector: a clinic's corpus cannot fit them all."""
        return (vector - self.vector_mean) @ self.vector_axes


def condition_key(condition: str | None) -> str:
    """A free-text condition as it appears in a policy's name."""
    return "_".join(re.findall(r"[a-z0-9]+", (condition or "").lower()))[:40] or POOLED


def inputs(bundle: Bundle) -> dict[str, dict[str, str]]:
    """The checksums of the files that decide what a policy sees. Names and scores do not."""

    def files(name: str, under: str = "") -> dict[str, str]:
        part = bundle.manifest.parts.get(name)
        listed = part.files.items() if part else ()
        return {
            path: digest for path, digest in listed if path.startswith(under) and path != SCORES
        }

    return {
        "topics": files("topics", "model/"),
        "alliance": files("alliance"),
        "encoder": files("encoder"),
    }


def changed_inputs(card: Card, bundle: Bundle) -> list[str]:
    return [name for name, files in inputs(bundle).items() if files != card.inputs.get(name)]


def stale(card: Card, bundle: Bundle) -> str | None:
    """Why these policies cannot be trusted in this bundle, if they cannot."""
    for name in changed_inputs(card, bundle):
        if name != "encoder" or card.level != "backbone":  # the backbone reads no turn vector
            return (
                f"no topic is suggested, as the policies were trained with another {name} model:"
                " run `sessionlens train policy`"
            )
    return None


def read_card(part: Path) -> Card:
    return Card.model_validate_json((part / CARD).read_bytes())


def write_card(part: Path, card: Card) -> None:
    (part / CARD).write_text(card.model_dump_json(), encoding="utf-8")


def write_spaces(part: Path, spaces: Spaces) -> None:
    np.savez(part / SPACES, **asdict(spaces))


def read_spaces(part: Path) -> Spaces:
    with np.load(part / SPACES) as arrays:
        return Spaces(**arrays)


def policy_file(part: Path, key: Key) -> Path:
    return part / POLICIES / f"{key}.npz"


def read_policy(part: Path, key: Key, spaces: Spaces) -> Policy:
    networks: dict[str, Layers] = {}
    with np.load(policy_file(part, key)) as arrays:
        for name in arrays.files:  # in the order written
            layer = arrays[name].astype(np.float32)
            networks.setdefault(name.split(".")[0], []).append((layer[:-1], layer[-1]))
    return Policy(key.algorithm, networks, spaces.embeddings, spaces.latents)


def write_policy(part: Path, key: Key, networks: Mapping[str, Layers]) -> None:
    """The file appears whole or not at all, so that an interrupted run can trust what it finds."""
    arrays = {
        f"{name}.{depth}": np.vstack(layer).astype(np.float16)
        for name, layers in networks.items()
        for depth, layer in enumerate(layers)
    }
    file = policy_file(part, key)
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_name(".unfinished.npz")
    np.savez(unfinished, allow_pickle=False, **arrays)
    unfinished.replace(file)
