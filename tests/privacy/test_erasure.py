"""Erasure, retention and backups, on both stores."""

import json
import shutil

import pytest

from sessionlens_common.bundle import assemble
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import UserError
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, audio, schema
from sessionlens_common.store.backup import back_up, restore
from sessionlens_common.store.erasure import Ledger
from sessionlens_gateway import retention
from tests.support import embedded
from tests.support.sessions import AGREED, CALM, with_disclosure
from tests.support.traces import MARKER, files_with, marked, tables_with

DAY = 86_400


def plant(site, **session):
    """The marker in every place that holds something of a client."""
    sid = site.record(marked(with_disclosure()), client=MARKER, condition=MARKER, **session)
    site.do("tess", "PUT", f"/clients/{site.client_of(sid)}/names", {"names": [MARKER]})
    site.do("tess", "POST", f"/sessions/{sid}/turns/1/notes", {"text": MARKER})
    site.do("tess", "PATCH", f"/sessions/{sid}/turns/5", {"text": f"{MARKER} " * 2000})
    site.finished(sid)
    site.do("sue", "POST", f"/sessions/{sid}/turns/3/flag/close", {"note": MARKER})
    site.do("sue", "POST", "/search", {"words": MARKER})
    return site.end(sid)


def erase(site, sid, who="sue", confirm=MARKER):
    return site.ask(who, "POST", f"/clients/{site.client_of(sid)}/erase", {"confirm": confirm})


def with_sound(site, **session):
    sid = site.begin(consent=["analysis", "audio"], **session)
    site.do("tess", "PUT", f"/sessions/{sid}/recording?suffix=wav", content=MARKER.encode())
    with site.store.write() as db:
        audio.close(db, sid, site.store.now())
    return sid


def test_an_erased_client_is_in_no_table_and_no_file(site, tmp_path):
    other, sid = site.end(site.record(CALM)), plant(site)
    with_sound(site, client=MARKER)
    kept = site.turns(other)
    planted = {"client", "session", "turn", "note", "flag", "digest", "chunk"}
    assert tables_with(site.store) == planted

    assert erase(site, sid, confirm="someone else").status_code == 422
    assert len(erase(site, sid).json()["sessions"]) == 2
    assert (tables_with(site.store), files_with(tmp_path)) == (set(), [])
    assert tables_with(site.store, sid) == {"audit", "tombstone"}
    assert site.turns(other) == kept


def test_erasing_a_session_leaves_the_clients_others(site):
    first, second = site.record(marked(CALM), client="a", key="k"), site.record(CALM, client="a")
    site.do("sue", "POST", f"/sessions/{first}/erase", {"confirm": "a"})
    assert [session["id"] for session in site.do("sue", "GET", "/sessions")] == [second]
    assert tables_with(site.store) == set()
    assert site.status("tess", "POST", "/sessions", AGREED | {"client": "a", "key": "k"}) == 410


def test_neither_work_in_flight_nor_a_second_replay_brings_them_back(site):
    sid = site.record(marked(CALM) * 30, client=MARKER)
    assert erase(site, sid).is_success
    site.http.portal.call(site.bus.idle)
    assert tables_with(site.store, sid) == {"audit", "tombstone"}
    assert site.status("tess", "POST", "/sessions", AGREED | {"client": MARKER}) == 410
    site.do("tess", "POST", "/clients", {"reference": MARKER})
    assert site.begin(client=MARKER)


def test_a_legal_hold_stops_erasure_and_retention(site, clock, tmp_path):
    sid = site.record(CALM, client=MARKER)
    hold = f"/clients/{site.client_of(sid)}/hold"
    site.do("root", "PUT", hold, {"held": True})
    assert erase(site, sid, "root").status_code == 409
    assert site.status("sue", "POST", f"/sessions/{sid}/erase", {"confirm": sid}) == 409
    clock.time += 2 * DAY
    retention.enforce(Settings(text_days=1, data=tmp_path), site.store)
    assert len(site.turns(sid)) == len(CALM)
    site.do("root", "PUT", hold, {"held": False})
    assert erase(site, sid, "root").is_success


