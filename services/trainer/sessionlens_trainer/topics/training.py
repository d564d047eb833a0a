"""From a corpus to a topics part."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sessionlens_common.bundle import SCORES
from sessionlens_common.errors import UserError
from sessionlens_common.transcript import Transcript
from sessionlens_topics.model import TopicModel
from sessionlens_topics.part import DescribedTopic, write_model, write_topics
from sessionlens_topics.words import words
from sessionlens_trainer.corpus import is_session, without_revision
from sessionlens_trainer.topics import etm, quality, subjects, vocabulary
from sessionlens_trainer.topics.documents import documents
from sessionlens_trainer.topics.settings import Settings

LDA = "lda.json"

_PASSAGES_A_TOPIC = 15
_EXCERPT_WORDS = 40
_SHOWN_WORDS = 12
_NAMING_WORDS = 3
_TRUSTED, _DOUBTED = 0.2, 6.0  # times the odds of being everyday talk


def train(
    corpus: Sequence[Transcript], out: Path, settings: Settings, subjects_file: Path | None = None
) -> list[DescribedTopic]:
    corpus = [record for record in without_revision(corpus) if _long_enough(record)]
    listed = subjects.read(subjects_file) if settings.anchored or subjects_file else {}
    known = vocabulary.build(corpus, set(words(" ".join(listed.values()))))
    passages = documents(corpus, known.ids)
    needed = _PASSAGES_A_TOPIC * settings.topics
    if len(passages) < needed:
        raise UserError(
            f"{settings.topics} topics need {needed} passages of talk (about {10 * needed} turns,"
            f" from {vocabulary.LEAST_CLIENTS} clients or more); this corpus has {len(passages)}"
        )
    anchors = subjects.anchors(listed, known, passages, settings.topics)
    rho = etm.word_vectors(passages, len(known.words), settings)
    model = etm.fit(passages, rho, list(anchors.values()), settings).export()

    # An anchor's rank would show that somebody used it, so it too must be shared to be shown.
    top_words = [
        [known.words[word] for word in row if word in known.shared][:_SHOWN_WORDS]
        for row in model.top_words(len(known.words)).tolist()
    ]
    names = [*anchors, *(", ".join(row[:_NAMING_WORDS]) for row in top_words[len(anchors) :])]
    topics = [
        DescribedTopic(id=at, name=name, words=row)
        for at, (name, row) in enumerate(zip(names, top_words, strict=True))
    ]
    write_model(out, _wary(model, list(anchors.values())), known.ids)
    write_topics(out, topics)
    lda = quality.lda_top_words(passages, len(known.words), settings.topics, settings.seed)
    (out / LDA).write_text(json.dumps(lda.tolist()), encoding="utf-8")
    sizes = {"topics": len(topics), "words": len(known.words), "passages": len(passages)}
    (out / SCORES).write_text(json.dumps(sizes), encoding="utf-8")
    return topics


def _long_enough(record: Transcript) -> bool:
    """Thousands of one-line examples would bend the topics towards what they were written for."""
    return (
        is_session(record) or sum(len(turn.text.split()) for turn in record.turns) >= _EXCERPT_WORDS
    )


def _wary(model: TopicModel, anchors: Sequence[Sequence[int]]) -> TopicModel:
    """Lets one anchor label a turn, where it takes several learned words.

    A small corpus ties many an everyday word to some topic by chance. A topic without anchors
    trusts its top words in their place.
    """
    trusted = [*anchors, *model.top_words(quality.DIVERSITY_WORDS)[len(anchors) :].tolist()]
    odds = np.full(len(model.background), _DOUBTED, np.float32)
    odds[[word for row in trusted for word in row]] = _TRUSTED
    return replace(model, background=model.background * odds)
