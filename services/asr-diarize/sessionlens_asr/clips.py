"""Finding the stretches of speech in a block of sound, and where it is safe to stop."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from sessionlens_asr.decoding import Pcm
from sessionlens_asr.words import Samples
from sessionlens_common.audio import RATE

PAD = RATE // 5  # of quiet around a clip, which keeps its first and last sounds whole
_VAD = VadOptions(threshold=0.4, min_silence_duration_ms=260, speech_pad_ms=1000 * PAD // RATE)
_FRAME = RATE // 20
_APART_DB = 10  # one stereo microphone between two people gives less than this
_LONGEST_WAIT = 20 * RATE


@dataclass(frozen=True, slots=True)
class Clip:
    start: int
    end: int
    side: int

    @property
    def samples(self) -> int:
        return self.end - self.start


def lanes(block: Pcm) -> dict[int, Samples]:
    """The sound by side: -1 and 1 where each person has a channel, and otherwise 0 for the mix."""
    sound: Samples = block.astype(np.float32) / np.float32(2**15)
    if sound.shape[1] == 2 and len(sound) > 5 * _FRAME:
        left, right = (_decibels(channel, smooth=5) for channel in sound.T)
        louder = np.maximum(left, right)
        apart = float(np.median(np.abs(left - right)[louder > louder.max() - 20]))
        if apart > _APART_DB:
            # Each microphone also hears the other person, faintly: that is silenced.
            return {
                side: _levelled(channel * _spread(lead > -min(apart / 2, 30), len(channel)))
                for side, channel, lead in zip(
                    (-1, 1), sound.T, (left - right, right - left), strict=True
                )
            }
    return {0: _levelled(sound.mean(1))}


def finished_clips(
    sound: dict[int, Samples], first: int, longest: int, final: bool
) -> tuple[list[Clip], int]:
    """The clips from sample `first` on that no later sound can lengthen, and where they stop."""
    length = len(next(iter(sound.values())))
    clips = [
        piece
        for side, lane in sound.items()
        for span in get_speech_timestamps(lane[first:], _VAD)
        for piece in _split(Clip(first + span["start"], first + span["end"], side), lane, longest)
    ]
    clips.sort(key=lambda clip: clip.start)
    if final:
        return clips, length
    ends = [clip.end for clip in clips]
    cut = min((c.start for c in clips if c.end >= length), default=max(length - RATE, first, *ends))
    earliest = cut
    for clip in reversed(clips):  # somebody on the other channel may be speaking across the cut
        if clip.start < earliest < clip.end - PAD:
            earliest = clip.start
    if cut - earliest < _LONGEST_WAIT:
        cut = earliest
    return [replace(c, end=min(c.end, cut)) for c in clips if c.start < cut - PAD // 2], cut


def _split(clip: Clip, lane: Samples, longest: int) -> Iterator[Clip]:
    """At its quietest moments, where a word is least likely to be cut."""
    while clip.samples > longest:
        low, high = clip.start + longest // 2, min(clip.start + longest, clip.end - RATE // 2)
        cut = low + _FRAME * int(_decibels(lane[low:high], smooth=3)[1:-1].argmin() + 1.5)
        yield replace(clip, end=cut + _FRAME // 2)
        clip = replace(clip, start=cut + _FRAME // 2)
    yield clip


def _decibels(sound: Samples, smooth: int) -> Samples:
    power = (sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME) ** 2).mean(1)
    smoothed = np.convolve(power, np.ones(smooth) / smooth, "same")
    levels: Samples = (10 * np.log10(smoothed + 1e-10)).astype(np.float32)
    return levels


def _spread(frames: np.ndarray, samples: int) -> np.ndarray:
    return np.pad(frames.repeat(_FRAME), (0, samples % _FRAME), "edge")


def _levelled(sound: Samples) -> Samples:
    """The models miss faint speech, such as a phone's on the far side of a room."""
    peak = float(np.quantile(np.abs(sound[::7]), 0.999)) if len(sound) else 1.0
    return sound * np.float32(np.clip(0.5 / (peak + 1e-9), 1, 30))
