"""`sessionlens demo`: the embedded platform, with a fictional clinic and one session live."""

import asyncio
import secrets
import socket
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from sessionlens_common import logs
from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.readers import read_corpus, read_file
from sessionlens_common.retry import persevere
from sessionlens_common.settings import Settings
from sessionlens_common.store import schema
from sessionlens_common.transcript import Transcript

SESSION, CLINIC = (Path(__file__).with_name(name) for name in ("session.txt", "clinic.jsonl"))
SUPERVISOR, ADMINISTRATOR = "Sam Whitlock", "admin"
THERAPISTS = {
    "Priya Nair": "cognitive",
    "Tomas Berg": "psychodynamic",
    "Grace Adeyemi": "person-centered",
    "Daniel Ruiz": "dialectical-behavioral",  # who has recorded nothing, which the queue shows
}
WORDS_A_SECOND = 4.0


def run() -> None:
    import streamlit  # noqa: F401  (it names the missing extra before anything starts)
    import uvloop

    from sessionlens import companion, server
    from sessionlens_gateway import accounts
    from sessionlens_gateway.schemas import NewAccount

    logs.configure("ERROR")
    given, password = Settings.load(), secrets.token_urlsafe(12)
    with tempfile.TemporaryDirectory(prefix="sessionlens-demo-") as folder:
        # A real clinic's database, mail and webhook may be set in this shell: none is used.
        settings = Settings.model_construct(
            **given.model_dump(include={"models", "speech_models", "name_models", "whisper"}),
            data=Path(folder),
            port=_free(given.port),
            monitor_port=_free(given.monitor_port),
            metrics_port=0,
            log_level="ERROR",
        )
        store = settings.open_store()
        schema.migrate(store)
        first = NewAccount(name=ADMINISTRATOR, role="administrator", password=SecretStr(password))
        accounts.create(store, first)
        store.engine.dispose()
        with companion.monitor(settings):
            uvloop.run(server.serve(None, settings, partial(_play, settings, password)))


async def _play(settings: Settings, password: str) -> None:
    from sessionlens.client import Gateway

    gateway = Gateway(f"http://127.0.0.1:{settings.port}")
    await gateway.log_in(None, ADMINISTRATOR, password)
    for name in (SUPERVISOR, *THERAPISTS):
        role = "supervisor" if name == SUPERVISOR else "therapist"
        await gateway.call("POST", "/accounts", {"name": name, "role": role, "password": password})
    for name, orientation in THERAPISTS.items():
        await gateway.call("PUT", f"/accounts/{name}/supervisors/{SUPERVISOR}", {})
        profile = {"orientation": orientation, "live_view": True}
        await gateway.call("PATCH", f"/accounts/{name}", profile)
    await gateway.log_in(None, SUPERVISOR, password)

    async def record(of: Transcript, date: datetime | None) -> str:
        known = of.model_dump(include={"client", "therapist", "condition", "number"})
        new = known | {"date": date and date.isoformat(), "consent": ["analysis", "training"]}
        return f"/sessions/{(await gateway.call('POST', '/sessions', new))['id']}"

    by_client = defaultdict(list)
    for past in read_corpus(CLINIC):
        by_client[past.client].append(past)
    today = datetime.now(UTC).replace(hour=10, minute=0)
    for day, sessions in enumerate(by_client.values(), 1):
        for past in sessions:
            weeks = (sessions[-1].number or 0) - (past.number or 0)
            path = await record(past, today - timedelta(days=day, weeks=weeks))
            turns = [t.model_dump(include={"speaker", "text", "start"}) for t in past.turns]
            await gateway.call("POST", f"{path}/turns", {"index": 0, "turns": turns})
            await gateway.call("POST", f"{path}/end")
    while (await gateway.call("GET", path))["finished"] < len(turns):  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    await persevere("demo", partial(_reach, settings.monitor_port))
    print(
        f"\nOpen {settings.monitor_link}\n\n"
        f"  Name:      {SUPERVISOR}\n  Password:  {password}\n\n"
        f"That is the supervisor. The same password logs in {next(iter(THERAPISTS))}, a therapist, "
        f"and {ADMINISTRATOR}.\nEverybody is fictional. Ctrl-C "
        "stops the demo, and nothing is kept.",
        flush=True,
    )

    [live] = read_file(SESSION)
    if isinstance(live, UserError):
        raise live
    number = 400
    while True:  # a new client each time, since a safety flag would hold back all suggestions
        number += 1
        live.client, live.therapist = f"C-{number}", "Grace Adeyemi"
        path, at = await record(live, None), 0.0
        try:
            for index, turn in enumerate(live.turns):
                seconds = 1 + len(turn.text.split()) / WORDS_A_SECOND
                said = {
                    "speaker": turn.speaker,
                    "text": turn.text,
                    "start": at,
                    "end": at + seconds,
                }
                await gateway.call("POST", f"{path}/turns", {"index": index, "turns": [said]})
                await asyncio.sleep(seconds)
                at += seconds
            await gateway.call("POST", f"{path}/end")
        except UserError:  # the visitor ended it, withdrew its consent or erased it
            await asyncio.sleep(10)


async def _reach(port: int) -> None:
    try:
        (await asyncio.open_connection("127.0.0.1", port))[1].close()
    except OSError:
        raise Unavailable("the monitor") from None


def _free(preferred: int) -> int:
    try:
        probe = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return int(probe.getsockname()[1])
