"""A simulated clinic, in which the best next topic is known.

The client raises a subject. Staying on it pleases them a little, at once, and is what therapists
mostly do: so a Markov chain and a greedy choice both stay. Turning to the right topic pays four
times as much, two exchanges later. For five subjects the right topic depends on the condition and
on the alliance scale; for the other three, on the client.

The policies' settings are tuned to this world, never the other way round: leave its numbers be.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sessionlens_common.analyser import Setting
from sessionlens_common.codes import SCALES, Scale
from sessionlens_common.transcript import Rating
from sessionlens_policy.state import Floats, Reading
from sessionlens_trainer.policy.sessions import Session

TOPICS = 8
CONDITIONS = ("anxiety", "depression", "schizophrenia", "suicidal")

_GENERAL_SUBJECTS = 5
_CLIENT_KINDS = 4
_CLIENTS_A_THERAPIST = 8
_EXCHANGES = 40
_DELAY = 2
_PAYOFF, _COMFORT, _NOISE = 0.6, 0.15, 0.1
_CLIENT_FOLLOWS, _THERAPIST_STAYS = 0.3, 0.5
_TAKEN, _RATED, _RATED_RIGHTLY = 0.7, 0.5, 0.85

Choice = Callable[[Sequence[Reading], Setting], int]


@dataclass(frozen=True)
class Client:
    name: str
    therapist: str
    condition: str
    own_topic: int

    def setting(self, emphasis: Scale | None = None) -> Setting:
        return Setting(self.name, self.therapist, self.condition, emphasis)


class Clinic:
    def __init__(self, clients: int, conditions: Sequence[str], seed: int) -> None:
        self._random = random = np.random.default_rng(seed)
        self.embeddings = random.normal(size=(TOPICS, 36)).astype(np.float32)
        # For a subject, three different topics, one a scale, and never the subject itself.
        self._general = {
            condition: [
                (subject + 1 + random.permutation(TOPICS - 1)[: len(SCALES)]) % TOPICS
                for subject in range(_GENERAL_SUBJECTS)
            ]
            for condition in conditions
        }
        self.clients = [
            Client(
                f"client-{at}",
                f"therapist-{at // _CLIENTS_A_THERAPIST}",
                conditions[at % len(conditions)],
                int(random.integers(_CLIENT_KINDS)),
            )
            for at in range(clients)
        ]

    def best(self, client: Client, subject: int) -> list[int]:
        """The right topic for each scale."""
        if subject >= _GENERAL_SUBJECTS:
            return [client.own_topic] * len(SCALES)
        return [int(topic) for topic in self._general[client.condition][subject]]

    def habit(self, turns: Sequence[Reading], setting: Setting) -> int:
        """What the therapists do unaided."""
        if self._random.random() < _THERAPIST_STAYS:
            return _subject(turns)
        return int(self._random.integers(TOPICS))

    def optimum(self, turns: Sequence[Reading], setting: Setting) -> int:
        client = next(client for client in self.clients if client.name == setting.client)
        return self.best(client, _subject(turns))[SCALES.index(setting.emphasis or "task")]

    def log(self, sessions_each: int) -> list[Session]:
        return [
            Session(client.setting(), self._hold(client, None, self.habit)[0])
            for _ in range(sessions_each)
            for client in self.clients
        ]

    def rated_log(
        self, sessions_each: int, suggest: Choice, scales: Sequence[Scale]
    ) -> list[Session]:
        """Sessions in which therapists see suggestions, take most, and rate some, fallibly."""
        return [
            self._rated_session(client, scales[round_ % len(scales)], suggest)
            for round_ in range(sessions_each)
            for client in self.clients
        ]

    def worth(self, choose: Choice, scales: Sequence[Scale]) -> float:
        """The true mean reward of a choice, over a new session for every client and emphasis."""
        earned = [
            self._hold(client, scale, choose)[1][SCALES.index(scale)]
            for client in self.clients
            for scale in scales
        ]
        return float(np.mean(earned))

    def _rated_session(self, client: Client, emphasis: Scale, suggest: Choice) -> Session:
        ratings = {}

        def choose(turns: Sequence[Reading], setting: Setting) -> int:
            topic = suggest(turns, setting)
            if self._random.random() < _RATED:
                right = topic in self.best(client, _subject(turns))
                truthful = self._random.random() < _RATED_RIGHTLY
                ratings[len(turns) - 1] = Rating(topic=topic, useful=right == truthful)
            return topic if self._random.random() < _TAKEN else self.habit(turns, setting)

        return Session(client.setting(), self._hold(client, emphasis, choose)[0], ratings)

    def _hold(
        self, client: Client, emphasis: Scale | None, choose: Choice
    ) -> tuple[list[Reading], Floats]:
        """A session's turns, and its mean reward on each scale, counting what was still to come."""
        random, setting = self._random, client.setting(emphasis)
        due = np.zeros((_EXCHANGES + _DELAY, len(SCALES)), np.float32)
        noise = random.normal(0, _NOISE, due.shape)
        turns = [Reading(True, int(random.integers(TOPICS)), (0, 0, 0))]
        for at in range(_EXCHANGES):
            subject, topic = _subject(turns), choose(turns, setting)
            due[at] += _COMFORT * (topic == subject)
            due[at + _DELAY] += _PAYOFF * (np.array(self.best(client, subject)) == topic)
            follows = random.random() < _CLIENT_FOLLOWS
            task, bond, goal = (due[at] + noise[at]).clip(-1, 1).tolist()
            turns += [
                Reading(False, topic, (0, 0, 0)),
                Reading(
                    True, topic if follows else int(random.integers(TOPICS)), (task, bond, goal)
                ),
            ]
        return turns, due.sum(axis=0) / np.float32(_EXCHANGES)


def _subject(turns: Sequence[Reading]) -> int:
    return turns[-1].topic or 0
