"""Backups. One is a SQLite file, whichever store it came from, and restores into either."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, exc, exists, inspect, select

from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.store import Store, erasure, schema, tables, upsert
from sessionlens_common.store.erasure import Ledger

# A restored token may have been revoked since, so everybody logs in again.
_LEFT_OUT = (tables.token, tables.attempt, tables.lease)
_ADDED_TO = (tables.audit, tables.tombstone)
_ROWS = 2000
_LARGE_ROWS = 16  # a chunk of sound is up to a megabyte


def back_up(store: Store, out: Path) -> None:
    """A consistent copy, while the platform runs. The ledger is brought up to date beside it."""
    if out.exists():
        raise UserError(f"{out} already exists: choose another name")
    schema.require_current(store)
    with _scratch(out.parent) as file:
        copy = Store.in_file(file)
        schema.migrate(copy)
        with _snapshot(store) as source, copy.write() as target:
            _copy(source, target)
            Ledger(out.parent).write(source.scalars(select(tables.tombstone.c.name)))
        copy.engine.dispose()
        file.replace(out)


def restore(backup: Path, store: Store, data: Path, replace: bool) -> None:
    """All or nothing. The audit trail is added to, and whatever was erased since stays erased."""
    if not backup.is_file():
        raise UserError(f"there is no backup at {backup}")
    schema.migrate(store)
    with _scratch(data) as file:
        shutil.copyfile(backup, file)  # one from an earlier release is migrated, but not in place
        copy = Store.in_file(file)
        try:
            with copy.read() as source:
                if not inspect(source).has_table("alembic_version"):
                    raise ValueError
                if source.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
                    raise ValueError
        except ValueError, exc.DatabaseError, Unavailable:
            raise UserError(f"{backup} is damaged, or is not a SessionLens backup") from None
        schema.migrate(copy)
        with copy.read() as source, store.write() as target:
            if target.scalar(select(exists(tables.account.select()))) and not replace:
                raise UserError(
                    "the database is in use: give --replace to put the backup in its place"
                )
            buried = set(target.scalars(select(tables.tombstone.c.name)))
            buried |= Ledger(data).names() | Ledger(backup.parent).names()
            for table in reversed(tables.metadata.sorted_tables):
                if table not in _ADDED_TO:
                    target.execute(delete(table))
            _copy(source, target)
            erasure.apply(target, sorted(buried - set(source.scalars(select(tables.tombstone)))))
        copy.engine.dispose()
    store.scrub(rebuild=True)
    Ledger(data).reconcile(store)


def _copy(source: Connection, target: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        if table not in _LEFT_OUT:
            size = _LARGE_ROWS if table is tables.chunk else _ROWS
            rows = source.execute(select(table).execution_options(yield_per=size)).mappings()
            insert = upsert(target.dialect.name, table).on_conflict_do_nothing()
            for some in rows.partitions():
                target.execute(insert, [dict(row) for row in some])


@contextmanager
def _snapshot(store: Store) -> Iterator[Connection]:
    if store.engine.dialect.name == "sqlite":
        with store.read() as db:
            db.exec_driver_sql("BEGIN")
            yield db
    else:
        with store.engine.connect() as db:
            yield db.execution_options(isolation_level="REPEATABLE READ")


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """It holds speech, so it is private, and never in the system's temporary folder."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            file = Path(scratch) / "backup.db"
            file.touch(mode=0o600)
            yield file
    except OSError as error:
        raise UserError(f"cannot use {error.filename or folder}: {error.strerror}") from None
