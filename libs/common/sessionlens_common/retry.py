"""Waiting out a passing fault."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable

from sessionlens_common import metrics
from sessionlens_common.errors import Unavailable

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0

log = logging.getLogger(__name__)


async def persevere[T](service: str, attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat, with back-off, for as long as something is `Unavailable`."""
    pause = FIRST_PAUSE
    while True:
        try:
            return await attempt()
        except Unavailable as fault:
            metrics.RETRIES.labels(service).inc()
            log.warning("%s will retry: %s", service, fault)
        await asyncio.sleep(pause * random.uniform(0.5, 1))  # replicas must not retry in step
        pause = min(2 * pause, LONGEST_PAUSE)


async def repeat(service: str, chore: Callable[[], Awaitable[object]], pause: float) -> None:
    """Do a chore until cancelled, whatever goes wrong with it."""
    while True:
        try:
            await persevere(service, chore)
        except Exception:
            log.exception("a background task of %s failed", service)
            await asyncio.sleep(1)
        await asyncio.sleep(pause)
