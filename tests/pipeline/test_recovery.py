"""Nothing that was acknowledged is lost, and live ends equal to batch."""

import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from sqlalchemy import func, select

from sessionlens_common import logs
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import Unavailable
from sessionlens_common.events import Step
from sessionlens_common.handler import Handler
from sessionlens_common.store import Store, tables
from sessionlens_policy.handler import RecommenderHandler
from tests.support.embedded import hire, running, usual_handlers
from tests.support.sessions import (
    CALM,
    assert_same,
    embedded,
    fiction,
    second_bundle,
    with_disclosure,
)
from tests.support.stack import wait_for


class Echo(BaseModel):
    heard: list[str]


class Echoer:
    """Depends on the words of two turns before and one after, so a stale window shows."""

    before, after = 2, 1

    def __init__(self, fault=lambda text: None):
        self.fault = fault

    def analyse(self, windows):
        heard = [[turn.text for turn in (*w.before, w.turn, *w.after)] for w in windows]
        for text in (text for texts in heard for text in texts):
            self.fault(text)
        return [Echo(heard=texts) for texts in heard]


def with_echo(echoer):
    analysers = [
        *usual_handlers()[:-1],
        Handler(Step("echo", Echo, "turn.echoed"), lambda _: echoer),
    ]
    return [*analysers, RecommenderHandler(analysers)]


def assert_whole(turns, said):
    for n, turn in enumerate(turns):
        assert turn["extra"]["echo"]["heard"] == [t["text"] for t in said[max(0, n - 2) : n + 2]]
    assert_same([turn | {"extra": {}} for turn in turns], embedded(said, therapist="tess")[0])


@pytest.fixture(scope="module")
def echoing(starter):
    store = Store.in_memory()
    with running(store, Catalog(starter), hire(store), with_echo(Echoer())) as site:
        yield site


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.none() | st.integers(0, 50), st.sampled_from(CALM)), min_size=3, max_size=25
    )
)
def test_any_mix_of_turns_and_corrections_ends_equal_to_batch(echoing, moves):
    said = CALM[:1]
    sid = echoing.record(said)
    for at, turn in moves:
        if at is None:
            echoing.do(
                "tess", "POST", f"/sessions/{sid}/turns", {"index": len(said), "turns": [turn]}
            )
            said.append(turn)
        else:
            echoing.do("tess", "PATCH", f"/sessions/{sid}/turns/{at % len(said)}", turn)
            said[at % len(said)] = turn
    assert_whole(echoing.finished(sid), said)


@pytest.mark.parametrize("lost", ["turn.recorded", "turn.tagged", "turn.scored"])
def test_a_lost_event_is_made_good_from_the_store(site, clock, lost):
    site.bus.losing = {lost, "turn.labeled"}
    sid = site.record(CALM)
    site.http.portal.call(site.bus.idle)
    assert {turn["status"] for turn in site.turns(sid)} == {"pending"}
    site.bus.losing = set()
    clock.time += 11
    assert_same(site.finished(sid), embedded(CALM, therapist="tess")[0])


def test_turns_taken_while_the_bus_is_down_are_finished_after_a_restart(store, starter, clock):
    tokens = hire(store)
    with running(store, Catalog(starter), tokens) as site:
        site.bus.down = True
        sid = site.record(CALM)
    clock.time += 11
    with running(store, Catalog(starter), tokens) as site:
        assert_same(site.finished(sid), embedded(CALM, therapist="tess")[0])


def test_a_passing_fault_is_waited_out_and_a_lasting_one_buries_one_turn(store, starter, capsys):
    outages, broken = [Unavailable("the model")] * 3, {CALM[3]["text"]}

    def fault(text):
        if outages:
            raise outages.pop()
        if text in broken:
            raise ValueError(text)

    before = logging.root.handlers[:]
    logs.configure("DEBUG")
    try:
        with running(store, Catalog(starter), hire(store), with_echo(Echoer(fault))) as site:
            sid = site.record(CALM)
            assert [t["status"] for t in site.finished(sid)] == [
                *["done"] * 3,
                "incomplete",
                *["done"] * 4,
            ]
            assert {(letter.event.index, letter.error) for letter in site.bus.dead} == {
                (3, "ValueError")
            }
            broken.clear()
            assert site.do("root", "POST", "/dead-letters/resend") == {"turns": 1}
            assert_whole(site.finished(sid), CALM)
    finally:
        logging.root.handlers[:] = before
    logged = capsys.readouterr().err
    assert "ValueError" in logged
    assert CALM[3]["text"] not in logged


def test_bulk_work_in_flight_is_bounded_and_holds_up_no_live_session(store, starter):
    def sent():
        with store.read() as db:
            return db.scalar(select(func.count(tables.pending.c.sent_at)))

    with running(store, Catalog(starter), hire(store), bulk_in_flight=20) as site:
        site.bus.losing = {"turn.recorded.bulk"}
        site.record(fiction()[0], archive=True)
        wait_for(sent, "the sweep")
        assert {turn["status"] for turn in site.finished(site.record(CALM))} == {"done"}
        assert sent() == 20


def test_reanalysis_switches_over_whole_and_keeps_what_people_did(store, starter, clock, tmp_path):
    tokens, second = hire(store), second_bundle(tmp_path)
    with running(store, Catalog(starter), tokens) as site:
        sid = site.record(with_disclosure(3)[:6])
        site.finished(sid)
        for flag in site.do("sue", "GET", "/flags"):
            site.do(
                "sue",
                "POST",
                f"/sessions/{sid}/turns/{flag['index']}/flag/close",
                {"note": "Seen."},
            )
        site.do("tess", "PATCH", f"/sessions/{sid}/turns/1", {"text": "Sleep, mostly."})
        site.do("sue", "PUT", f"/sessions/{sid}/turns/2/codes", {"codes": ["PD"]})
        site.finished(sid)

    clock.time += 11
    with running(store, Catalog(second, [starter]), tokens) as site:
        site.bus.losing = {"turn.recorded.bulk"}
        assert site.do("robot", "POST", "/reanalysis") == {
            "model_version": second.version,
            "remaining": 1,
        }
        site.do("tess", "POST", f"/sessions/{sid}/turns", {"index": 6, "turns": CALM[6:]})
        old = site.finished(sid)
        assert site.do("tess", "GET", f"/sessions/{sid}")["model_version"] == starter.version

        site.bus.losing = set()
        clock.time += 11
        wait_for(lambda: not site.do("robot", "POST", "/reanalysis")["remaining"], "the switch")
        assert site.turns(sid) == old
        assert (old[1]["text"], old[2]["person_codes"]) == ("Sleep, mostly.", ["PD"])
        assert site.do("sue", "GET", "/flags") == []
    with store.read() as db:
        assert set(db.scalars(select(tables.result.c.bundle))) == {second.version}


def test_a_session_whose_bundle_is_gone_moves_to_the_current_one(store, starter, clock, tmp_path):
    tokens, second = hire(store), second_bundle(tmp_path)
    with running(store, Catalog(starter), tokens) as site:
        sid = site.record(CALM[:4])
        site.finished(sid)
    with running(store, Catalog(second), tokens) as site:
        site.do("tess", "POST", f"/sessions/{sid}/turns", {"index": 4, "turns": CALM[4:]})
        clock.time += 11
        assert_same(site.finished(sid), embedded(CALM, therapist="tess")[0])
        assert site.do("tess", "GET", f"/sessions/{sid}")["model_version"] == second.version
