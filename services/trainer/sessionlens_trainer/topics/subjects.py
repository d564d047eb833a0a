"""The clinical subjects that anchor topics and give them their first names."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from pydantic import TypeAdapter

from sessionlens_common.errors import UserError
from sessionlens_topics.words import word_ids
from sessionlens_trainer.topics.documents import Document
from sessionlens_trainer.topics.vocabulary import Vocabulary

_LEAST_ANCHORS = 2  # that the corpus uses


def read(path: Path | None) -> dict[str, str]:
    """Each subject's name and anchor words, from a clinic's file or else from ours."""
    source = path or files(__package__).joinpath("subjects.toml")
    try:
        listed = tomllib.loads(source.read_text(encoding="utf-8"))
        return TypeAdapter(dict[str, str]).validate_python(listed)
    except OSError, ValueError:
        raise UserError(f'{path} is not a TOML file of "Subject" = "its words" lines') from None


def anchors(
    subjects: dict[str, str], vocabulary: Vocabulary, documents: Sequence[Document], most: int
) -> dict[str, list[int]]:
    """The word ids of the subjects that are talked about most."""
    counts = Counter(word for document in documents for word in set(document))
    found = {name: sorted(set(word_ids(text, vocabulary.ids))) for name, text in subjects.items()}
    usable = [name for name, ids in found.items() if len(counts.keys() & ids) >= _LEAST_ANCHORS]
    usable.sort(key=lambda name: -sum(counts[word] for word in found[name]))
    return {name: found[name] for name in usable[:most]}
