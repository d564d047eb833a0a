"""The paper's pictures of each policy: its average trajectory and its transition matrix."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from sessionlens_policy.networks import Policy
from sessionlens_policy.part import Key
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Decisions, Ints
from sessionlens_trainer.policy.gate import answers

_FRAME = 10
_PANEL_INCHES = 2.9
_NAMES_A_LINE = 6


def frames(session: Ints, chosen: Ints) -> Ints:
    """Each session's suggestions cut into whole frames, a row a frame."""
    each = np.split(chosen, np.flatnonzero(np.diff(session)) + 1)
    return np.concatenate([own[: len(own) // _FRAME * _FRAME].reshape(-1, _FRAME) for own in each])


def mean_path(framed: Ints, points: Floats) -> list[tuple[float, float, int]]:
    """Each step's mean place, standardised, and its commonest topic."""
    if not len(framed):
        return []
    path = points[framed].mean(axis=0, dtype=np.float64)
    path = (path - path.mean(axis=0)) / np.maximum(path.std(axis=0), 1e-6)
    steps = zip(path.round(3).tolist(), framed.T, strict=True)
    return [(x, y, int(np.bincount(step).argmax())) for (x, y), step in steps]


def transition_matrix(session: Ints, chosen: Ints, topics: int) -> Floats:
    """Row i: what is suggested next after topic i. It is NaN if i is never followed by anything."""
    counts = np.zeros((topics, topics), np.float32)
    np.add.at(counts, (chosen[:-1], chosen[1:]), session[:-1] == session[1:])
    totals = counts.sum(axis=1, keepdims=True)
    matrix = np.full_like(counts, np.nan)
    np.divide(counts, totals, out=matrix, where=totals > 0)
    return matrix


def draw(
    policies: Mapping[Key, Policy], log: Decisions, states: Floats, names: Sequence[str], out: Path
) -> None:
    """Two files for each algorithm, with a row for each reward and a column for each condition."""
    out.mkdir(parents=True, exist_ok=True)
    points = PCA(2).fit_transform(next(iter(policies.values())).embeddings)
    rewards = list(dict.fromkeys(key.reward for key in policies))
    conditions = [c for c in dict.fromkeys(key.condition for key in policies) if log.of(c).any()]
    for algorithm in dict.fromkeys(key.algorithm for key in policies):
        shape = len(rewards), len(conditions)
        paths = _sheet(
            f"{algorithm.upper()}: mean path over {_FRAME} suggestions, in standardised PCA of the"
            " topic embeddings.\nA step is marked with its commonest topic; the large dot ends it.",
            shape,
            names,
        )
        matrices = _sheet(
            f"{algorithm.upper()}: from one suggestion (row) to the next (column).\nRows sum to 1,"
            " darker is likelier; a grey row is a topic never suggested.",
            shape,
            names,
        )
        for at, (row, column) in enumerate(np.ndindex(shape)):
            key = Key(algorithm, rewards[row], conditions[column])
            own = log.of(key.condition)
            chosen = answers(policies[key], states[own])
            _trajectory(paths.axes[at], frames(log.session[own], chosen), points)
            _matrix(matrices.axes[at], transition_matrix(log.session[own], chosen, len(names)))
            for figure in (paths, matrices):
                figure.axes[at].set_title(f"{key.reward}, {key.condition}", fontsize=10)
        paths.savefig(out / f"trajectories-{algorithm}.png", dpi=90)
        matrices.savefig(out / f"transitions-{algorithm}.png", dpi=90)


def _sheet(title: str, shape: tuple[int, int], names: Sequence[str]) -> Figure:
    size = max(_PANEL_INCHES * shape[1], 11), _PANEL_INCHES * shape[0] + 1.2
    figure = Figure(size, layout="constrained")
    figure.subplots(*shape)
    figure.suptitle(title)
    listed = [f"{at} {name}" for at, name in enumerate(names)]
    lines = (listed[at : at + _NAMES_A_LINE] for at in range(0, len(listed), _NAMES_A_LINE))
    figure.supxlabel("\n".join("    ".join(line) for line in lines), fontsize=9, parse_math=False)
    return figure


def _trajectory(axes: Axes, framed: Ints, points: Floats) -> None:
    axes.set(xlim=(-3.2, 3.2), ylim=(-3.2, 3.2), xticks=[], yticks=[], aspect="equal")
    if not (path := mean_path(framed, points)):
        axes.text(0, 0, "no whole frame", ha="center")
        return
    axes.plot(*np.array(path).T[:2], marker=".", linewidth=1)
    axes.plot(*path[-1][:2], marker="o", markersize=10, color="C0")
    for x, y, topic in path:
        axes.annotate(str(topic), (x, y), xytext=(5, 4), textcoords="offset points", fontsize=8)


def _matrix(axes: Axes, matrix: Floats) -> None:
    axes.set_facecolor("0.85")
    axes.imshow(matrix, vmin=0, vmax=1, cmap="Blues")
    axes.set(xticks=range(len(matrix)), yticks=range(len(matrix)))
    axes.tick_params(labelsize=6, length=0)
