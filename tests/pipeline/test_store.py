"""One contract for SQLite and Postgres."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from sessionlens_common.errors import UserError
from sessionlens_common.events import LABELING, TurnEvent
from sessionlens_common.outputs import Label, Topic
from sessionlens_common.store import Store, outbox, reading, schema, tables, work
from tests.support.sessions import CALM


def test_the_migrations_build_the_declared_schema_and_can_be_repeated(store):
    schema.migrate(store)
    with store.read() as db:
        assert compare_metadata(MigrationContext.configure(db), tables.metadata) == []


def test_a_later_releases_database_is_left_alone(store):
    with store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="later release"):
        schema.migrate(store)


def test_the_embedded_database_is_its_owners_alone(tmp_path):
    schema.migrate(Store.in_folder(tmp_path / "data"))
    paths = [tmp_path / "data", *(tmp_path / "data").iterdir()]
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_a_stale_or_repeated_write_is_refused(site, starter):
    site.bus.losing = {"turn.recorded"}
    sid = site.record(CALM[:1])

    def label(revision, name):
        event = TurnEvent(session=sid, index=0, revision=revision, bundle=starter.version, time=0)
        with site.store.write() as db:
            stored = work.read(db, starter.version, [(sid, 0, 0)], ())[sid].turns[0]
            work.save(
                db, LABELING, [work.Outcome(event, stored, Label(topic=Topic(id=0, name=name)))], 0
            )
            [turn] = reading.turns(db, reading.header(db, sid), 0, 1)
        return turn.topic and turn.topic.name

    site.do("tess", "PATCH", f"/sessions/{sid}/turns/0", {"text": "Hello."})
    assert [label(0, "stale"), label(1, "first"), label(1, "again"), label(0, "late")] == [
        None,
        *["first"] * 3,
    ]


def test_every_table_about_a_client_hangs_from_their_row():
    def hangs(table):
        keys = (key for key in table.foreign_key_constraints if key.ondelete == "CASCADE")
        return table is tables.client or any(hangs(key.referred_table) for key in keys)

    about = [
        t for t in tables.metadata.sorted_tables if {"session_id", "client_id"} & {*t.c.keys()}
    ]
    assert [table for table in about if not hangs(table)] == [tables.audit]


def test_a_lease_has_one_holder_until_it_lapses(store):
    def claim(holder, now):
        with store.write() as db:
            return outbox.hold_lease(db, "sweep", holder, now, 5)

    claims = [
        claim("a", 0),
        claim("b", 4),
        claim("a", 4),
        claim("b", 8),
        claim("b", 10),
        claim("a", 11),
    ]
    assert claims == [True, False, True, False, True, False]
