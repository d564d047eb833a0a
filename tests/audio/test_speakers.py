from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionlens_asr import dialogue
from sessionlens_asr.speakers import _best_path
from sessionlens_asr.words import VOICE_SIZE, Word, pack, unpack

amounts = st.floats(-3, 3, width=16)


def spoken(voices):
    """Five one-word sentences a turn, each in a noisy copy of the turn's voice."""
    chance, words = np.random.default_rng(0), []
    for at, voice in enumerate(np.repeat(voices, 5)):
        vector = np.eye(VOICE_SIZE)[voice] + chance.normal(0, 0.02, VOICE_SIZE)
        unit = (vector / np.linalg.norm(vector)).astype(np.float32)
        words.append(Word(f"W{at}.", at, at + 0.9, weight=0.9, voice=unit))
    return words


@given(st.lists(st.tuples(amounts, amounts), min_size=1, max_size=7))
def test_the_path_is_the_best_of_all(steps):
    evidence, costs = np.array(steps).T

    def worth(labels):
        return evidence @ labels - costs[1:] @ (np.diff(np.array(labels, int)) != 0)

    best = max(map(worth, product((False, True), repeat=len(steps))))
    assert worth(_best_path(evidence, costs[1:])) == pytest.approx(best)


@given(st.lists(st.integers(0, 1), min_size=1, max_size=30), st.integers(1, 12))
def test_live_keeps_every_word_in_order_with_its_own_voice(voices, step):
    words, turns, settled = spoken(voices), [], False
    for at in range(0, len(words), step):
        turns, settled, _ = dialogue.carry_on(turns, words[at : at + step], settled, True)
    heard = [(text, said.speaker) for said in turns for text in said.words.text.split()]
    assert [text for text, _ in heard] == [word.text for word in words]
    pairs = set(zip(np.repeat(voices, 5), (speaker for _, speaker in heard), strict=True))
    assert len(pairs) == len(set(voices)) == len({speaker for _, speaker in pairs})


@given(st.lists(st.tuples(st.text(), amounts, amounts), max_size=5))
def test_a_checkpoint_gives_back_its_words(rows):
    assert [(w.text, w.start, w.end) for w in unpack(pack([Word(*r) for r in rows]))] == rows
