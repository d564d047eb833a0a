"""Sends archived sessions to the gateway. What it has sent before, it finds and goes on from."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from sessionlens.client import Gateway, Refused
from sessionlens.sources import voice
from sessionlens_common.audio import is_recording
from sessionlens_common.errors import UserError
from sessionlens_common.readers import SUFFIXES, read_file
from sessionlens_common.transcript import Transcript, Turn

WORDS_A_SECOND = 2.5
TURNS_A_REQUEST, CHARACTERS_A_REQUEST = 500, 400_000


@dataclass
class Sound:
    path: Path
    voice: str | None

    @property
    def id(self) -> str:
        return self.path.stem

    def checksum(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


Found = Transcript | Sound | UserError


@dataclass
class Replay:
    gateway: Gateway
    speed: float | None  # None is flat out
    stated: Mapping[str, object]  # of every session, over what its file says
    progress: Callable[[int, int], None]  # turns newly found, turns newly analysed
    report: Callable[[str], None]
    sessions: int = 0
    faults: int = 0

    async def run(self, found: Iterator[Found], parallel: int) -> None:
        """Each sender waits for its session's results, which bounds the backlog."""
        reading = asyncio.Lock()

        async def sender() -> None:
            while True:
                async with reading:
                    transcript = await asyncio.to_thread(next, found, None)
                if transcript is None:
                    return
                if isinstance(transcript, UserError):
                    self._fail(str(transcript))
                    continue
                try:
                    if isinstance(transcript, Sound):
                        await self._upload(transcript)
                    else:
                        await self._send(transcript)
                except Refused as refusal:
                    if refusal.status == 401:
                        raise
                    self._fail(f"{transcript.id}: {refusal}")

        await asyncio.gather(*(sender() for _ in range(parallel)))

    async def _send(self, transcript: Transcript) -> None:
        for note in transcript.notes:
            self.report(f"{transcript.id}: {note}")
        known = {"client", "therapist", "condition", "number", "date"}
        session = await self._open(
            _key(transcript), transcript.model_dump(mode="json", include=known)
        )
        path, turns = f"/sessions/{session['id']}", transcript.turns
        self.progress(len(turns), 0)

        sent, analysed = session["turns"], 0
        due = [at / self.speed for at in _spoken_by(turns)] if self.speed else [0.0] * len(turns)
        began = time.monotonic() - (due[sent - 1] if sent else 0)
        while sent < len(turns):
            await asyncio.sleep(max(0, began + due[sent] - time.monotonic()))
            chunk = _chunk(turns, sent, due, max(due[sent], time.monotonic() - began))
            body = [t.model_dump(include={"speaker", "text", "start", "end"}) for t in chunk]
            await self.gateway.call("POST", f"{path}/turns", {"index": sent, "turns": body})
            sent += len(chunk)
            if self.speed:
                self.progress(0, sent - analysed)
                analysed = sent
        await self.gateway.call("POST", f"{path}/end")

        pause = 0.1
        while analysed < len(turns) or session["finished"] < len(turns):
            session = await self.gateway.call("GET", path)
            self.progress(0, session["finished"] - analysed)
            analysed = session["finished"]
            if analysed < len(turns):
                await asyncio.sleep(pause := min(1.5 * pause, 2))
        self.sessions += 1

    async def _upload(self, sound: Sound) -> None:
        try:
            session = await self._open(await asyncio.to_thread(sound.checksum), {})
        except OSError as error:
            self._fail(f"{sound.path}: {error.strerror}")
            return
        path, asked = f"/sessions/{session['id']}", {"suffix": sound.path.suffix}
        if not session["audio"] or session["audio"]["state"] in ("receiving", "failed"):
            asked |= {"therapist": sound.voice} if sound.voice else {}
            await self.gateway.upload(f"{path}/recording", asked, sound.path)
        told = 0.0
        while True:
            session = await self.gateway.call("GET", path)
            audio = session["audio"]
            if session["ended_at"] and session["finished"] == session["turns"]:
                break
            if audio["transcribed"] > told and audio["seconds"]:
                told = audio["transcribed"]
                self.report(f"{sound.id}: {min(1, told / audio['seconds']):.0%} transcribed")
            await asyncio.sleep(0.5)
        if audio["error"]:
            self._fail(f"{sound.id}: {audio['error']}")
            return
        for reason in session["unreliable"]:
            self.report(f"{sound.id}: unreliable. {reason}")
        self.progress(session["turns"], session["turns"])
        self.sessions += 1

    async def _open(self, key: str, known: Mapping[str, object]) -> Any:
        given = (*known.items(), *self.stated.items())
        session = {name: value for name, value in given if value not in (None, "")}
        return await self.gateway.call("POST", "/sessions", session | {"key": key, "archive": True})

    def _fail(self, message: str) -> None:
        self.faults += 1
        self.report(f"error: {message}")


def archive(
    paths: Iterable[Path], therapist: str | None, report: Callable[[str], None]
) -> Iterator[Found]:
    for path in paths:
        files = [path]
        if path.is_dir():
            # Hidden files, and Office's lock files, are nobody's session.
            inside = [f for f in sorted(path.rglob("[!.~]*")) if f.is_file()]
            files = [
                file for file in inside if file.suffix.lower() in SUFFIXES or is_recording(file)
            ]
            if not files:
                yield UserError(f"{path}: the folder holds no transcript or recording")
            elif skipped := set(inside) - set(files):
                kinds = ", ".join(sorted({file.suffix.lower() or "no ending" for file in skipped}))
                report(f"{path}: left out {len(skipped)} of its files, which are not read: {kinds}")
        for file in files:
            if not is_recording(file):
                yield from read_file(file, therapist)
            elif isinstance(chosen := voice(file, therapist), UserError):
                yield chosen
            else:
                yield Sound(file, chosen)


def _key(transcript: Transcript) -> str:
    content = (transcript.id, transcript.number, [(t.speaker, t.text) for t in transcript.turns])
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def _spoken_by(turns: Sequence[Turn]) -> list[float]:
    """Seconds from the start to each turn's end, guessed from its words if it has no times."""
    origin = next((turn.start for turn in turns if turn.start is not None), 0.0)

    def finish(previous: float, turn: Turn) -> float:
        start = previous if turn.start is None else turn.start - origin
        guess = start + len(turn.text.split()) / WORDS_A_SECOND
        return max(previous, guess if turn.end is None else turn.end - origin)

    return list(accumulate(turns, finish, initial=0.0))[1:]


def _chunk(turns: Sequence[Turn], first: int, due: Sequence[float], now: float) -> Sequence[Turn]:
    stop, size = first, 0
    while stop < min(len(turns), first + TURNS_A_REQUEST) and due[stop] <= now:
        size += len(turns[stop].text)
        if size > CHARACTERS_A_REQUEST:
            break
        stop += 1
    return turns[first:stop]