def test_erasure_names_the_bundles_trained_on_them_and_counts_exports(site, starter, tmp_path):
    sid, parts = site.end(site.record(CALM, client=MARKER)), starter.parts
    site.ask("sue", "GET", f"/sessions/{sid}/report").raise_for_status()
    parts["tagger"] = shutil.copytree(parts["tagger"], tmp_path / "tagger")
    (parts["tagger"] / "trained_on.json").write_text(json.dumps([sid]))
    trained = assemble(parts, tmp_path / "trained")
    with embedded.running(site.store, Catalog(starter, [trained]), site.tokens) as later:
        gone = erase(later, sid).json()
    assert (gone["bundles"], gone["exports"]) == ([trained.version], 1)


def test_nothing_expires_unless_a_period_is_set_and_each_has_its_own(site, clock, tmp_path):
    def left(**periods):
        retention.enforce(Settings(data=tmp_path, **periods), site.store)
        return tables_with(site.store)

    site.end(site.record(marked(CALM)))
    with_sound(site)
    clock.time += 400 * DAY
    recent = site.record(CALM)
    assert left() == left(audio_days=401, text_days=401) == {"turn", "digest", "chunk"}
    assert left(audio_days=30) == {"turn", "digest"}
    assert left(text_days=365) == set()
    assert [session["id"] for session in site.do("tess", "GET", "/sessions")] == [recent]
    assert files_with(tmp_path) == []


def test_a_backup_restores_whole_into_the_other_store_too(site, starter, tmp_path, clock):
    sid, heard = plant(site), with_sound(site)
    turns = site.turns(sid)
    back_up(site.store, backup := tmp_path / "backups" / "monday.db")
    assert backup.stat().st_mode & 0o077 == 0
    with pytest.raises(UserError, match="--replace"):
        restore(backup, site.store, site.settings.data, replace=False)

    for store in (Store.in_folder(tmp_path / "fresh", clock), site.store):
        restore(backup, store, tmp_path / "fresh", replace=True)
        with embedded.running(store, Catalog(starter), {}) as later:
            login = {"name": "tess", "password": embedded.PASSWORD}
            later.tokens["tess"] = later.do(None, "POST", "/login", login)["token"]
            assert later.turns(sid) == turns
            assert later.ask("tess", "GET", f"/sessions/{heard}/recording").text == MARKER


def test_a_restored_backup_undoes_no_erasure_and_no_withdrawal(site, tmp_path):
    sid, other = plant(site), site.record(CALM, client="b")
    back_up(site.store, backup := tmp_path / "backups" / "monday.db")
    erase(site, sid).raise_for_status()
    site.do("tess", "PUT", f"/clients/{site.client_of(other)}/consent/analysis", {"granted": False})
    back_up(site.store, tmp_path / "backups" / "tuesday.db")

    after_a_fire = Store.in_folder(tmp_path / "fresh")
    for store, data in ((site.store, site.settings.data), (after_a_fire, tmp_path / "fresh")):
        restore(backup, store, data, replace=True)
        assert (tables_with(store), files_with(data)) == (set(), [])
        with store.read() as db:
            assert not db.exec_driver_sql("SELECT granted FROM consent").scalar_one()


def test_an_old_database_file_put_back_by_hand_is_erased_again(site, tmp_path):
    sid = plant(site)
    (tmp_path / "old").mkdir()
    back_up(site.store, tmp_path / "old" / "sessionlens.db")
    erase(site, sid).raise_for_status()
    old = Store.in_folder(tmp_path / "old")
    assert Ledger(site.settings.data).reconcile(old)
    assert files_with(tmp_path / "old") == []


@pytest.mark.parametrize("content", [b"", b"not a database" * 99, None])
def test_a_bad_backup_is_refused_and_nothing_is_lost(site, tmp_path, content):
    sid = site.record(CALM)
    back_up(site.store, backup := tmp_path / "monday.db")
    backup.write_bytes(backup.read_bytes()[:50_000] if content is None else content)
    with pytest.raises(UserError, match="damaged, or is not a SessionLens backup"):
        restore(backup, site.store, site.settings.data, replace=True)
    assert len(site.turns(sid)) == len(CALM)


def test_the_data_folder_is_its_owners_alone_even_if_made_beforehand(tmp_path):
    (folder := tmp_path / "data").mkdir(mode=0o755)
    schema.migrate(Store.in_folder(folder))
    Ledger(folder).write([f"client.{'0' * 32}"])
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}
