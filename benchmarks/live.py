"""Live sessions, each sending its turns over HTTP and following them over WebSocket."""

import asyncio
import json
import random
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack

import httpx
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.common import Turns
from tests.support.clinic import Clinic

PAUSE = 5.0  # seconds between a session's turns


async def delays(
    clinic: Clinic, scripts: Iterator[Turns], sessions: int, turns: int
) -> list[float]:
    """For every client turn, the seconds from its acknowledgement to its pushed suggestion."""
    chance, follower = random.Random(0), clinic.headers("sue")
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(
            httpx.AsyncClient(base_url=clinic.url, headers=clinic.headers("tess"), trust_env=False)
        )
        talks = []
        for _ in range(sessions):
            sid = (await http.post("/sessions", json={})).raise_for_status().json()["id"]
            url = f"{clinic.url.replace('http', 'ws')}/sessions/{sid}/follow"
            socket = connect(url, additional_headers=follower, proxy=None)
            script = next(scripts)
            first = chance.randrange(max(1, len(script) - turns))
            said = script[first : first + turns]
            talks.append((sid, await stack.enter_async_context(socket), said))
        began = time.perf_counter()
        found = await asyncio.gather(
            *(_talk(http, *talk, began + chance.uniform(0, PAUSE)) for talk in talks)
        )
    return [delay for session in found for delay in session]


async def _talk(
    http: httpx.AsyncClient, sid: str, socket: ClientConnection, script: Turns, start: float
) -> list[float]:
    acknowledged: dict[int, float] = {}
    pushed: dict[int, float] = {}

    async def speak() -> None:
        # On a timetable, so that a slow answer cannot thin the load.
        for index, turn in enumerate(script):
            await asyncio.sleep(start + index * PAUSE - time.perf_counter())
            body = {"index": index, "turns": [turn]}
            (await http.post(f"/sessions/{sid}/turns", json=body)).raise_for_status()
            acknowledged[index] = time.perf_counter()

    async def listen() -> None:
        while len(pushed) < len(script):
            for turn in json.loads(await socket.recv())["turns"]:
                if turn["status"] == "done":
                    pushed.setdefault(turn["index"], time.perf_counter())

    await asyncio.wait_for(asyncio.gather(speak(), listen()), PAUSE * len(script) + 120)
    return [
        pushed[at] - acknowledged[at] for at, t in enumerate(script) if t["speaker"] == "client"
    ]
