"""Suggests the next topic after a client turn."""

import logging
from collections.abc import Sequence

from pydantic import TypeAdapter

from sessionlens_common.analyser import Setting, Spoken, Window
from sessionlens_common.bundle import Bundle
from sessionlens_common.outputs import Advice, Recommendation, Topic
from sessionlens_policy.examples import Examples
from sessionlens_policy.part import changed_inputs, stale
from sessionlens_policy.ranker import Ranker
from sessionlens_policy.state import FRAME, Reading, read

ALTERNATIVES = 3
_TOPICS = TypeAdapter(list[Topic])


class Recommender:
    before = FRAME - 1
    after = 0

    def __init__(self, bundle: Bundle) -> None:
        part = bundle.parts["policy"]
        self._ranker = Ranker(part)
        self._topics = _TOPICS.validate_json((bundle.parts["topics"] / "topics.json").read_bytes())
        self.problem = stale(self._ranker.card, bundle)
        if self.problem:
            logging.getLogger(__name__).warning(self.problem)
        # Another encoder's vectors would retrieve examples at random, so then there are none.
        same_encoder = "encoder" not in changed_inputs(self._ranker.card, bundle)
        self._examples = Examples(part) if same_encoder else None

    def analyse(self, windows: Sequence[Window]) -> list[Advice]:
        if self.problem:
            return [Advice(withheld="no-policy") for _ in windows]
        shorten = self._ranker.spaces.shorten if self._examples else None
        readings: dict[int, Reading] = {}  # windows overlap, so each turn is read once

        def reading(turn: Spoken) -> Reading:
            if id(turn) not in readings:
                readings[id(turn)] = read(turn, shorten)
            return readings[id(turn)]

        return [
            self._advise([reading(turn) for turn in (*window.before, window.turn)], window.setting)
            for window in windows
        ]

    def _advise(self, frame: Sequence[Reading], setting: Setting) -> Advice:
        key = self._ranker.card.choose(setting)
        if key is None:
            return Advice(withheld="no-policy")
        best, *others = self._ranker.rank(key, frame, setting)
        context = frame[-1].vector
        example = None
        if self._examples and context is not None:
            example = self._examples.nearest(best, context)
        return Advice(
            recommendation=Recommendation(
                topic=self._topics[best],
                alternatives=[self._topics[topic] for topic in others[:ALTERNATIVES]],
                policy=str(key),
                emphasis=None if key.reward == "overall" else key.reward,
                example=example,
            )
        )
