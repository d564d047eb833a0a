"""Checks what the platform depends on, and names the fix for each fault."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from sessionlens import wiring
from sessionlens.models import open_catalog
from sessionlens_common.analyser import Backend, Setting, Spoken, Window
from sessionlens_common.bundle import Bundle
from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.events import topics
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.outputs import Tags
from sessionlens_common.settings import Settings
from sessionlens_common.store import outbox, schema
from sessionlens_tagger.tagger import Tagger

TOLERANCE = 0.05  # int8 kernels differ between processors and between runtime versions
_PROBE = Window(Setting(), [], Spoken(0, "therapist", "What was that like for you?"), [])


@dataclass
class Finding:
    subject: str
    healthy: bool
    detail: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    checks: dict[str, Callable[[Settings], Awaitable[str]]] = {
        "bundle": _bundle,
        "database": _database,
        "broker": _broker,
        "triton": _triton,
    }
    for subject, check in checks.items():
        try:
            yield Finding(subject, True, await check(settings))
        except (UserError, Unavailable) as fault:
            yield Finding(subject, False, str(fault))


async def _bundle(settings: Settings) -> str:
    catalog = open_catalog(settings.models, settings.other_models)
    for bundle in catalog.bundles.values():
        for handler in wiring.handlers(OnnxBackend()):
            handler.analyser(bundle)
    return f"{catalog.current.version} is whole and loads"


async def _database(settings: Settings) -> str:
    if not (settings.database_url or settings.kafka or settings.data.exists()):
        return f"none yet: `sessionlens serve` will make one in {settings.data}"
    store = settings.open_store()
    try:
        with store.read():
            pass
    except Unavailable as fault:
        # The driver's first line says which of host, password and database is wrong.
        cause = str(getattr(fault.__cause__, "orig", fault)).partition("\n")[0]
        fix = "start it, or correct SESSIONLENS_DATABASE_URL"
        raise Unavailable(f"cannot connect: {fix} ({cause})") from None
    schema.require_current(store)
    with store.read() as db:
        if failed := outbox.failed_sessions(db):
            raise UserError(f"{len(failed)} sessions have failed turns: run `sessionlens resend`")
    return f"{store.engine.dialect.name}, at the current schema"


async def _broker(settings: Settings) -> str:
    if not settings.kafka:
        return "not used (SESSIONLENS_KAFKA is not set)"
    from sessionlens_common.bus.topics import missing

    try:
        lacking = await missing(settings, topics(wiring.steps()))
    except Unavailable as fault:
        fix = "start it, or correct SESSIONLENS_KAFKA and its TLS and SASL settings"
        raise Unavailable(f"cannot reach {fault}: {fix}") from None
    if lacking:
        raise UserError(f"{len(lacking)} topics are missing: run `sessionlens migrate`")
    return "has every topic"


async def _triton(settings: Settings) -> str:
    if not settings.triton:
        return "not used (SESSIONLENS_TRITON is not set)"
    from sessionlens_tagger.triton import TritonBackend

    catalog = open_catalog(settings.models, settings.other_models)
    triton = TritonBackend(settings.triton, catalog.bundles.values())
    here = _probe(catalog.current, OnnxBackend()).probabilities
    try:
        await triton.check()
        # A model can report ready and still return nothing, as it does beside the wrong NumPy.
        there = (await asyncio.to_thread(_probe, catalog.current, triton)).probabilities
    except Unavailable:
        raise
    except Exception:
        there = {}
    finally:
        await triton.close()
    if any(abs(there.get(code, -1) - value) > TOLERANCE for code, value in here.items()):
        raise UserError(
            "its answers differ from the bundle's: export the repository afresh, and give the "
            "Python backend the NumPy version that it was built for"
        )
    return "serves the bundle, and agrees with it"


def _probe(bundle: Bundle, backend: Backend) -> Tags:
    return Tagger(bundle, backend).analyse([_PROBE])[0]
