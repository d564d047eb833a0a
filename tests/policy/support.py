from dataclasses import replace
from pathlib import Path

from sessionlens_common.analyser import Setting
from sessionlens_policy.state import Reading
from sessionlens_trainer.policy import grid
from sessionlens_trainer.policy.clinic import CONDITIONS, Clinic
from sessionlens_trainer.policy.sessions import Session
from sessionlens_trainer.policy.settings import Settings
from sessionlens_trainer.policy.spaces import spaces

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
BRIEF = Settings(algorithms=("cql",), rewards=("bond",), updates=20, hidden=(16,))


def small_clinic(clients=12, seed=0):
    return Clinic(clients, CONDITIONS[:2], seed)


def train_in(clinic, sessions, out, start=None, **changes):
    settings = replace(BRIEF, **changes)
    return grid.train(
        sessions, spaces(clinic.embeddings, sessions, settings), settings, {}, out, start
    )


def client(topic=None, score=0.0):
    return Reading(True, topic, (score, score, score))


def therapist(topic=None):
    return Reading(False, topic, (0.9, 0.9, 0.9))


def session(*turns, ratings=None, **setting):
    return Session(Setting(**setting), list(turns), ratings or {})
