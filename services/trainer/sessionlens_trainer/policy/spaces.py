"""The vector spaces that policies act in and read from."""

from collections.abc import Sequence

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from sklearn.decomposition import PCA

from sessionlens_common.transcript import Transcript
from sessionlens_policy.part import Spaces
from sessionlens_policy.state import Floats
from sessionlens_topics.words import words
from sessionlens_trainer.policy.sessions import Session
from sessionlens_trainer.policy.settings import Settings

_DOC2VEC, _PCA, _UMAP = 300, 36, 2
_VECTOR_SIZE = 16
_MOST_TURNS = 20_000  # a mean or a principal axis gains nothing from more


def topic_embeddings(
    records: Sequence[Transcript], sessions: Sequence[Session], topics: int, settings: Settings
) -> Floats:
    """Each topic's mean Doc2Vec turn vector, whole or reduced."""
    labelled = [
        (turn.text, reading.topic)
        for record, session in zip(records, sessions, strict=True)
        for turn, reading in zip(record.turns, session.turns, strict=True)
        if reading.topic is not None
    ]
    labelled = labelled[:: 1 + len(labelled) // _MOST_TURNS]
    documents = [TaggedDocument(words(text), [at]) for at, (text, _) in enumerate(labelled)]
    model = Doc2Vec(
        documents, vector_size=_DOC2VEC, dm=0, min_count=1, epochs=20, seed=settings.seed, workers=1
    )
    vectors = _reduce(model.dv.vectors, settings)
    vectors = vectors - vectors.mean(axis=0)
    members = np.array([topic for _, topic in labelled]) == np.arange(topics)[:, None]
    means: Floats = members @ vectors / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return means


def _reduce(vectors: Floats, settings: Settings) -> Floats:
    if settings.actions == "pca":
        vectors = PCA(_PCA, random_state=settings.seed).fit_transform(vectors)
    if settings.actions == "umap":
        from umap import UMAP  # compiles for most of a minute

        layout = UMAP(
            n_components=_UMAP, random_state=settings.seed, n_jobs=1, compatibility_layout=True
        )
        vectors = layout.fit_transform(vectors)
    return vectors


def spaces(embeddings: Floats, sessions: Sequence[Session], settings: Settings) -> Spaces:
    vectors = [turn.vector for s in sessions for turn in s.turns if turn.vector is not None]
    mean, axes = np.zeros(0), np.zeros((0, 0))
    if vectors:
        sample = np.array(vectors[:: 1 + len(vectors) // _MOST_TURNS])
        pca = PCA(min(_VECTOR_SIZE, *sample.shape), random_state=settings.seed).fit(sample)
        mean = pca.mean_
        axes = pca.components_.T / (np.sqrt(pca.explained_variance_.sum()) or 1)
    # The latents are drawn as d3rlpy's BCQ draws them.
    shape = (settings.bcq_samples, 2 * embeddings.shape[1])
    latents = np.random.default_rng(settings.seed).normal(size=shape).clip(-0.5, 0.5)
    # Actors end in tanh. One scale for all axes fits the topics inside, and keeps their distances.
    inside = 0.9 * embeddings / (np.abs(embeddings).max() or 1)
    return Spaces(*(array.astype(np.float32) for array in (inside, latents, mean, axes)))
