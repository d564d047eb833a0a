"""Trains and serves policies in the simulated clinic, and measures what they truly earn."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from sessionlens_common.analyser import Setting
from sessionlens_common.codes import SCALES, Scale
from sessionlens_policy.networks import Algorithm
from sessionlens_policy.ranker import Ranker
from sessionlens_policy.state import Floats, Reading, backbone
from sessionlens_trainer.policy import baselines, grid
from sessionlens_trainer.policy.clinic import CONDITIONS, TOPICS, Choice, Clinic
from sessionlens_trainer.policy.decisions import Viewer, decisions
from sessionlens_trainer.policy.sessions import Session
from sessionlens_trainer.policy.settings import ALGORITHMS, Settings
from sessionlens_trainer.policy.spaces import spaces

_FEW_SESSIONS = 2


@dataclass(frozen=True)
class Trial:
    clients: int = 96
    sessions_each: int = 12
    conditions: tuple[str, ...] = CONDITIONS
    scales: tuple[Scale, ...] = SCALES
    algorithms: tuple[Algorithm, ...] = ALGORITHMS


TRIALS = {
    "default": Trial(),
    "quick": Trial(clients=48, conditions=CONDITIONS[:2], scales=("bond",), algorithms=("cql",)),
}


@dataclass(frozen=True)
class Outcome:
    rewards: dict[str, float]  # the true mean reward of an exchange, by who chooses
    served: list[str]

    def gap_won(self, chooser: str) -> float:
        """0 for the logged behaviour, 1 for the optimum."""
        logged, optimum = self.rewards["logged behaviour"], self.rewards["optimum"]
        return (self.rewards[chooser] - logged) / (optimum - logged)


def run(trial: Trial, seed: int) -> Outcome:
    clinic = Clinic(trial.clients, trial.conditions, seed)
    settings = Settings(algorithms=trial.algorithms, rewards=trial.scales, level="personal")
    # The comparisons change one thing each, and share one learner to save time.
    single = replace(settings, algorithms=("cql",))
    log = clinic.log(trial.sessions_each)
    few = log[: _FEW_SESSIONS * trial.clients]

    with tempfile.TemporaryDirectory() as scratch:

        def trained(
            name: str, sessions: Sequence[Session], chosen: Settings, start: str | None = None
        ) -> Choice:
            out, shared = Path(scratch, name), spaces(clinic.embeddings, sessions, chosen)
            grid.train(sessions, shared, chosen, {}, out, Path(scratch, start) if start else None)
            return _serving(Ranker(out), clinic)

        early = trained("early", few, single)
        more = few + clinic.rated_log(_FEW_SESSIONS, early, trial.scales)
        choosers = {
            "logged behaviour": clinic.habit,
            "optimum": clinic.optimum,
            **_baselines(log, trial),
            "served": trained("served", log, settings),
            "not personalised": trained("plain", log, replace(single, level="backbone")),
            "short log": early,
            "updated without ratings": trained(
                "unrated", more, replace(single, feedback_weight=0), "early"
            ),
            "updated with ratings": trained("rated", more, single, "early"),
        }
        rewards = {name: clinic.worth(choose, trial.scales) for name, choose in choosers.items()}
        return Outcome(rewards, [str(key) for key in Ranker(Path(scratch, "served")).card.served])


def _serving(ranker: Ranker, clinic: Clinic) -> Choice:
    def choose(turns: Sequence[Reading], setting: Setting) -> int:
        key = ranker.card.choose(setting)
        return ranker.rank(key, turns, setting)[0] if key else clinic.habit(turns, setting)

    return choose


def _baselines(sessions: Sequence[Session], trial: Trial) -> dict[str, Choice]:
    log = decisions(sessions)
    viewer = Viewer(sessions, "backbone", TOPICS, 0, np.zeros((len(sessions), 0), np.float32))
    states = viewer.states(log.session, log.turn)
    matrices: dict[tuple[str, str | None, Scale | None], Floats] = {}
    for condition in trial.conditions:
        own = log.of(condition)
        simple = baselines.fit(log, states, TOPICS, own, condition)
        for scale in trial.scales:
            rewards = log.rewards(scale, ())
            fitted = [own & (log.action == topic) for topic in range(TOPICS)]
            models = [Ridge().fit(states[rows], rewards[rows]) for rows in fitted]
            greedy = np.array([[*model.coef_, model.intercept_] for model in models]).T
            for name, matrix in (*zip(baselines.NAMES, simple, strict=True), ("greedy", greedy)):
                matrices[name, condition, scale] = matrix

    def chooser(name: str) -> Choice:
        def choose(turns: Sequence[Reading], setting: Setting) -> int:
            matrix = matrices[name, setting.condition, setting.emphasis]
            return int(baselines.scores(matrix, backbone(turns, TOPICS)).argmax())

        return choose

    return {name: chooser(name) for name in ("Markov chain", baselines.CLONING, "greedy")}
