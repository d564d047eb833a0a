"""What a policy has to beat. Each baseline is a linear map from the state to topic scores."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from sessionlens_policy.networks import Layers
from sessionlens_policy.state import Floats
from sessionlens_trainer.policy.decisions import Decisions, Ints, Mask

CLONING = "cloning"
NAMES = ("commonest topic", "repeat the last", "Markov chain", CLONING)

_FILE = "baselines.npz"
_OTHER_CONDITIONS = 0.2  # their weight in cloning, which stands for the policies' pretraining
_NEVER = -30.0  # the logit of a topic that no therapist chose


def fit(log: Decisions, states: Floats, topics: int, rows: Mask, condition: str) -> Floats:
    """One matrix a baseline, in the order of NAMES; the last row of each is its bias."""
    own = rows & log.of(condition)
    commonest, repeat, markov = np.zeros((3, states.shape[1] + 1, topics), np.float32)
    chosen = np.eye(topics, dtype=np.float32)[log.action[own]]
    # Half a count of the commonest topic breaks ties, and answers where no topic came before.
    commonest[-1] = repeat[-1] = markov[-1] = chosen.mean(axis=0) / 2
    repeat[:topics] = np.eye(topics)  # a state opens with the latest topic
    markov[:topics] = states[own, :topics].T @ chosen
    weights = np.where(own, 1, _OTHER_CONDITIONS)[rows]
    return np.stack(
        [commonest, repeat, markov, clone(states[rows], log.action[rows], topics, weights)]
    )


def clone(states: Floats, actions: Ints, topics: int, weights: Floats | None = None) -> Floats:
    """The logits of the therapists' own choices, by multinomial regression."""
    matrix = np.zeros((states.shape[1] + 1, topics), np.float32)
    chosen = np.unique(actions)
    matrix[-1] = _NEVER
    matrix[-1, chosen] = 0
    if len(chosen) > 1:
        model = LogisticRegression(max_iter=500).fit(states, actions, sample_weight=weights)
        # With two classes, scikit-learn gives the second one's logit alone.
        matrix[:, chosen[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    return matrix


def as_networks(matrices: Floats) -> dict[str, Layers]:
    """Cloning, out of what `fit` gives, in the form that a policy is served in."""
    cloned = matrices[NAMES.index(CLONING)]
    return {"critic": [(cloned[:-1], cloned[-1])]}


def scores(matrix: Floats, states: Floats) -> Floats:
    result: Floats = states @ matrix[:-1] + matrix[-1]
    return result


def answers(matrices: Iterable[Floats], states: Floats) -> dict[str, Ints]:
    named = zip(NAMES, matrices, strict=True)
    return {name: scores(matrix, states).argmax(axis=1) for name, matrix in named}


def write(part: Path, by_condition: dict[str, Floats]) -> None:
    np.savez_compressed(
        part / _FILE, conditions=list(by_condition), matrices=list(by_condition.values())
    )


def read(part: Path) -> dict[str, Floats]:
    with np.load(part / _FILE) as arrays:
        return dict(zip(arrays["conditions"].tolist(), arrays["matrices"], strict=True))
