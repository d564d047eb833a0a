"""Looking for a marker word wherever it could have been left."""

from sqlalchemy import select

from sessionlens_common.store import tables

MARKER = "Zanzibar"


def marked(script, at=1):
    return [*script[:at], script[at] | {"text": f"I grew up in {MARKER}."}, *script[at + 1 :]]


def holds(data, marker=MARKER):
    return marker.lower().encode() in (data.encode() if isinstance(data, str) else data).lower()


def files_with(folder, marker=MARKER):
    return [f.name for f in folder.rglob("*") if f.is_file() and holds(f.read_bytes(), marker)]


def tables_with(store, marker=MARKER):
    with store.read() as db:
        rows = {name: db.execute(select(t)).all() for name, t in tables.metadata.tables.items()}
    return {name for name in rows if holds(repr([tuple(row) for row in rows[name]]), marker)}
