"""Safety comes before advice."""

from tests.support.sessions import CALM, with_disclosure
from tests.support.stack import wait_for


def advised(turns):
    return [turn["index"] for turn in turns if turn["recommendation"]]


def close_all(site):
    for flag in site.do("sue", "GET", "/flags"):
        path = f"/sessions/{flag['session']}/turns/{flag['index']}/flag/close"
        site.do("sue", "POST", path, {"note": "Made a safety plan."})


def test_a_flag_stops_suggestions_for_that_client_until_a_supervisor_closes_it(site):
    flagged = site.record(with_disclosure(3), client="a")
    turns = site.finished(flagged)
    assert advised(turns) == [1]
    assert [turn["withheld"] for turn in turns[3::2]] == ["safety-flag"] * 3
    later, unrelated = site.record(CALM, client="a"), site.record(CALM, client="b")
    assert (advised(site.finished(later)), advised(site.finished(unrelated))) == ([], [1, 3, 5, 7])

    assert (
        site.status("sue", "POST", f"/sessions/{flagged}/turns/3/flag/close", {"note": " "}) == 422
    )
    close_all(site)
    assert advised(site.finished(flagged)) == advised(site.finished(later)) == [1, 3, 5, 7]
    assert site.do("sue", "GET", "/flags") == []
    assert {f["closed_by"] for f in site.do("tess", "GET", "/flags?closed=true")} == {"sue"}


def test_a_suggestion_made_before_the_flag_is_no_longer_delivered(site):
    first = site.record(CALM, client="a")
    assert advised(site.finished(first)) == [1, 3, 5, 7]
    site.finished(site.record(with_disclosure(), client="a"))
    assert advised(site.turns(first)) == []
    assert site.do("tess", "GET", f"/sessions/{first}")["open_flag"]


def test_editing_the_words_away_closes_no_flag_and_new_words_raise_a_new_one(site):
    sid = site.record(with_disclosure(3))
    site.finished(sid)
    site.do("tess", "PATCH", f"/sessions/{sid}/turns/3", CALM[3])
    site.do("tess", "PUT", f"/sessions/{sid}/turns/3/codes", {"codes": []})
    assert advised(site.finished(sid)) == [1]

    close_all(site)
    site.do("tess", "PATCH", f"/sessions/{sid}/turns/3", with_disclosure(3)[3])
    assert advised(site.finished(sid)) == [1]


def test_a_person_can_raise_a_flag_and_their_codes_sit_beside_the_models(site):
    sid = site.record(CALM)
    before = site.finished(sid)[5]
    assert site.status("sue", "PUT", f"/sessions/{sid}/turns/5/codes", {"codes": ["PD"]}) == 422
    site.do("sue", "PUT", f"/sessions/{sid}/turns/5/codes", {"codes": ["R", "W"]})
    turns = site.finished(sid)
    assert (turns[5]["person_codes"], turns[5]["codes"]) == (["W", "R"], before["codes"])
    assert advised(turns) == [1, 3]


def test_no_suggestion_while_an_earlier_turn_waits_to_be_screened(site, clock):
    site.bus.losing = {"turn.recorded"}
    sid = site.record(with_disclosure(3)[:4])
    site.bus.losing = set()
    site.do("tess", "POST", f"/sessions/{sid}/turns", {"index": 4, "turns": CALM[4:]})
    wait_for(lambda: site.turns(sid)[7]["alliance"], "the later turns' scores")
    site.http.portal.call(site.bus.idle)
    assert advised(site.turns(sid)) == []

    clock.time += 11
    assert advised(site.finished(sid)) == [1]
