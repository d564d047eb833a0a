"""A Hugging Face encoder with one output for each head."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, normalizers
from torch import Tensor, nn

from sessionlens_common.errors import UserError
from sessionlens_tagger.passages import Cutter
from sessionlens_tagger.specs import NetworkSpec

Pooling = Literal["pooler", "attention"]


@dataclass(frozen=True)
class Design:
    encoder: str  # a Hugging Face name, or a folder
    spec: NetworkSpec
    pooling: Pooling = "attention"
    plain: bool = False  # read text without case, commas, dashes or quotation marks


class Classifier(nn.Module):
    """`pooler` is the paper's equation 1. With `attention`, each head picks the words that it
    reads, so that one telling sentence is not averaged away in a long turn."""

    def __init__(self, design: Design, seed: int = 0) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.design = design
        self.encoder, self.tokenizer = _load(design.encoder)
        if design.plain:
            self.tokenizer.normalizer = _plain(self.tokenizer.normalizer)
        self.cutter = Cutter(self.tokenizer, design.spec)
        width, heads = self.encoder.config.hidden_size, len(design.spec.heads)
        self.output = nn.Linear(width, heads)
        self.attention = nn.Linear(width, heads)
        nn.init.zeros_(self.attention.weight)  # start as a plain mean

    def forward(
        self, input_ids: Tensor, focus: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The heads' logits, and the mean of the turn's own token vectors."""
        encoded = self.encoder(input_ids=input_ids, attention_mask=mask)
        states, focus = encoded.last_hidden_state.float(), focus.unsqueeze(-1)
        with torch.autocast(states.device.type, enabled=False):
            vector = (states * focus).sum(1) / focus.sum(1)
            if self.design.pooling == "pooler":
                pooled = encoded.get("pooler_output")  # DistilBERT and others have none
                return self.output(states[:, 0] if pooled is None else pooled.float()), vector
            weights = (self.attention(states) + (focus - 1) * 1e4).softmax(1)
            return (weights * self.output(states)).sum(1), vector

    def freeze(self, layers: int) -> None:
        """Fixed embeddings keep unseen words beside the seen ones, and save time."""
        self.encoder.embeddings.requires_grad_(False)
        if layers:
            self.encoder.encoder.layer[:layers].requires_grad_(False)

    def expect(self, targets: NDArray[np.float32]) -> None:
        """Start each head at its base rate, so that the first steps are not spent finding it."""
        rate = (np.nansum(targets, 0) + 1) / (np.isfinite(targets).sum(0) + 2)
        self.output.bias.data = torch.tensor(rate, dtype=torch.float32).logit()


def _load(name: str) -> tuple[transformers.PreTrainedModel, Tokenizer]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        encoder = transformers.AutoModel.from_pretrained(
            name, attn_implementation="eager", dtype=torch.float32
        )
        return encoder, transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
    except OSError, ValueError:
        raise UserError(
            f"cannot load the encoder {name}: give a Hugging Face model's name, with the "
            "network up, or a folder that holds one"
        ) from None


def _plain(own: normalizers.Normalizer | None) -> normalizers.Normalizer:
    """Transcribers differ in these marks, and they are a tenth of all tokens."""
    return normalizers.Sequence(
        [
            normalizers.NFKC(),
            normalizers.Lowercase(),
            normalizers.Replace(Regex("[‘’`]"), "'"),
            normalizers.Replace(Regex(r"\.{2,}|[-‐–—,;:\"“”*_]"), " "),
            normalizers.Replace(Regex(r"\s+"), " "),
            normalizers.Strip(),
            *([own] if own else []),
        ]
    )
