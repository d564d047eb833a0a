"""Gives each turn its topic."""

from collections.abc import Sequence
from functools import cache

from sessionlens_common.analyser import Window
from sessionlens_common.bundle import Bundle
from sessionlens_common.outputs import Label, Topic
from sessionlens_topics.model import NEIGHBOURS
from sessionlens_topics.part import read_model, read_topics
from sessionlens_topics.words import word_ids


class Labeler:
    before = NEIGHBOURS
    after = 0

    def __init__(self, bundle: Bundle) -> None:
        part = bundle.parts["topics"]
        self._model, self._vocabulary = read_model(part)
        self.topics = [Topic(id=topic.id, name=topic.name) for topic in read_topics(part)]

    def analyse(self, windows: Sequence[Window]) -> list[Label]:
        @cache  # windows overlap; the cache, and the speech in it, ends with this call
        def ids(text: str) -> list[int]:
            return word_ids(text, self._vocabulary)

        labels = []
        for window in windows:
            turns = [*window.before[-NEIGHBOURS:], window.turn]
            topic = self._model.topic([ids(turn.text) for turn in turns])
            labels.append(Label(topic=None if topic is None else self.topics[topic]))
        return labels
