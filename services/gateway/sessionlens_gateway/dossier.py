"""All that is held on one client, as a ZIP file that is written while it is sent."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection, Table, select

from sessionlens_common.audio import MEDIA_TYPES
from sessionlens_common.store import Store, audio, reading
from sessionlens_common.store.tables import audit, coding, concern, flag, note, rating
from sessionlens_gateway.access import Caller
from sessionlens_gateway.routes.recordings import contents
from sessionlens_gateway.schemas import ClientInfo
from sessionlens_gateway.sessions import describe

FORMAT = 1
_BY_PEOPLE = {
    "flags": flag,
    "notes": note,
    "codings": coding,
    "ratings": rating,
    "reviews": concern,
}


class _Spool(io.RawIOBase):
    def __init__(self) -> None:
        self.written = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def take(self) -> bytes:
        taken, self.written = bytes(self.written), bytearray()
        return taken


def zipped(store: Store, caller: Caller, known: ClientInfo, ids: Sequence[str]) -> Iterator[bytes]:
    spool = _Spool()
    with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with store.read() as db:
            trail = _rows(db, audit, client_id=known.id)
        whole = {"format": FORMAT, "client": known, "audit": trail}
        archive.writestr("client.json", to_json(whole, indent=1))
        for sid in ids:
            with store.read() as db:
                head, sound = reading.header(db, sid), audio.find(db, sid)
                held = {
                    name: _rows(db, table, session_id=sid) for name, table in _BY_PEOPLE.items()
                }
                turns = reading.turns(db, head, 0, head.length)
            whole = {"session": describe(head, caller), "turns": turns, **held}
            archive.writestr(f"sessions/{sid}.json", to_json(whole, indent=1))
            yield spool.take()
            if sound and (sound.kept or sound.state in audio.UNFINISHED):
                suffix = next(s for s, kind in MEDIA_TYPES.items() if kind == sound.media_type)
                with archive.open(f"sessions/{sid}{suffix}", "w", force_zip64=True) as file:
                    for part in contents(store, sound, 0, None):
                        file.write(part)
                        yield spool.take()
    yield spool.take()


def _rows(db: Connection, table: Table, **whose: str) -> list[dict[str, Any]]:
    def readable(name: str, value: Any) -> Any:
        return (
            datetime.fromtimestamp(value, UTC) if value and name.split("_")[-1] == "at" else value
        )

    rows = db.execute(select(table).filter_by(**whose)).mappings()
    return [{name: readable(name, value) for name, value in row.items()} for row in rows]
