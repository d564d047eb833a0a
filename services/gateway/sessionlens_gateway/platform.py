"""What the gateway is wired to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends
from fastapi.requests import HTTPConnection

from sessionlens_common.catalog import Catalog
from sessionlens_common.events import Step, TurnEvent
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store
from sessionlens_common.store.recording import Reach, SessionRow


@dataclass(frozen=True)
class Platform:
    settings: Settings
    store: Store
    catalog: Catalog
    steps: Sequence[Step]
    reaches: Mapping[str, Reach]  # by bundle version
    dispatch: Callable[[Sequence[TurnEvent]], None]  # call, from any thread, after each commit
    hears: bool  # something will transcribe what it is sent

    def reach(self, held: SessionRow) -> Reach:
        return Reach.of(held, self.reaches)


async def _platform(connection: HTTPConnection) -> Platform:
    platform: Platform = connection.app.state.platform
    return platform


Wired = Annotated[Platform, Depends(_platform)]
