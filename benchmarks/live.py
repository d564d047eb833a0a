"""Live sessions, each sending its turns over HTTP and following them over WebSocket."""

import asyncio
import json
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing
from http.client import HTTPConnection
from typing import Any

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.common import Turns
from tests.support.clinic import Clinic
from tests.support.sessions import AGREED

PAUSE = 5.0  # seconds between a session's turns


class Sender(HTTPConnection):
    """On http.client, since httpx would take a tenth of the machine under test."""

    def __init__(self, clinic: Clinic) -> None:
        super().__init__(clinic.url.removeprefix("http://"))
        self._headers = clinic.headers("tess") | {"Content-Type": "application/json"}

    def post(self, path: str, body: object) -> tuple[Any, float]:
        """The answer, and when it came."""
        self.request("POST", path, json.dumps(body).encode(), self._headers)
        answer = self.getresponse()
        assert answer.status < 300, answer.read()
        return json.load(answer), time.perf_counter()


async def delays(
    clinic: Clinic, scripts: Iterator[Turns], sessions: int, turns: int
) -> list[float]:
    """For every client turn, the seconds from its acknowledgement to its pushed suggestion."""
    chance, follower = random.Random(0), clinic.headers("sue")
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(sessions))
    async with AsyncExitStack() as stack:
        talks = []
        for _ in range(sessions):
            sender = stack.enter_context(closing(Sender(clinic)))
            sid = sender.post("/sessions", AGREED)[0]["id"]
            url = f"{clinic.url.replace('http', 'ws')}/sessions/{sid}/follow"
            socket = connect(url, additional_headers=follower, proxy=None)
            script = next(scripts)
            first = chance.randrange(max(1, len(script) - turns))
            said = script[first : first + turns]
            talks.append((sender, sid, await stack.enter_async_context(socket), said))
        began = time.perf_counter()
        found = await asyncio.gather(
            *(_talk(*talk, began + chance.uniform(0, PAUSE)) for talk in talks)
        )
    return [delay for session in found for delay in session]


async def _talk(
    sender: Sender, sid: str, socket: ClientConnection, script: Turns, start: float
) -> list[float]:
    acknowledged: dict[int, float] = {}
    pushed: dict[int, float] = {}

    async def speak() -> None:
        # On a timetable, so that a slow answer cannot thin the load.
        for index, turn in enumerate(script):
            await asyncio.sleep(start + index * PAUSE - time.perf_counter())
            body = {"index": index, "turns": [turn]}
            path = f"/sessions/{sid}/turns"
            _, acknowledged[index] = await asyncio.to_thread(sender.post, path, body)

    async def listen() -> None:
        while len(pushed) < len(script):
            for turn in json.loads(await socket.recv())["turns"]:
                if turn["status"] == "done":
                    pushed.setdefault(turn["index"], time.perf_counter())

    await asyncio.wait_for(asyncio.gather(speak(), listen()), PAUSE * len(script) + 120)
    return [
        pushed[at] - acknowledged[at] for at, t in enumerate(script) if t["speaker"] == "client"
    ]
