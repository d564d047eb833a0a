"""The files of a bundle's `topics` part.

What decides a turn's topic id lies under `model/`; names lie outside, so they can be edited.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from sessionlens_common.outputs import Topic
from sessionlens_topics.model import TopicModel

_WEIGHTS = "model/weights.npz"
_VOCABULARY = "model/vocabulary.json"
_TOPICS = "topics.json"


class DescribedTopic(Topic):
    words: list[str]


_DESCRIPTIONS = TypeAdapter(list[DescribedTopic])


def read_model(part: Path) -> tuple[TopicModel, dict[str, int]]:
    """The model, and the word id of every word form that it knows."""
    with np.load(part / _WEIGHTS) as arrays:
        model = TopicModel(**arrays)
    return model, json.loads((part / _VOCABULARY).read_bytes())


def write_model(part: Path, model: TopicModel, vocabulary: Mapping[str, int]) -> None:
    (part / _WEIGHTS).parent.mkdir(parents=True, exist_ok=True)
    np.savez(part / _WEIGHTS, **asdict(model))
    (part / _VOCABULARY).write_text(json.dumps(vocabulary, sort_keys=True), encoding="utf-8")


def read_topics(part: Path) -> list[DescribedTopic]:
    return _DESCRIPTIONS.validate_json((part / _TOPICS).read_bytes())


def write_topics(part: Path, topics: Sequence[DescribedTopic]) -> None:
    (part / _TOPICS).write_bytes(_DESCRIPTIONS.dump_json(list(topics), indent=1))
