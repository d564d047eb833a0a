"""Makes a BERT-style network smaller, so that two of them fit in the starter bundle."""

import json
import re

import torch
from tokenizers import Tokenizer
from torch import nn

from sessionlens_tagger.passages import Cutter
from sessionlens_trainer.tagger.export import EMBEDDING_BLOCK
from sessionlens_trainer.tagger.model import Classifier

# Placeholders, other scripts, and long numbers, which can be spelt from their pieces.
UNNEEDED = re.compile(r"\[unused|[^\x00-\xff]|\d{3}|\d[a-z]")


def compact(model: Classifier) -> None:
    """Drops the tokens and the positions that English speech in short pieces never needs."""
    described = json.loads(model.tokenizer.to_str())
    if model.encoder.config.model_type != "bert" or described["model"]["type"] != "WordPiece":
        return
    special = max(token["id"] for token in described["added_tokens"])  # these must keep their ids
    tokens = sorted((at, token) for token, at in described["model"]["vocab"].items())
    kept = [(at, token) for at, token in tokens if at <= special or not UNNEEDED.search(token)]
    described["model"]["vocab"] = {token: new for new, (_, token) in enumerate(kept)}
    spec = model.design.spec
    model.tokenizer = Tokenizer.from_str(json.dumps(described))
    model.cutter = Cutter(model.tokenizer, spec)

    tables = model.encoder.embeddings
    longest = spec.window + 2 * spec.context_window + 4  # with the marks between them
    words = tables.word_embeddings.weight.data[[at for at, _ in kept]]
    tables.word_embeddings = nn.Embedding(len(words), words.size(1), _weight=words)
    places = tables.position_embeddings.weight.data[:longest].clone()
    tables.position_embeddings = nn.Embedding(len(places), places.size(1), _weight=places)


def round_embeddings(model: Classifier) -> None:
    """Rounds the word vectors as the export will, so that training makes up for the rounding."""
    weight = model.encoder.get_input_embeddings().weight.data
    for block in weight.split(EMBEDDING_BLOCK, dim=1):
        step = block.gather(1, block.abs().argmax(1, keepdim=True)) / -8
        block.copy_(torch.nan_to_num(block / step).round().clamp(-8, 7) * step)
