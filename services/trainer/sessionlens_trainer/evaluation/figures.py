"""The tagging paper's figures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sessionlens_trainer.evaluation.predict import Analysed
from sessionlens_trainer.evaluation.tagging import CLASSES, Coded, Marks, coded, pooled, shares


def draw(analysed: Sequence[Analysed], folder: Path) -> None:
    records = coded(analysed)
    if not records:
        return
    gold, predicted = pooled(records)
    # The session that shows the most approaches, and of those the longest.
    shown = max(records, key=lambda record: (record.gold.any(0).sum(), len(record.gold)))
    figures = {
        "timeline": _timeline(shown),
        "co-occurrence": _shares(gold, gold, "also labelled"),
        "gold-against-predicted": _shares(gold, predicted, "predicted"),
    }
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=120)


def _timeline(session: Coded) -> Figure:
    """Figure 1."""
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    panels: Sequence[Axes] = figure.subplots(2, sharex=True)
    for axes, title, turns in zip(panels, ("Labelled", "Predicted"), session, strict=True):
        for row, column in enumerate(turns.T):
            bars = [(at + 0.5, 1) for at in np.flatnonzero(column).tolist()]
            colour = "0.75" if row == len(CLASSES) - 1 else f"C{row if row < 7 else 9}"
            axes.broken_barh(bars, (row - 0.4, 0.8), color=colour)
        axes.set_yticks(range(len(CLASSES)), CLASSES)
        axes.set(title=title, ylim=(len(CLASSES) - 0.5, -0.5), xlim=(0.5, len(turns) + 0.5))
    panels[-1].set_xlabel("Therapist turn")
    return figure


def _shares(gold: Marks, other: Marks, relation: str) -> Figure:
    """Figure 2."""
    totals, matrix = gold.sum(0), shares(gold, other)
    figure = Figure(figsize=(8, 6.5), layout="constrained")
    axes = figure.subplots()
    axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(matrix):
        if totals[row]:
            colour = "white" if share > 0.55 else "black"
            axes.text(column, row, f"{share:.2f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(CLASSES)), CLASSES, rotation=40, ha="right")
    axes.set_yticks(
        range(len(CLASSES)), [f"{n} ({t})" for n, t in zip(CLASSES, totals, strict=True)]
    )
    axes.set(xlabel=relation.capitalize(), ylabel="Labelled (turns)")
    axes.set_title(f"Share of each class's turns {relation} as another")
    return figure
