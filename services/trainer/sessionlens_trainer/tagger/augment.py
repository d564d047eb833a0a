"""Changes that keep a turn's codes and make written examples look like transcribed speech."""

import random
import re
from dataclasses import replace

import numpy as np

from sessionlens_tagger.passages import Passage
from sessionlens_trainer.evaluation.swaps import unpunctuated
from sessionlens_trainer.tagger.examples import Example

FILLERS = ("um", "uh", "you know", "like", "I mean", "kind of", "so")
OPENERS = ("Okay.", "Yeah.", "Mm-hmm.", "Right.", "Well,", "So,", "Um,", "And")
SHORTEST_PADDED = 6  # words: an added "yeah" would change what a shorter turn says


def roughen(example: Example, rng: random.Random) -> Example:
    text, before, after = example.passage
    words = text.split()
    if len(words) >= SHORTEST_PADDED and rng.random() < 0.3:
        for _ in range(1 + len(words) // 25):
            at = rng.randrange(len(words))
            words.insert(at, rng.choice(FILLERS) if rng.random() < 0.6 else words[at])
        if rng.random() < 0.3:
            words.insert(0, rng.choice(OPENERS))
    parts = [" ".join(words), before, after]
    style = rng.random()
    if style < 0.2:
        parts = [unpunctuated(part) for part in parts]
    if style < 0.06:  # as people type
        parts = [re.sub("['’]", "", part) for part in parts]
    return replace(example, passage=Passage(*parts))


def bury(example: Example, filler: Example, rng: random.Random) -> Example:
    """The turn between two sentences of another. A code of either applies to the whole."""
    around = sentences(filler.passage.text)
    at = rng.randint(0, len(around))
    text = " ".join([*around[:at], example.passage.text, *around[at:]])
    either = np.fmax(example.targets, filler.targets)
    unknown = np.isnan(example.targets + filler.targets) & (either < 0.5)
    targets = np.where(unknown, np.nan, either).astype(np.float32)
    return replace(example, passage=example.passage._replace(text=text), targets=targets)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?!])\s+", text)
