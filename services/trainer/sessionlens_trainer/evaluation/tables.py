"""The shape that every measure comes in, and the intervals that go with it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

Row = dict[str, Any]  # a count, a figure, an interval as a pair, or None where undefined
Table = dict[str, Row]

RESAMPLES = 1000


def figure(value: float) -> float | None:
    return round(float(value), 3) if np.isfinite(value) else None


def proportion(hits: int, total: int) -> Row:
    """With Wilson's interval."""
    if not total:
        return {"n": 0, "share": None, "95% interval": None}
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return {"n": total, "share": figure(hits / total), "95% interval": (figure(low), figure(high))}


def bootstrap(
    statistic: Callable[..., float], *samples: NDArray[Any]
) -> tuple[float | None, float | None] | None:
    """A 95% interval, resampling each sample's rows on its own."""
    if min(map(len, samples)) < 2:
        return None
    rng = np.random.default_rng(0)
    values = [statistic(*(rng.choice(s, len(s)) for s in samples)) for _ in range(RESAMPLES)]
    low, high = np.nanquantile(values, [0.025, 0.975])
    return figure(low), figure(high)
