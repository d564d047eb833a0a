"""The store: Postgres in a clinic, SQLite when embedded."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, StaticPool, Table, create_engine, event, exc

from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.store.tables import metadata

if TYPE_CHECKING:
    from sqlalchemy.dialects.sqlite import Insert

Clock = Callable[[], float]


class Store:
    def __init__(self, engine: Engine, clock: Clock = time.time) -> None:
        self.engine = engine
        self.now = clock
        # SQLite has one writer, and ours has one connection: threads take turns.
        alone = engine.dialect.name == "sqlite"
        self._turnstile: AbstractContextManager[object] = (
            threading.Lock() if alone else nullcontext()
        )

    @classmethod
    def in_memory(cls, clock: Clock = time.time) -> Store:
        """Leaves nothing on disk. A test holds this schema equal to the migrations'."""
        store = cls(_sqlite(None), clock)
        with store.write() as db:
            metadata.create_all(db, checkfirst=False)
        return store

    @classmethod
    def in_folder(cls, folder: Path, clock: Clock = time.time) -> Store:
        file = folder / "sessionlens.db"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not file.exists() or file.stat().st_mode & 0o077:
                file.touch(mode=0o600)
                file.chmod(0o600)
            # One that was made beforehand, unless it is shared with other things.
            if all(f.name.startswith((file.name, "erasures", ".")) for f in folder.iterdir()):
                with suppress(PermissionError):
                    folder.chmod(0o700)
        except OSError as error:
            raise UserError(f"cannot write to the data folder {folder}: {error.strerror}") from None
        return cls(_sqlite(file), clock)

    @classmethod
    def in_file(cls, file: Path) -> Store:
        return cls(_sqlite(file))

    @classmethod
    def postgres(cls, url: str, clock: Clock = time.time) -> Store:
        scheme, _, rest = url.partition("://")
        try:
            if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
                raise ValueError(scheme)
            engine = create_engine(
                f"postgresql+psycopg://{rest}",
                hide_parameters=True,
                pool_size=8,
                max_overflow=0,  # each would cost Postgres a new process, in every burst
                pool_use_lifo=True,
                connect_args={"connect_timeout": 5, "tcp_user_timeout": 15_000},
            )
        except ValueError, exc.ArgumentError:
            raise UserError(
                "SESSIONLENS_DATABASE_URL must look like postgresql://user:password@host/database"
            ) from None
        return cls(engine, clock)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction."""
        with self._turnstile, _passing_faults(), self.engine.begin() as db:
            if db.dialect.name == "sqlite":
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def write_each(self) -> AbstractContextManager[Connection]:
        """Statements that are safe to commit one by one, which saves Postgres two round trips."""
        return self.write() if self.engine.dialect.name == "sqlite" else self.read()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Queries that stand alone, without the two round trips of a transaction."""
        with self._turnstile, _passing_faults(), self.engine.connect() as db:
            if db.dialect.name != "sqlite":
                db.execution_options(isolation_level="AUTOCOMMIT")
            yield db

    def scrub(self, rebuild: bool = False) -> None:
        """Get what was deleted out of SQLite's files. Postgres reuses the space in its own time.

        Deleting zeroes a row, but not the log, nor the copies that splitting a page left behind.
        Those go only with a rebuild, which takes as long as copying the database.
        """
        if self.engine.dialect.name != "sqlite":
            return
        with self.read() as db:
            if rebuild:
                # Its scratch copy goes beside the database: not in memory, and not in /tmp.
                folder = str(Path(self.engine.url.database or ".").parent).replace("'", "''")
                db.exec_driver_sql(f"PRAGMA temp_store_directory='{folder}'")
                db.exec_driver_sql("PRAGMA temp_store=FILE")
                try:
                    db.exec_driver_sql("VACUUM")
                finally:
                    db.exec_driver_sql("PRAGMA temp_store=MEMORY")
            if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise Unavailable("the database (another program is reading it)")


def upsert(dialect: str, table: Table) -> Insert:
    """An INSERT with ON CONFLICT, which the two databases spell alike."""
    if dialect == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)  # type: ignore[return-value]


@contextmanager
def _passing_faults() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        raise Unavailable(f"the database ({type(cause).__name__})") from error


def _sqlite(file: Path | None) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file) if file else None),
        poolclass=StaticPool,
        hide_parameters=True,
        # The driver would begin a transaction only at the first write, after our reads.
        connect_args={"check_same_thread": False, "isolation_level": None, "timeout": 15},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        for pragma in (
            "foreign_keys=ON",
            "journal_mode=WAL",
            "temp_store=MEMORY",
            "secure_delete=ON",
        ):
            connection.execute(f"PRAGMA {pragma}")

    return engine
