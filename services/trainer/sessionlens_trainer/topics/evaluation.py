"""Scores a bundle's topics on sessions that it was not trained on."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_common.bundle import Bundle
from sessionlens_common.transcript import Transcript
from sessionlens_topics.labeler import Labeler
from sessionlens_topics.part import read_model, read_topics
from sessionlens_trainer.topics.documents import documents
from sessionlens_trainer.topics.quality import DIVERSITY_WORDS, quality
from sessionlens_trainer.topics.training import LDA


def evaluate(bundle: Bundle, sessions: Sequence[Transcript]) -> dict[str, Any]:
    part = bundle.parts["topics"]
    model, vocabulary = read_model(part)
    passages = documents(sessions, vocabulary)
    labeler = Labeler(bundle)
    counts: Counter[int] = Counter()
    for session in sessions:
        turns = [Spoken(at, turn.speaker, turn.text) for at, turn in enumerate(session.turns)]
        labels = labeler.analyse(windows(Setting(), turns, labeler.before, labeler.after))
        counts.update(label.topic.id for label in labels if label.topic)
    labelled = max(counts.total(), 1)
    return {
        "passages": len(passages),
        "etm": quality(model.top_words(DIVERSITY_WORDS), passages),
        "lda": quality(np.array(json.loads((part / LDA).read_bytes())), passages),
        "labelled_share": counts.total() / sum(len(session.turns) for session in sessions),
        "topics": [
            topic.model_dump() | {"share": counts[topic.id] / labelled}
            for topic in read_topics(part)
        ],
    }
