"""What each word's speaker sounds like.

A word is too short to tell a voice by, so it takes its phrase's. A phrase ends with a sentence, at
a pause, or where the segmenter hears somebody else. A short one also borrows from the phrases that
the segmenter gives to the same person. Only a short one: it often takes two men for one.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.lib.stride_tricks import sliding_window_view

from sessionlens_asr.words import Samples, Word
from sessionlens_common.audio import RATE
from sessionlens_common.onnx import open_model

CONTEXT = 10 * RATE  # the segmenter's window
_STEP = CONTEXT // 2
_HOP, _FFT = 160, 400
_PIECE = 160  # frames: what the voice encoder was trained on
_LEVEL = 10 ** (-30 / 10)  # and the power that it was trained at
_PAUSE = 0.15
_LEAD_IN = 2 * RATE  # stands for the phrase before the first
_SHORTEST_WORD = 0.08
# Which of three people speak, for each of the segmenter's classes.
_SPEAKING = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)


class Voices:
    def __init__(self, segmenter: Path, encoder: Path) -> None:
        self._segmenter, self._encoder = open_model(segmenter), open_model(encoder)
        self._filters = FeatureExtractor.get_mel_filters(RATE, _FFT, 40).astype(np.float32).T
        self._taper = np.hanning(_FFT + 1)[:-1].astype(np.float32)

    def describe(self, lane: Samples, words: Sequence[Word]) -> None:
        """Give each word its voice. One that nobody is heard to say keeps a weight of zero."""
        spans = np.array([(w.start, max(w.end, w.start + _SHORTEST_WORD)) for w in words]) * RATE
        spans = spans.astype(int)
        lead_in = spans[0, 0] - np.array([[_LEAD_IN, RATE // 10]])
        both = self._shares(lane, np.concatenate([lead_in, spans]))
        earlier, shares = both[:, 0], both[:, 1:]  # window, word, person
        heard = shares.sum(2)
        together = np.einsum("wip,wjp->ij", shares, shares) / (heard.T @ heard + 1e-6)
        edges = [0, *(n for n in range(1, len(words)) if _breaks(words, n, together)), len(words)]
        phrases = [slice(*pair) for pair in pairwise(edges)]
        sounds = [lane[spans[p, 0].min() : spans[p, 1].max()] for p in phrases]
        own = np.array([self._embed(sound) for sound in sounds])
        trust = np.array([min(1.0, len(sound) / _HOP / _PIECE) for sound in sounds])
        for phrase, voice, sure in zip(phrases, own, trust, strict=True):
            kin = np.array([together[phrase, other].mean() for other in phrases]) ** 3 * trust
            voice = _unit(sure * voice + (1 - sure) * _unit(kin @ own))
            now = shares[:, phrase].mean(1)
            words[phrase.start].change, earlier = _change(earlier, now), now
            for word, level in zip(words[phrase], heard.max(0)[phrase], strict=True):
                word.voice = voice
                if level > 0.2:
                    word.weight = float(sure * max(word.end - word.start, _SHORTEST_WORD))

    def _shares(self, lane: Samples, spans: np.ndarray) -> Samples:
        """In overlapping windows: how much of each word each of three people says."""
        last = min(len(lane), int(spans.max()) + RATE // 2)
        found = []
        for end in range(last, 0, -_STEP):
            middles = spans.mean(1)
            inside = np.flatnonzero((middles > end - CONTEXT) & (middles <= end))
            if len(inside):
                window = lane[max(0, end - CONTEXT) : end]
                padded = np.pad(window, (CONTEXT - len(window), 0))
                [logits] = self._segmenter.run(None, {"input_values": padded[None, None]})[0]
                speaking = np.exp(logits) @ _SPEAKING
                frames = ((spans - end + CONTEXT) * len(logits) // CONTEXT).clip(0, len(logits) - 1)
                found.append(np.zeros((len(spans), 3), np.float32))
                for at in inside:
                    found[-1][at] = speaking[frames[at, 0] : frames[at, 1] + 1].mean(0)
            if end - CONTEXT < spans.min():
                break
        return np.array(found or [np.zeros((len(spans), 3), np.float32)])

    def _embed(self, sound: Samples) -> Samples:
        gain = np.sqrt(_LEVEL * len(sound) / (sound @ sound + 1e-9))
        sound = np.pad(sound * np.float32(gain), _FFT // 2)
        frames = sliding_window_view(sound, _FFT)[::_HOP] * self._taper
        mels = (np.abs(np.fft.rfft(frames)) ** 2).astype(np.float32) @ self._filters
        count, length = max(1, round(len(mels) / _PIECE + 0.3)), min(len(mels), _PIECE)
        starts = np.linspace(0, len(mels) - length, count).astype(int)
        pieces = np.stack([mels[start : start + length] for start in starts], 1)
        lengths = np.full(count, length, np.int32)
        [vectors] = self._encoder.run(None, {"x0": pieces, "lengths": lengths})
        return _unit(np.sum([_unit(vector) for vector in vectors], axis=0))


def _breaks(words: Sequence[Word], at: int, together: Samples) -> bool:
    before = words[at - 1]
    paused = words[at].start - before.end > _PAUSE
    return before.ends_sentence or paused or bool(together[at - 1, at] < 0.5)


def _change(before: Samples, after: Samples) -> float:
    """From each window's shares of two phrases. It is 0 where no window hears both."""
    both = float(before.sum(1) @ after.sum(1))
    return round((both - float((before * after).sum())) / (both + 0.02), 2)


def _unit(vector: Samples) -> Samples:
    unit: Samples = (vector / (np.linalg.norm(vector) + 1e-9)).astype(np.float32)
    return unit
