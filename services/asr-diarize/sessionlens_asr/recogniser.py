"""Whisper, on windows no longer than the speech in them.

Its encoder's cost grows faster than its input, and it is made for 30 seconds. Half of that costs
a quarter as much, but now and then makes it loop or skip, so each answer is checked, and a doubtful
one is asked for again in the usual way.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer

from sessionlens_asr.clips import PAD, Clip
from sessionlens_asr.words import Samples, Word
from sessionlens_common.audio import RATE

WINDOW = 14 * RATE  # of speech
_SHORTEST_CONTEXT, _FULL_CONTEXT = 8, 30  # seconds
_BATCH = 8
_HOP = 160
_MOST_TOKENS_A_SECOND = 8
_LONGEST_SKIP = 2.5  # seconds of speech without a word
_LONGEST_WORD = 0.8


@dataclass(slots=True)
class _Reading:
    words: list[Word]
    looped: bool
    score: float  # mean log probability
    silent: float  # the probability that nobody speaks


class Recogniser:
    def __init__(self, folder: Path, device: str, threads: int, workers: int = 1) -> None:
        self._whisper = WhisperModel(
            str(folder), device, compute_type="int8", cpu_threads=threads, num_workers=workers
        )
        self._model = self._whisper.model
        self._tokens = Tokenizer(
            self._whisper.hf_tokenizer, self._model.is_multilingual, "transcribe", "en"
        )

    def recognise(
        self, sound: dict[int, Samples], clips: Sequence[Clip], check_language: bool
    ) -> list[list[Word]]:
        """Each clip's words, timed from the start of `sound`."""
        windows = list(_packed(clips))
        found: dict[Clip, list[Word]] = {}
        for at in range(0, len(windows), _BATCH):
            batch = windows[at : at + _BATCH]
            audio = [np.concatenate([sound[c.side][c.start : c.end] for c in w]) for w in batch]
            seconds = max(_SHORTEST_CONTEXT, max(map(len, audio)) // RATE + 2)
            if self._model.device != "cpu":
                seconds = _FULL_CONTEXT  # a GPU saves nothing by less
            readings = self._read(audio, seconds, 1, check_language)
            for window, speech, reading in zip(batch, audio, readings, strict=True):
                if _doubtful(reading, len(speech) / RATE):
                    [again] = self._read([speech], _FULL_CONTEXT, 3, False)
                    reading = max(again, reading, key=_merit)
                found |= _placed(window, _credible(reading))
        return [found[clip] for clip in clips]

    def _read(
        self, audio: Sequence[Samples], seconds: int, beams: int, check_language: bool
    ) -> list[_Reading]:
        encoded, tokens = self._encode(audio, seconds), self._tokens
        most = 12 + _MOST_TOKENS_A_SECOND * max(map(len, audio)) // RATE
        results = self._model.generate(
            encoded,
            [[*tokens.sot_sequence, tokens.no_timestamps]] * len(audio),
            beam_size=beams,
            max_length=2 * most,  # it generates half of this
            return_scores=True,
            return_no_speech_prob=True,
            suppress_tokens=[-1, *tokens.non_speech_tokens],
        )
        said = [[t for t in result.sequences_ids[0] if t < tokens.eot] for result in results]
        frames = [len(speech) // _HOP for speech in audio]
        alignments = self._whisper.find_alignment(tokens, said, encoded, frames)
        foreign = check_language and self._model.is_multilingual and self._is_foreign(encoded)
        readings = []
        for result, ids, timed in zip(results, said, alignments, strict=True):
            text = tokens.decode(ids).encode()
            looped = len(ids) >= most - 4 or len(text) > 2 * len(zlib.compress(text))
            words = _words(timed, foreign)
            readings.append(_Reading(words, looped, result.scores[0], result.no_speech_prob))
        return readings

    def _is_foreign(self, encoded: ctranslate2.StorageView) -> bool:
        """The first window speaks for its batch."""
        if self._model.device == "cpu":
            encoded = ctranslate2.StorageView.from_array(np.array(encoded)[:1].copy())
        return bool(self._model.detect_language(encoded)[0][0][0] != "<|en|>")

    def _encode(self, audio: Sequence[Samples], seconds: int) -> ctranslate2.StorageView:
        padded = (np.pad(speech, (0, seconds * RATE - len(speech))) for speech in audio)
        mels = [self._whisper.feature_extractor(p)[:, : seconds * RATE // _HOP] for p in padded]
        if self._model.device != "cpu":
            return self._whisper.encode(np.stack(mels))
        # One at a time, attention stays in the processor's cache. Decoding gains from a batch.
        states = np.concatenate([np.array(self._whisper.encode(mel)) for mel in mels])
        return ctranslate2.StorageView.from_array(states)


def _packed(clips: Sequence[Clip]) -> Iterator[list[Clip]]:
    window: list[Clip] = []
    for clip in clips:
        if window and sum(c.samples for c in (*window, clip)) > WINDOW:
            yield window
            window = []
        window.append(clip)
    if window:
        yield window


def _words(timed: Sequence[dict[str, object]], foreign: bool) -> list[Word]:
    """Whisper times a comma, or the rest of "well-known", as a word of its own."""
    words: list[Word] = []
    for piece in timed:
        text, start, end = str(piece["word"]), float(piece["start"]), float(piece["end"])  # type: ignore[arg-type]
        sounded = bool(re.search(r"\w", text))
        if words and (not text.startswith(" ") or not re.search(r"\w", words[-1].text)):
            words[-1].text += text
            words[-1].end = end if sounded else words[-1].end
        else:
            sure = float(piece["probability"])  # type: ignore[arg-type]
            words.append(Word(text.strip(), start, end, sure, foreign=foreign))
    return [word for word in words if re.search(r"\w", word.text)]


def _doubtful(reading: _Reading, seconds: float) -> bool:
    starts = [0.0, *(word.start for word in reading.words), seconds]
    return reading.looped or float(np.diff(starts).max()) > _LONGEST_SKIP


def _merit(reading: _Reading) -> tuple[bool, float]:
    return not reading.looped, sum(word.sure - 0.3 for word in reading.words)


def _credible(reading: _Reading) -> list[Word]:
    if reading.silent > 0.6 and reading.score < -0.8:
        return []
    if reading.looped:  # its repeats take no time, since nothing was said for them
        return [word for word in reading.words if word.end - word.start > 0.05]
    return reading.words


def _placed(window: Sequence[Clip], words: Sequence[Word]) -> dict[Clip, list[Word]]:
    """From a window's time to the recording's. A word after a pause is timed from the pause."""
    edges = [edge / RATE for edge in accumulate((clip.samples for clip in window), initial=0)]
    placed: dict[Clip, list[Word]] = {clip: [] for clip in window}
    for word in words:
        heart = max((word.start + word.end) / 2, word.end - 0.15)
        at = int(np.searchsorted(edges[1:-1], heart))
        clip, shift = window[at], window[at].start / RATE - edges[at]
        low, high = (clip.start + PAD // 2) / RATE, (clip.end - PAD // 2) / RATE
        end = min(max(word.end + shift, low + 0.05), high)
        word.start, word.end = min(max(word.start + shift, end - _LONGEST_WORD, low), end), end
        word.side = clip.side
        placed[clip].append(word)
    return placed
