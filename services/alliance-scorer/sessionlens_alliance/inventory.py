"""The alliance score of Lin et al. (2023): a turn's likeness to each statement of an inventory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sessionlens_alliance.spec import Item
from sessionlens_common.codes import SCALES
from sessionlens_common.outputs import Alliance, Scores


def score(
    vector: NDArray[np.float32], statements: NDArray[np.float32], key: Sequence[Item]
) -> Scores:
    """Each scale is its signed sum over its number of statements, so that it runs from -1 to 1."""
    similarities: list[float] = (statements @ unit(vector)).clip(-1, 1).tolist()
    signed = [(item.scale, item.sign * s) for item, s in zip(key, similarities, strict=True)]
    scales = {
        scale: round(float(np.mean([value for own, value in signed if own == scale])), 4)
        for scale in SCALES
    }
    return Scores(alliance=Alliance(**scales), similarities=[round(s, 4) for s in similarities])


def unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """A turn with no known word has no direction, and is like nothing."""
    return vector / (np.linalg.norm(vector) or np.float32(1))
