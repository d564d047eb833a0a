"""The files in the bundle's alliance part. The trainer writes them."""

from typing import Literal

from pydantic import BaseModel

from sessionlens_common.codes import Scale, Speaker

SPEC = "alliance.json"
STATEMENTS = "statements.npz"  # a matrix of unit vectors for each speaker; never their wording
DOC2VEC = "doc2vec.npz"

Method = Literal["signals", "inventory-doc2vec", "inventory-encoder"]
CodeWeights = dict[Speaker, dict[Scale, dict[str, float]]]


class Item(BaseModel):
    """An inventory statement's place in the key."""

    scale: Scale
    sign: Literal[1, -1]


class AllianceSpec(BaseModel):
    method: Method
    weights: CodeWeights = {}  # signals: what each code's probability adds to each scale
    key: list[Item] = []
    encoder: str | None = None  # the fingerprint of the encoder that embedded the statements
