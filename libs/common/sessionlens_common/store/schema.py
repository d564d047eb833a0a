"""Bringing a database up to this release's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.store import Store

_MIGRATION_LOCK = 0x5E551E25


def alembic_config(db: Connection | None = None) -> Config:
    config = Config(attributes={"connection": db})
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config


def migrate(store: Store) -> None:
    """Safe to repeat, and to run from several places at once."""
    with store.write() as db:
        if db.dialect.name == "postgresql":
            db.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not _is_current(db):
            command.upgrade(alembic_config(db), "head")


def require_current(store: Store) -> None:
    with store.read() as db:
        if not _is_current(db):
            raise Unavailable("the database's schema is out of date: run `sessionlens migrate`")


def _is_current(db: Connection) -> bool:
    found = MigrationContext.configure(db).get_current_revision()
    known = [s.revision for s in ScriptDirectory.from_config(alembic_config()).walk_revisions()]
    if found is not None and found not in known:
        raise UserError("the database was written by a later release: upgrade SessionLens")
    return found == known[0]
