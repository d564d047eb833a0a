"""Recordings, beside faster-whisper's defaults with the same weights.

The real speech is in the folder BENCH_AUDIO: `librispeech` has a folder for each reader and
transcripts.tsv, and `ami` has WAV files with their RTTM.
"""

import os
import time
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel

import sessionlens
from benchmarks.common import Row, cost, take
from benchmarks.speech_scores import compare, dialogue, diarization_error, samples
from sessionlens_asr.ear import Ear
from sessionlens_asr.models import Models
from sessionlens_asr.transcribe import transcribe
from sessionlens_common.audio import RATE
from sessionlens_common.codes import RISK
from sessionlens_common.readers import read_corpus
from sessionlens_common.settings import Settings
from sessionlens_common.transcript import Transcript
from tests.support.speech import save, speak
from tests.support.stack import COMMAND, ROOT, CannotStart

UNSEEN_UTTERANCES = range(3, 10)  # each reader's first three were tuned on
SPOKEN_TURNS, SPOKEN_RISKS = 120, 40


def real_speech(name: str) -> Path:
    if not (folder := Path(os.environ.get("BENCH_AUDIO", "")) / name).is_dir():
        raise CannotStart(f"BENCH_AUDIO names no folder with {name} in it")
    return folder


def readers() -> list[str]:
    return sorted(folder.name for folder in real_speech("librispeech").iterdir() if folder.is_dir())


def measure(_corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    names, settings = readers(), Settings(speech_threads=1)
    ear = Ear(settings)
    weights = Models(settings.speech_models, settings.whisper).whisper
    peer = WhisperModel(str(weights), "cpu", compute_type="int8", cpu_threads=1)

    def read_by(
        pair: Sequence[str], utterances: range
    ) -> tuple[Path, list[tuple[str, str]], float]:
        sound, script = dialogue(real_speech("librispeech"), pair, utterances)
        return save(folder / "a.wav", sound), [said[:2] for said in script], len(sound) / RATE

    # Each reader once, with the two systems in turn, so that both meet the same noisy machine.
    ours, theirs, spent, seconds = np.zeros(4), np.zeros(4), np.zeros(2), 0.0
    for pair in zip(names[::2], names[1::2], strict=False):
        file, script, length = read_by(pair, UNSEEN_UTTERANCES)
        times = [time.process_time()]
        turns = transcribe(ear, file).turns
        times.append(time.process_time())
        segments = [("", segment.text) for segment in peer.transcribe(samples(file))[0]]
        spent, seconds = spent + np.diff([*times, time.process_time()]), seconds + length
        ours += compare(script, [(turn.speaker, turn.text) for turn in turns])
        theirs += compare(script, segments)
    ratio, (wrong, peers_wrong) = spent[0] / spent[1], (100 * s[1] / s[0] for s in (ours, theirs))
    yield Row(
        f"CPU a second of speech, with speakers, whisper-{settings.whisper}, over {seconds:.0f} s",
        f"{spent[0] / seconds:.3f} s; the peer {spent[1] / seconds:.3f} s: {ratio:.2f}x",
        "half or less",
        ratio <= 0.5,
    )
    figure = f"{wrong:.1f}%; the peer {peers_wrong:.1f}%"
    yield Row("word error rate", figure, "at most a point worse", wrong <= peers_wrong + 1)

    by_pair = {}
    for pair in combinations(names, 2):
        file, script, _ = read_by(pair, UNSEEN_UTTERANCES[:3])
        by_pair[pair] = compare(script, [(t.speaker, t.text) for t in transcribe(ear, file).turns])
    *_, heard, right = sum(by_pair.values())
    worst = min(score[3] / score[2] for score in by_pair.values())
    figure = f"{right / heard:.1%} of {heard:,}; the worst pair {worst:.1%}"
    what = f"words given to the right reader, all {len(by_pair)} pairs"
    yield Row(what, figure, "98%", right >= 0.98 * heard)

    errors = {
        file.stem: diarization_error(file.with_suffix(".rttm"), transcribe(ear, file).turns)
        for file in sorted(real_speech("ami").glob("dev*.wav"))
    }
    wrong, speech = sum(errors.values())
    each = ", ".join(f"{name} {a / b:.1%}" for name, (a, b) in errors.items())
    figure = f"{wrong / speech:.1%} ({each})"
    yield Row("diarization error, AMI", figure, "under 15%", wrong < 0.15 * speech)


def drift(corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    """How far the codes move between a script and its spoken, recognised version."""
    ear = Ear(Settings())

    def both_ways(script: list[tuple[str, str]]) -> list[tuple[set[str], set[str]]]:
        spoken = speak(script)
        written = Transcript(turns=[{"speaker": who, "text": text} for who, text in script])
        heard = transcribe(ear, save(folder / "a.wav", spoken.mixed))
        first, second = (result.turns for result in sessionlens.analyze(written, heard))
        codes: list[set[str]] = [set() for _ in script]
        for turn in second:
            at = np.searchsorted(spoken.ends[:-1], (turn.start + turn.end) / 2)
            codes[at].update(turn.codes)
        return list(zip((set(turn.codes) for turn in first), codes, strict=True))

    said = list(chain(*take(corpora, SPOKEN_TURNS)))[:SPOKEN_TURNS]
    pairs = both_ways([(turn["speaker"], turn["text"]) for turn in said])
    kept, before, after = np.sum([(len(a & b), len(a), len(b)) for a, b in pairs], axis=0)
    yield Row(
        f"codes of {len(pairs)} turns, written against spoken",
        f"{sum(a == b for a, b in pairs)} turns the same; of {before} codes, "
        f"{before - kept} lost and {after - kept} added",
    )

    records = chain(*map(read_corpus, sorted((ROOT / "data" / "test").glob("*risk*.jsonl"))))
    risky = [t.text for r in records for t in r.turns if RISK in (getattr(t, "codes", None) or ())]
    chosen = risky[:: len(risky) // SPOKEN_RISKS][:SPOKEN_RISKS]
    question = ("therapist", "And how have things been for you since we last met?")
    pairs = both_ways([turn for text in chosen for turn in (question, ("client", text))])[1::2]
    written, spoken = (sum(RISK in pair[n] for pair in pairs) for n in (0, 1))
    yield Row(f"flags on {len(pairs)} disclosures", f"{written} written, {spoken} spoken")


def long(_corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    sound, _ = dialogue(real_speech("librispeech"), readers()[:2], UNSEEN_UTTERANCES, gap=0.5)
    peaks = []
    for minutes in (10, 240):
        repeat = round(60 * minutes * RATE / len(sound))
        file = save(folder / "long.flac", sound, "flac", repeat=repeat)
        spent = cost([*COMMAND, "analyze", file, "--json"])
        peaks.append(spent.megabytes)
        figure = f"{spent.seconds:,.0f} s, {spent.megabytes:,.0f} MB"
        yield Row(f"analyze a recording of {minutes} minutes", figure)
    met = peaks[1] < min(1500, 1.1 * peaks[0])
    yield Row("their memory", f"{peaks[1] / peaks[0]:.2f}x", "within 10%, and under 1.5 GB", met)
