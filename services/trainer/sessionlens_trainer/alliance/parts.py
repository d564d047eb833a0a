"""Writes the alliance part, by each of its methods."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sessionlens_alliance import doc2vec
from sessionlens_alliance.inventory import unit
from sessionlens_alliance.spec import DOC2VEC, SPEC, STATEMENTS, AllianceSpec, CodeWeights
from sessionlens_common.bundle import fingerprint
from sessionlens_common.errors import UserError
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.transcript import Transcript
from sessionlens_tagger.network import Network
from sessionlens_tagger.passages import Passage
from sessionlens_trainer.alliance.inventory import Inventory

# Set from the codebook, not fitted. A rupture strains every scale a little, and listening and
# warmth count towards the bond even when they fall short of a clear sign.
_RUPTURE = {"W": -0.25, "X": -0.25}
WEIGHTS: CodeWeights = {
    "therapist": {
        "task": {"T+": 1, "T-": -1},
        "bond": {"B+": 1, "B-": -1, "PC": 0.2, "PE": 0.2, "CF": 0.2},
        "goal": {"G+": 1, "G-": -1},
    },
    "client": {
        "task": {"T+": 1, "T-": -1, **_RUPTURE},
        "bond": {"B+": 1, "B-": -1, **_RUPTURE},
        "goal": {"G+": 1, "G-": -1, **_RUPTURE},
    },
}
DIMENSIONS = 300  # the paper's
FEWEST_USES = 5  # a rarer word, such as a name, stays out of the bundle
NOISE_WORDS = 512


def write_signals(folder: Path) -> None:
    _write(folder, AllianceSpec(method="signals", weights=WEIGHTS))


def write_encoder_inventory(folder: Path, inventory: Inventory, encoder: Path) -> None:
    """Serving compares these with the vector that the tagger has already stored for each turn."""
    spec = AllianceSpec(method="inventory-encoder", key=inventory.key, encoder=fingerprint(encoder))
    _write(folder, spec)
    network = Network(encoder, OnnxBackend())
    _embed(folder, inventory, lambda text: network.read([Passage(text)])[0].vector)


def write_doc2vec_inventory(
    folder: Path, inventory: Inventory, corpus: Sequence[Transcript]
) -> None:
    _write(folder, AllianceSpec(method="inventory-doc2vec", key=inventory.key))
    save_doc2vec(train_doc2vec(corpus), folder / DOC2VEC)
    _embed(folder, inventory, doc2vec.Doc2Vec(folder / DOC2VEC).infer)


def train_doc2vec(corpus: Sequence[Transcript]) -> Any:
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    texts = (turn.text for record in corpus for turn in record.turns)
    documents = [TaggedDocument(doc2vec.words(text), [at]) for at, text in enumerate(texts)]
    model = Doc2Vec(
        dm=0,
        vector_size=DIMENSIONS,
        negative=doc2vec.NEGATIVES,
        min_count=FEWEST_USES,
        sample=0,
        epochs=20,
        workers=1,  # more would make the result differ from run to run
    )
    model.build_vocab(documents)
    if not len(model.wv):
        raise UserError("Doc2Vec needs a corpus to learn its words from: give more sessions")
    model.train(documents, total_examples=len(documents), epochs=model.epochs)
    return model


def save_doc2vec(model: Any, path: Path) -> None:
    # Evenly spaced draws from gensim's own table of noise words.
    draws = (np.arange(NOISE_WORDS) + 0.5) / NOISE_WORDS * model.cum_table[-1]
    np.savez(
        path,
        words=np.array(model.wv.index_to_key),
        outputs=model.syn1neg.astype(np.float16),
        noise=np.searchsorted(model.cum_table, draws),
    )


def _embed(folder: Path, inventory: Inventory, embed: Callable[[str], NDArray[np.float32]]) -> None:
    matrices = {
        speaker: np.stack([unit(embed(text)) for text in statements])
        for speaker, statements in inventory.statements.items()
    }
    np.savez(folder / STATEMENTS, client=matrices["client"], therapist=matrices["therapist"])


def _write(folder: Path, spec: AllianceSpec) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SPEC).write_text(spec.model_dump_json(indent=1), encoding="utf-8")
