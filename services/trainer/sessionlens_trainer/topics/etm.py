"""The Embedded Topic Model (Dieng, Ruiz and Blei, 2020), with two optional additions.

A topic is a point among the word vectors: beta = softmax(rho alpha). An encoder gives each
document's topic proportions theta, and training maximises the evidence lower bound. The additions
are a fixed share of everyday talk, which keeps common words out of the topics, and anchor words,
which tie a topic to a subject.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from gensim.models import Word2Vec
from torch import Tensor, nn

from sessionlens_topics.model import Floats, TopicModel
from sessionlens_trainer.topics.documents import Document

_HIDDEN = 64
_BATCH = 128


@dataclass(frozen=True)
class EtmSettings:
    dimensions: int = 100
    vector_epochs: int = 30
    steps: int = 1500
    learning_rate: float = 0.01
    everyday_share: float = 0.5
    anchor_weight: float = 1.0
    guide_weight: float = 1.0
    kl_weight: float = 1.0
    seed: int = 0


class Etm(nn.Module):
    def __init__(self, rho: Tensor, alpha: Tensor, everyday: Tensor) -> None:
        super().__init__()
        self.rho, self.everyday = rho, everyday
        self.alpha = nn.Parameter(alpha)
        self.words = nn.Linear(len(rho), _HIDDEN)
        self.mean = nn.Linear(_HIDDEN, len(alpha))
        self.log_variance = nn.Linear(_HIDDEN, len(alpha))

    def log_beta(self) -> Tensor:
        return (self.alpha @ self.rho.T).log_softmax(dim=1)

    def encode(self, bags: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.words(bags / bags.sum(dim=1, keepdim=True)).relu()
        return self.mean(hidden), self.log_variance(hidden)

    def export(self) -> TopicModel:
        def array(tensor: Tensor) -> Floats:
            return np.ascontiguousarray(tensor.detach().numpy(), np.float32)

        return TopicModel(
            word_layer=array(self.words.weight.T),
            word_bias=array(self.words.bias),
            topic_layer=array(self.mean.weight.T),
            topic_bias=array(self.mean.bias),
            beta=array(self.log_beta().exp().T),
            background=array(self.everyday),
        )


def word_vectors(documents: Sequence[Document], size: int, settings: EtmSettings) -> Tensor:
    """Skip-gram vectors, centred and of unit length."""
    model = Word2Vec(
        [[str(word) for word in document] for document in documents],
        vector_size=settings.dimensions,
        window=10,
        min_count=1,
        sg=1,
        epochs=settings.vector_epochs,
        seed=settings.seed,
        workers=1,  # more would make it differ from run to run
    )
    vectors = torch.zeros(size, settings.dimensions)
    known = [int(word) for word in model.wv.index_to_key]
    vectors[known] = torch.tensor(model.wv.vectors - model.wv.vectors.mean(axis=0))
    return nn.functional.normalize(vectors, dim=1)


def fit(
    documents: Sequence[Document],
    rho: Tensor,
    topics: int,
    anchors: Sequence[Sequence[int]],
    settings: EtmSettings,
) -> Etm:
    """The first topics follow `anchors`, one list of word ids each; the rest are free."""
    torch.manual_seed(settings.seed)
    counts = _bags([[word for document in documents for word in document]], len(rho))[0]
    anchored = torch.zeros(topics, len(rho))
    for topic, words in enumerate(anchors):
        anchored[topic, list(words)] = 1
    wanted = nn.functional.normalize(anchored * counts.sqrt(), p=1, dim=1)
    start = torch.randn(topics, rho.shape[1]) / rho.shape[1] ** 0.5
    start[: len(anchors)] = (wanted @ rho)[: len(anchors)]
    odds = settings.everyday_share / (1 - settings.everyday_share)
    etm = Etm(rho, 5 * nn.functional.normalize(start, dim=1), odds * counts / counts.sum())

    optimiser = torch.optim.Adam(etm.parameters(), settings.learning_rate, weight_decay=1.2e-6)
    for _ in range(settings.steps):
        chosen = torch.randint(len(documents), (_BATCH,)).tolist()
        bags = _bags([documents[at] for at in chosen], len(rho))
        mean, log_variance = etm.encode(bags)
        theta = (mean + torch.randn_like(mean) * (log_variance / 2).exp()).softmax(dim=1)
        log_beta = etm.log_beta()
        likelihood = (bags * (theta @ log_beta.exp() + etm.everyday + 1e-10).log()).sum(dim=1)
        kl = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
        guide = (bags @ anchored.T * mean.log_softmax(dim=1)).sum(dim=1)
        loss = (settings.kl_weight * kl - likelihood - settings.guide_weight * guide).mean()
        loss -= settings.anchor_weight * (wanted * log_beta).sum() / topics
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    return etm


def _bags(documents: Sequence[Document], size: int) -> Tensor:
    counts = [np.bincount(document, minlength=size) for document in documents]
    return torch.tensor(np.array(counts), dtype=torch.float32)
