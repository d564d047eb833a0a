"""Each code's F1, and how far its probabilities can be taken at face value."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.codes import CODES
from sessionlens_trainer.evaluation.predict import Analysed
from sessionlens_trainer.evaluation.tables import Row, Table, figure
from sessionlens_trainer.evaluation.tagging import f1

BINS = 10
LIKELY = 0.1


def by_code(analysed: Sequence[Analysed]) -> Table:
    rows: dict[str, list[tuple[bool, bool, float]]] = {code: [] for code in CODES}
    for one in analysed:
        for known, turn in one.pairs():
            for code, applies in known.items():
                rows[code].append((applies, code in turn.codes, turn.probabilities[code]))
    rows["all"] = [row for own in rows.values() for row in own]
    # Most probabilities are near zero and right, which hides errors in the ones that people read.
    rows[f"all, probability over {LIKELY}"] = [row for row in rows["all"] if row[2] > LIKELY]
    return {code: _row(*np.array(own).T) for code, own in rows.items() if own}


def calibration_error(truth: NDArray[np.float64], probability: NDArray[np.float64]) -> float:
    """Expected calibration error, over bins of equal width."""
    bins = np.minimum((probability * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, truth - probability)).sum() / len(truth))


def _row(
    truth: NDArray[np.float64], given: NDArray[np.float64], probability: NDArray[np.float64]
) -> Row:
    return {
        "n": int(truth.sum()),
        "F1": figure(float(f1(np.array([truth @ given, given.sum(), truth.sum()])))),
        "calibration error": figure(calibration_error(truth, probability)),
    }
