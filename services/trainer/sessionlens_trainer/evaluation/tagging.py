"""The tagging paper's measures, over the eight subscales and No Code."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.codes import INTERVENTIONS, NO_CODE, SUBSCALES, subscales
from sessionlens_trainer.evaluation.predict import Analysed, by_field
from sessionlens_trainer.evaluation.tables import Row, Table, bootstrap, figure

CLASSES = (*SUBSCALES, NO_CODE)

Marks = NDArray[np.bool_]  # a row for each therapist turn, a column for each class


class Coded(NamedTuple):
    gold: Marks
    predicted: Marks


def marks(turns: Iterable[Collection[str]]) -> Marks:
    rows = [[name in found for name in CLASSES] for found in map(subscales, turns)]
    return np.array(rows, bool).reshape(-1, len(CLASSES))


def coded(analysed: Sequence[Analysed]) -> list[Coded]:
    """One for each record that is labelled for interventions."""
    found = []
    for one in analysed:
        turns = [(known, turn) for known, turn in one.pairs() if known.keys() >= set(INTERVENTIONS)]
        if turns:
            gold = marks([code for code in known if known[code]] for known, _ in turns)
            found.append(Coded(gold, marks(turn.codes for _, turn in turns)))
    return found


def pooled(records: Sequence[Coded]) -> Coded:
    return Coded(np.vstack([r.gold for r in records]), np.vstack([r.predicted for r in records]))


def counts(turns: Coded) -> NDArray[np.int64]:
    """For each class: the turns that it was rightly given to, given to, and belongs to."""
    gold, predicted = turns
    return np.array([(gold & predicted).sum(0), predicted.sum(0), gold.sum(0)])


def shares(gold: Marks, other: Marks) -> NDArray[np.float64]:
    """Of the turns labelled with a row's class, the share that have a column's in `other`."""
    return np.asarray(gold.T.astype(float) @ other / np.maximum(gold.sum(0), 1)[:, None])


def f1(tally: NDArray[Any]) -> NDArray[np.float64]:
    """NaN for a class that neither side used."""
    with np.errstate(invalid="ignore"):
        return np.asarray(2 * tally[0] / (tally[1] + tally[2]))


def macro_f1(tally: NDArray[Any]) -> float:
    scores = f1(tally)
    return float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan


def measures(turns: Coded) -> Row:
    """The paper's table 3."""
    tally = counts(turns)
    return {
        "turns": len(turns.gold),
        "exact accuracy": figure((turns.gold == turns.predicted).all(1).mean()),
        "macro-F1": figure(macro_f1(tally)),
        "micro-F1": figure(float(f1(tally.sum(1)))),
        "macro-F1 without No Code": figure(macro_f1(tally[:, :-1])),
        "micro-F1 without No Code": figure(float(f1(tally[:, :-1].sum(1)))),
    }


def class_f1(turns: Coded) -> Row:
    """The paper's table 4."""
    return dict(zip(CLASSES, map(figure, f1(counts(turns))), strict=True))


def overall(analysed: Sequence[Analysed]) -> Row:
    records = coded(analysed)
    if not records:
        return {}
    tallies = np.array([counts(record) for record in records])
    interval = bootstrap(lambda drawn: macro_f1(drawn.sum(0)), tallies)
    return measures(pooled(records)) | {"macro-F1, 95% interval": interval}


def sources(analysed: Sequence[Analysed]) -> dict[str, Sequence[Analysed]]:
    """Each file that is labelled for interventions and, if there are several, all together."""
    files = {name: own for name, own in by_field(analysed, "file").items() if coded(own)}
    return {**files, "all": analysed} if len(files) > 1 else {**files}


def summary(analysed: Sequence[Analysed]) -> Table:
    return {name: overall(own) for name, own in sources(analysed).items()}


def classes(analysed: Sequence[Analysed]) -> Table:
    files = {name: pooled(coded(own)) for name, own in sources(analysed).items()}
    table: Table = {name: {} for name in CLASSES if files}
    for source, turns in files.items():
        for (name, score), support in zip(class_f1(turns).items(), turns.gold.sum(0), strict=True):
            table[name] |= {f"{source} F1": score, f"{source} n": int(support)}
    return table
