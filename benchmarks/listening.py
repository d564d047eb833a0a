"""Live sound at its real pace, through `sessionlens listen` and the embedded platform."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil
from websockets.sync.client import connect

from benchmarks.common import Row
from benchmarks.speech import UNSEEN_UTTERANCES, readers, real_speech
from benchmarks.speech_scores import compare, dialogue
from sessionlens_asr.ear import Ear
from sessionlens_asr.transcribe import transcribe
from sessionlens_common.audio import RATE
from sessionlens_common.settings import Settings
from tests.support.clinic import Clinic
from tests.support.speech import save
from tests.support.stack import COMMAND, wait_for

MINUTES = float(os.environ.get("BENCH_LIVE_MINUTES", 50))
GAP = 0.3  # seconds between turns, besides the readers' own


def measure(_corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    sound, script = dialogue(real_speech("librispeech"), readers()[:2], UNSEEN_UTTERANCES, GAP)
    rounds, settings = max(1, round(60 * MINUTES * RATE / len(sound))), Settings()
    said = [turn[:2] for turn in script]
    filed = transcribe(Ear(settings), save(folder / "once.wav", sound)).turns
    words, errors, *_ = compare(said, [(turn.speaker, turn.text) for turn in filed])

    clinic = Clinic(folder, {"SESSIONLENS_WHISPER": settings.whisper})
    try:
        server = psutil.Process(clinic.open([None]).services[None].popen.pid)
        _listen(clinic, save(folder / "warm-up.wav", sound[: 3 * RATE]))
        before = sum(server.cpu_times()[:2])
        turns, delays = _listen(clinic, save(folder / "live.wav", sound, repeat=rounds))
        share = (sum(server.cpu_times()[:2]) - before) / (rounds * len(sound) / RATE)
    finally:
        clinic.close()

    minutes, tenth = rounds * len(sound) / RATE / 60, max(1, len(delays) // 10)
    for what, some in ((f"{minutes:.0f} minutes", delays), ("their last tenth", delays[-tenth:])):
        median, p95 = np.percentile(some, [50, 95])
        figure = f"p95 {p95:.2f} s, median {median:.2f} s, {len(some)} turns"
        yield Row(f"from a turn's last word to its results, {what}", figure, "2 s", p95 <= 2)
    total, wrong, heard, right = compare(said * rounds, [(t["speaker"], t["text"]) for t in turns])
    live, file = 100 * wrong / total, 100 * errors / words
    figure = f"{live:.1f}%; the file {file:.1f}%"
    yield Row("live word error rate", figure, "within three points", live <= file + 3)
    yield Row("live words given to the right reader", f"{right / heard:.1%}")
    yield Row("CPU of a live stream", f"{share:.2f} cores, so {1 / share:.1f} streams a core")


def _listen(clinic: Clinic, file: Path) -> tuple[list[dict], list[float]]:
    """The turns, and for each the wait until it was first pushed whole, with its results."""
    command = [*COMMAND, "listen", str(file), "--consent=analysis"]
    turns, pushed, began = {}, {}, float("inf")
    with subprocess.Popen(command, env=clinic.environment("tess")), clinic.client("sue") as sue:
        [session] = wait_for(lambda: sue.get("/sessions?under_way=1").json(), "it", pause=0.01)
        url = f"{clinic.url.replace('http', 'ws')}/sessions/{session['id']}/follow"
        with connect(url, additional_headers=clinic.headers("sue"), proxy=None) as socket:
            while not session["ended_at"] or session["finished"] < session["turns"]:
                update, now = json.loads(socket.recv()), time.monotonic()
                session = update["session"]
                if session["audio"] and session["audio"]["seconds"]:
                    began = min(began, now - session["audio"]["seconds"])  # none is sent early
                for turn in update["turns"]:
                    turns[turn["index"]] = turn
                    if turn["status"] == "done":
                        pushed.setdefault((turn["index"], turn["text"]), now)
    delays = [pushed[at, turn["text"]] - began - turn["end"] for at, turn in turns.items()]
    return list(turns.values()), delays
