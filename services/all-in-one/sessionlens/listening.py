"""Sends live sound to the gateway, and keeps each sample until the gateway has stored it."""

import asyncio
import json
import signal
import sys
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from sessionlens.client import Gateway
from sessionlens_common.audio import LARGEST_FRAME, RATE
from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.retry import persevere
from sessionlens_common.store.recording import new_id

FRAME = RATE // 8
_REFUSED = 1008


@dataclass
class Source:
    channels: int
    frames: AsyncIterator[bytes]


@contextmanager
def played(path: Path) -> Iterator[Source]:
    from sessionlens_asr.decoding import Recording

    async def frames() -> AsyncIterator[bytes]:
        due = time.monotonic()
        for block in recording.blocks(FRAME):
            due += len(block) / RATE
            await asyncio.sleep(due - time.monotonic())
            yield block.astype("<i2").tobytes()

    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    with file:
        recording = Recording(file)
        yield Source(recording.channels, frames())


@contextmanager
def microphone(device: str | None, channels: int) -> Iterator[Source]:
    try:
        import sounddevice
    except OSError:
        raise UserError(
            "the microphone needs PortAudio: on Debian, install libportaudio2"
        ) from None
    loop, heard = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def take(data: memoryview, *_: object) -> None:
        loop.call_soon_threadsafe(heard.put_nowait, bytes(data))

    async def frames() -> AsyncIterator[bytes]:
        stream.start()  # only once the gateway has found consent
        while True:
            try:
                yield await asyncio.wait_for(heard.get(), 5)
            except TimeoutError:
                raise UserError("the microphone has stopped: check its cable") from None

    try:
        stream = sounddevice.RawInputStream(RATE, FRAME, device, channels, "int16", callback=take)
    except (sounddevice.PortAudioError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"cannot open the microphone ({cause}): choose one with --device") from None
    try:
        yield Source(channels, frames())
    finally:
        stream.close()


class Sender:
    def __init__(self, gateway: Gateway, sid: str, channels: int) -> None:
        address = f"{str(gateway.http.base_url).rstrip('/')}/sessions/{sid}/audio"
        self._url = f"ws{address.removeprefix('http')}?channels={channels}"
        self._login = {"Authorization": gateway.http.headers["Authorization"]}
        self._held, self._stored = bytearray(), 0
        self._more, self._ended = asyncio.Event(), False

    async def take(self, frames: AsyncIterator[bytes]) -> None:
        try:
            async for frame in frames:
                self._held += frame
                self._more.set()
        finally:
            self._ended = True
            self._more.set()

    async def send(self) -> None:
        """Until all is stored. After `Unavailable`, call it again."""
        try:
            async with connect(
                self._url,
                additional_headers=self._login,
                proxy=None,
                compression=None,
                ping_interval=5,
                ping_timeout=10,
            ) as socket:
                while True:
                    stored = json.loads(await socket.recv())["received"]
                    del self._held[: stored - self._stored]
                    self._stored = stored
                    while not self._held:
                        if self._ended:
                            return
                        self._more.clear()
                        await self._more.wait()
                    await socket.send(bytes(self._held[:LARGEST_FRAME]))
        except InvalidStatus as refusal:
            if refusal.response.status_code < 500:
                with suppress(ValueError, KeyError):
                    raise UserError(json.loads(refusal.response.body)["detail"]) from None
                raise UserError(f"the server answered {refusal.response.status_code}") from None
            raise Unavailable(f"the gateway ({refusal.response.status_code})") from None
        except (OSError, WebSocketException) as error:
            if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code == _REFUSED:
                raise UserError(error.rcvd.reason) from None
            raise Unavailable(f"the gateway ({type(error).__name__})") from None


async def listen(gateway: Gateway, session: Mapping[str, object], source: Source) -> None:
    if not (await gateway.call("GET", "/site"))["audio"]:
        raise UserError("this site takes no audio")
    sid = (await gateway.call("POST", "/sessions", {**session, "key": new_id()}))["id"]
    print(f"Listening, as session {sid}. Ctrl-C ends it.", file=sys.stderr)
    sender = Sender(gateway, sid, source.channels)
    taking = asyncio.create_task(sender.take(source.frames))

    def finish(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one gives up
        taking.get_loop().call_soon_threadsafe(taking.cancel)

    signal.signal(signal.SIGINT, finish)
    try:
        await persevere("client", sender.send)
    finally:
        taking.cancel()
    await gateway.call("POST", f"/sessions/{sid}/end")
    with suppress(asyncio.CancelledError):
        await taking  # for its error, if the source failed
    print("All of the sound is stored, and the session has ended.", file=sys.stderr)
