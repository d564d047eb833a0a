"""Approved therapist responses, retrieved by topic and by what the client just said."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sessionlens_policy.state import Floats

EXAMPLES = "examples"
_TEXTS = f"{EXAMPLES}/texts.json"
_CONTEXTS = f"{EXAMPLES}/contexts.npy"


class Examples:
    def __init__(self, part: Path) -> None:
        self._texts: list[list[str]] = json.loads((part / _TEXTS).read_bytes())
        ends = np.cumsum([len(texts) for texts in self._texts])
        self._contexts = np.split(np.load(part / _CONTEXTS).astype(np.float32), ends[:-1])

    def nearest(self, topic: int, context: Floats) -> str | None:
        """The response on this topic that answered the most similar client turn."""
        texts = self._texts[topic]
        return texts[int((self._contexts[topic] @ context).argmax())] if texts else None


def write_examples(part: Path, topics: int, found: Sequence[tuple[int, str, Floats]]) -> None:
    """Each example is a topic, a response, and the vector of the client turn that it answered."""
    ordered = sorted(found, key=lambda example: example[0])
    texts = [[text for topic, text, _ in ordered if topic == wanted] for wanted in range(topics)]
    contexts = [vector / (np.linalg.norm(vector) or 1) for _, _, vector in ordered]
    (part / EXAMPLES).mkdir(exist_ok=True)
    (part / _TEXTS).write_text(json.dumps(texts, indent=0), encoding="utf-8")
    np.save(part / _CONTEXTS, np.array(contexts, np.float16))
