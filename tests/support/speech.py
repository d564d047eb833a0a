"""Dialogues with known words and turns, spoken by Piper, and sound files to hold them."""

from dataclasses import dataclass
from functools import cache

import av
import numpy as np
from huggingface_hub import hf_hub_download
from scipy.signal import resample_poly

from sessionlens_common.audio import RATE
from tests.support.sessions import DISCLOSURE

VOICES = {"therapist": "john", "client": "ljspeech"}
SMALLEST = {"SESSIONLENS_WHISPER": "tiny"}
SCRIPT = [
    ("therapist", "Good to see you again. What would you like us to work on today?"),
    ("client", "My job, mostly. My manager moved the deadline and I have not slept well all week."),
    (
        "therapist",
        "So your work is asking more of you than it used to. How do you feel about that?",
    ),
    ("client", DISCLOSURE),
    ("therapist", "Thank you for telling me. Can you say more about what you have been thinking?"),
    ("client", "I told my sister about it over dinner, and she said that I should talk to you."),
]


@dataclass
class Dialogue:
    script: list
    lanes: np.ndarray  # a column for the therapist, and one for the client
    ends: list  # of each turn, in seconds

    @property
    def mixed(self):
        return self.lanes.sum(1)


@cache
def _voice(name):
    from piper_tts import PiperVoice

    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", f) for f in (file, f"{file}.json"))
    )


@cache
def say(voice, text):
    from piper_tts import SynthesisConfig

    chunks = list(_voice(voice).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0)))
    pause = np.zeros(chunks[0].sample_rate // 5)
    sound = np.concatenate([part for c in chunks for part in (c.audio_float_array, pause)][:-1])
    return 0.5 * resample_poly(sound, RATE, chunks[0].sample_rate).astype(np.float32)


def speak(script=SCRIPT, gap=0.6, voices=VOICES):
    parts, ends = [], []
    for speaker, text in script:
        sound = say(voices[speaker], text)
        parts.append(np.zeros((len(sound) + int(gap * RATE), 2), np.float32))
        parts[-1][: len(sound), int(speaker == "client")] = sound
        ends.append(sum(map(len, parts)) / RATE - gap)
    return Dialogue(list(script), np.concatenate(parts), ends)


def pcm(sound):
    return (np.clip(sound, -1, 1) * 32767).astype("<i2")


def save(path, sound, codec="pcm_s16le", rate=RATE, repeat=1, picture=False):
    """`sound` has one column a channel, or is flat. Its container follows the path's ending."""
    layout = "mono" if sound.ndim == 1 else "stereo"
    with av.open(str(path), "w") as out:
        track = out.add_stream(codec, rate, layout=layout)
        if picture:
            film = out.add_stream("mpeg4", 1, width=64, height=64)
            still = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))
            out.mux([*film.encode(still), *film.encode()])
        for _ in range(repeat):
            frame = av.AudioFrame.from_ndarray(pcm(sound).reshape(1, -1), "s16", layout)
            frame.sample_rate = RATE
            out.mux(track.encode(frame))
        out.mux(track.encode())
    return path
