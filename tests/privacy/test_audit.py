import csv
import io

import pytest
from sqlalchemy import delete, exc, update

from sessionlens_common.errors import Unavailable
from sessionlens_common.store import tables
from sessionlens_gateway import audit
from tests.support.clinic import PASSWORD
from tests.support.sessions import CALM
from tests.support.traces import MARKER, holds, marked


def trail(site, **only):
    return site.do("root", "GET", "/audit", params=only)


def test_each_kind_of_act_is_recorded_with_who_and_whom_and_no_speech(site):
    sid = site.end(site.record(marked(CALM), client=MARKER))
    client_id = site.client_of(sid)
    site.do(None, "POST", "/login", {"name": "sue", "password": PASSWORD})
    site.turns(sid, "sue")
    site.do("sue", "POST", "/search", {"words": MARKER})
    site.ask("sue", "GET", f"/sessions/{sid}/report")
    site.do("sue", "PATCH", f"/sessions/{sid}/turns/1", {"text": MARKER})
    site.do("sue", "PUT", f"/clients/{client_id}/consent/research", {"granted": True})
    site.do("sue", "POST", f"/sessions/{sid}/erase", {"confirm": MARKER})

    hers = trail(site, account="sue")[::-1]
    acts = ["login", "read", "search", "export", "correction", "consent", "deletion"]
    assert [entry["action"] for entry in hers] == acts
    assert {entry["client_id"] for entry in hers[1:]} == {client_id}
    assert trail(site, account="sue", action="search", session_id=sid) == [hers[2]]
    exported = site.ask("root", "GET", "/audit.csv?account=sue").content.decode("utf-8-sig")
    assert [row["action"] for row in csv.DictReader(io.StringIO(exported))] == acts[::-1]
    assert not holds(site.ask("root", "GET", "/audit.csv").content)


def test_refusals_are_recorded_without_what_was_typed(site):
    sid = site.record(CALM)
    site.ask(None, "POST", "/login", {"name": MARKER, "password": "wrong"})
    site.ask(None, "POST", "/login", {"name": "sue", "password": MARKER})
    site.ask("tom", "GET", f"/sessions/{sid}/turns")
    site.ask("tom", "GET", f"/sessions/{MARKER}")
    site.ask("tom", "PATCH", f"/accounts/{MARKER}", {})
    assert [(e["account"], e["status"]) for e in trail(site, action="login")] == [
        ("sue", 401),
        (None, 401),
    ]
    assert [e["status"] for e in trail(site, account="tom", session_id=sid)] == [404]
    assert not holds(repr(trail(site)))


@pytest.mark.parametrize("change", [delete(tables.audit), update(tables.audit).values(account="x")])
def test_the_database_refuses_to_change_the_trail(site, change):
    site.record(CALM)
    with pytest.raises(exc.DatabaseError, match="append-only"), site.store.write() as db:
        db.execute(change)


def test_a_read_that_cannot_be_recorded_is_not_answered(site, monkeypatch):
    def away(*_):
        raise Unavailable("the database")

    sid = site.record(marked(CALM))
    monkeypatch.setattr(audit, "record", away)
    answer = site.ask("sue", "GET", f"/sessions/{sid}/turns")
    assert (answer.status_code, holds(answer.text)) == (503, False)
