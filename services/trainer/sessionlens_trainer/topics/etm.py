"""The Embedded Topic Model (Dieng, Ruiz and Blei, 2020), with optional additions.

A topic is a point among the word vectors: beta = softmax(rho alpha). An encoder gives each
document's topic proportions theta, and training maximises the evidence lower bound. The additions
are a fixed share of everyday talk, which keeps common words out of the topics; an offset for each
word's frequency; and anchor words, which tie a topic to a subject.
"""

from collections.abc import Sequence

import numpy as np
import torch
from gensim.models import Word2Vec
from torch import Tensor, nn

from sessionlens_topics.model import Floats, TopicModel
from sessionlens_trainer.topics.documents import Document
from sessionlens_trainer.topics.settings import Settings

_HIDDEN = 32
_BATCH = 128
_DIMENSIONS = 100
_LEARNING_RATE = 0.03
_ANCHOR_WEIGHT = 1.5


class Etm(nn.Module):
    def __init__(self, rho: Tensor, alpha: Tensor, offset: Tensor, everyday: Tensor) -> None:
        super().__init__()
        self.rho, self.offset, self.everyday = rho, offset, everyday
        self.alpha = nn.Parameter(alpha)
        self.words = nn.Linear(len(rho), _HIDDEN)
        self.mean = nn.Linear(_HIDDEN, len(alpha))
        self.log_variance = nn.Linear(_HIDDEN, len(alpha))

    def log_beta(self) -> Tensor:
        return (self.alpha @ self.rho.T + self.offset).log_softmax(dim=1)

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


def word_vectors(documents: Sequence[Document], size: int, settings: Settings) -> Tensor:
    """Skip-gram vectors, centred and of unit length."""
    model = Word2Vec(
        [[str(word) for word in document] for document in documents],
        vector_size=_DIMENSIONS,
        window=10,
        min_count=1,
        sg=1,
        epochs=settings.vector_epochs,
        seed=settings.seed,
        workers=1,  # more would make it differ from run to run
    )
    vectors = torch.zeros(size, _DIMENSIONS)
    known = [int(word) for word in model.wv.index_to_key]
    vectors[known] = torch.tensor(model.wv.vectors - model.wv.vectors.mean(axis=0))
    return nn.functional.normalize(vectors, dim=1)


def fit(
    documents: Sequence[Document],
    rho: Tensor,
    anchors: Sequence[Sequence[int]],
    settings: Settings,
) -> Etm:
    """The first topics follow `anchors`, one list of word ids each; the rest are free."""
    torch.manual_seed(settings.seed)
    topics = settings.topics
    counts = _bags([[word for document in documents for word in document]], len(rho))[0]
    counts = counts.clamp(min=0.5)  # an anchor may never have been said
    anchored = torch.zeros(topics, len(rho))
    for topic, words in enumerate(anchors):
        anchored[topic, list(words)] = 1
    wanted = nn.functional.normalize(anchored * counts.sqrt(), p=1, dim=1)
    # A rare anchor's own vector is mostly noise, so each is drawn towards its subject's centre.
    rho = (rho + anchored.T @ (wanted @ rho)).renorm(p=2, dim=0, maxnorm=1)
    start = torch.randn(topics, rho.shape[1]) / rho.shape[1] ** 0.5
    start[: len(anchors)] = (wanted @ rho)[: len(anchors)]
    odds = settings.everyday_share / (1 - settings.everyday_share)
    offset = settings.frequency_weight * counts.log()
    etm = Etm(rho, 5 * nn.functional.normalize(start, dim=1), offset, odds * counts / counts.sum())

    optimiser = torch.optim.Adam(etm.parameters(), _LEARNING_RATE, weight_decay=1.2e-6)
    for _ in range(settings.steps):
        chosen = torch.randint(len(documents), (_BATCH,)).tolist()
        bags = _bags([documents[at] for at in chosen], len(rho))
        mean, log_variance = etm.encode(bags)
        theta = (mean + torch.randn_like(mean) * (log_variance / 2).exp()).softmax(dim=1)
        log_beta = etm.log_beta()
        likelihood = (bags * (theta @ log_beta.exp() + etm.everyday + 1e-10).log()).sum(dim=1)
        kl = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
        guide = (bags @ anchored.T * mean.log_softmax(dim=1)).sum(dim=1)
        loss = (kl - likelihood - guide).mean()
        loss -= _ANCHOR_WEIGHT * (wanted * log_beta).sum() / topics
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    return etm


def _bags(documents: Sequence[Document], size: int) -> Tensor:
    counts = [np.bincount(document, minlength=size) for document in documents]
    return torch.tensor(np.array(counts), dtype=torch.float32)
