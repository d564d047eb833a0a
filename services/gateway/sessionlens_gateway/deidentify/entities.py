"""Asks a pretrained model how likely each word is to name a person, a place or an organisation."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import BertWordPieceTokenizer

from sessionlens_common.errors import UserError
from sessionlens_common.onnx import open_model

# Trained on lower-case text, so it does not lean on capitals that a recogniser may not write.
REPOSITORY = "dslim/bert-base-NER-uncased"
REVISION = "301540b48433e31000058882c971ddd7bc726547"
CASED_REPOSITORY = "dslim/bert-base-NER"  # for its vocabulary alone
CASED_REVISION = "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc"
MODEL, VOCABULARY, CASED_VOCABULARY = "model.onnx", "vocab.txt", "cased-vocab.txt"
KINDS = {"PER": "NAME", "LOC": "PLACE", "ORG": "ORGANISATION"}

_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*"
# "O'Brien" and "don't" are one word each; the ending of "Tess's" and "Tess'll" is left outside.
WORD = re.compile(
    rf"(?<![^\W\d_])(?<![^\W\d_]['’]){_LETTERS}(?:['’](?!(?:s|d|ll|ve|re|m)\b){_LETTERS})*",
    re.IGNORECASE,
)
_STRIDE, _MARGIN = 96, 16  # tokens that a window decides, and of context on either side


class Word(NamedTuple):
    start: int
    end: int
    chance: float  # of being any of the KINDS
    kind: str  # the likeliest


class Reading(NamedTuple):
    text: str
    words: list[Word]


def home(folder: Path) -> Path:
    return folder / REVISION[:12]


def is_fetched(folder: Path) -> bool:
    return all((home(folder) / name).is_file() for name in (MODEL, VOCABULARY, CASED_VOCABULARY))


class EntityModel:
    def __init__(self, folder: Path) -> None:
        if not is_fetched(folder):
            raise UserError(f"the name model is not in {folder}: run `sessionlens fetch-models`")
        try:
            self._session = open_model(home(folder) / MODEL)
            self._tokenizer = BertWordPieceTokenizer(str(home(folder) / VOCABULARY))
        except Exception:  # neither library's errors have a narrower base
            raise UserError(
                f"the name model is damaged: delete {home(folder)} "
                "and run `sessionlens fetch-models`"
            ) from None
        marks = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]", "."))
        self._first, self._last, self._stop = marks

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """The turns are read as one stream, since a short turn needs its neighbours."""
        ids: list[int] = []
        located = []
        for text in texts:
            # Half a surrogate pair becomes one "?", which keeps the offsets.
            encoded = self._tokenizer.encode(
                text.encode(errors="replace").decode(), add_special_tokens=False
            )
            ends = np.array([end for _, end in encoded.offsets], np.int64)
            spans = [word.span() for word in WORD.finditer(text)]
            firsts = np.searchsorted(ends, [start for start, _ in spans], side="right")
            located.append((text, spans, len(ids) + firsts))
            ids += encoded.ids
            if text[-1:].isalnum():  # no punctuation: the turn's end is the only stop there is
                ids.append(self._stop)
        chances = self._chances(ids)
        totals, kinds = chances.sum(axis=1), np.array([*KINDS.values()])[chances.argmax(axis=1)]
        return [
            Reading(
                text,
                [
                    Word(*span, float(totals[at]), str(kinds[at]))
                    for span, at in zip(spans, firsts, strict=True)
                ],
            )
            for text, spans, firsts in located
        ]

    def _chances(self, ids: list[int]) -> NDArray[np.float32]:
        # The spare row is for a last word in which the tokenizer sees no letter.
        chances = np.zeros((len(ids) + 1, len(KINDS)), np.float32)
        for start in range(0, len(ids), _STRIDE):
            left, end = max(0, start - _MARGIN), min(start + _STRIDE, len(ids))
            window = [self._first, *ids[left : end + _MARGIN], self._last]
            (found,) = self._session.run(None, {"ids": np.array([window], np.int64)})
            chances[start:end] = found[0, 1 + start - left : 1 + end - left]
        return chances
