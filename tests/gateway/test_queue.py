"""The review queue, notes, search and what is shown over time."""

import pytest

from tests.support.sessions import CALM, DISCLOSURE, with_disclosure
from tests.support.stack import wait_for


def exchange(*said):
    return [
        {"speaker": speaker, "text": text}
        for text in said
        for speaker, text in (("therapist", "How is this going for you?"), ("client", text))
    ]


WARM = exchange(*["That really helps. I trust you, and this is just what I want to work on."] * 12)
STRAINED = exchange(*["This is a waste of time. You never listen, and that is not my goal."] * 12)


def queue(site, kind, who="sue"):
    return site.do(who, "GET", "/queue")[kind]["items"]


def hits(site, who="sue", **question):
    found = site.do(who, "POST", "/search", question)["hits"]
    return [(hit["session"], hit["turn"]["index"]) for hit in found]


def test_a_flag_is_quoted_to_those_who_may_see_it_and_current_ones_come_first(site):
    archived, current = (
        site.end(site.record(with_disclosure()[:4], archive=a)) for a in (True, False)
    )
    assert [(i["session"], i["index"], i["quote"], i["before"]) for i in queue(site, "flag")] == [
        (sid, 3, DISCLOSURE, CALM[2]["text"]) for sid in (current, archived)
    ]
    assert queue(site, "flag", "sam") == queue(site, "flag", "tom") == []
    assert site.do("sue", "GET", "/queue?limit=1")["flag"]["total"] == 2


def test_a_reviewed_rupture_names_its_reviewer_and_does_not_come_back(site):
    sid = site.record(CALM)
    site.do("tess", "PUT", f"/sessions/{sid}/turns/7/codes", {"codes": ["X"]})
    site.end(sid)
    [row] = queue(site, "rupture")
    assert row["quote"] == CALM[7]["text"]
    assert site.do("sue", "GET", "/team")[1]["last_reviewed"] is None

    site.do("sue", "POST", f"/sessions/{sid}/reviews", {"kind": "rupture", "index": 7})
    site.do("tess", "PATCH", f"/sessions/{sid}/turns/0", {"text": "Hello again."})
    site.end(sid)
    assert queue(site, "rupture") == []
    assert [r["reviewed_by"] for r in site.do("tess", "GET", f"/sessions/{sid}/reviews")] == ["sue"]
    tess = site.do("sue", "GET", "/team")[1]
    assert tess["last_reviewed"] == tess["last_recorded"] is not None


def test_a_fall_in_alliance_goes_by_the_sessions_dates_and_clears_on_recovery(site):
    def held(turns, day):
        return site.end(site.record(turns, client="a", date=f"2026-03-{day:02}T10:00"))

    second, first = held(STRAINED, 8), held(WARM, 1)
    assert [row["session"] for row in queue(site, "falling")] == [second]
    third = held(WARM, 15)
    assert queue(site, "falling") == []
    assert [p["session"] for p in site.do("tess", "GET", "/trend")] == [first, second, third]


def test_a_stalled_session_is_listed_until_it_is_screened(site, clock):
    site.bus.losing = {"turn.recorded"}
    sid = site.record(CALM)
    clock.time += 61
    assert [row["session"] for row in queue(site, "stalled")] == [sid]
    site.bus.losing = set()
    clock.time += 11
    site.finished(sid)
    assert queue(site, "stalled") == []


def test_a_private_note_is_its_authors_alone_and_a_request_for_help_is_shared(site):
    sid = site.record(CALM)
    for who, note in (
        ("sue", {"text": "private"}),
        ("sue", {"text": "shared", "shared": True}),
        ("sue", {"text": "agenda", "kind": "bookmark"}),
        ("tess", {"text": "help", "kind": "help"}),
    ):
        site.do(who, "POST", f"/sessions/{sid}/turns/1/notes", note)
    notes = site.do("tess", "GET", f"/sessions/{sid}/notes")
    assert [note["text"] for note in notes] == ["shared", "help"]
    assert [len(queue(site, "bookmark", who)) for who in ("sue", "tess")] == [1, 0]

    [asked] = queue(site, "help")
    site.do("sue", "POST", f"/sessions/{sid}/notes/{asked['note']}/done")
    assert queue(site, "help") == []


@pytest.mark.parametrize("ended", [True, False])
def test_search_finds_words_and_codes_as_corrected_within_what_one_may_see(site, ended):
    sid = site.record(CALM)
    site.do("tess", "PATCH", f"/sessions/{sid}/turns/3", {"text": "I met Zoë at the café, 100%."})
    site.do("tess", "PUT", f"/sessions/{sid}/turns/2/codes", {"codes": ["DBT"]})
    topic = site.finished(site.end(sid) if ended else sid)[1]["topic"]["id"]

    assert hits(site, words="CAFE zoe") == hits(site, words="caf") == [(sid, 3)]
    assert hits(site, words="sister") == hits(site, words="cafe manager") == []
    assert hits(site, code="DBT") == [(sid, 2)]
    assert hits(site, words="manager", topic=topic) == [(sid, 1)]
    assert hits(site, "tom", words="cafe") == hits(site, "sam", code="DBT") == []
    assert site.status("sue", "POST", "/search", {"words": "%_"}) == 422


def test_a_therapist_sees_live_scores_only_once_a_supervisor_allows_it_but_always_a_risk(site):
    site.do("sue", "PATCH", "/accounts/tess", {"live_view": False})
    assert site.status("tess", "PATCH", "/accounts/tess", {"live_view": True}) == 403
    sid = site.record(with_disclosure())
    turns = site.finished(sid)
    assert not any(turn["alliance"] or turn["recommendation"] for turn in turns)
    assert {code for turn in turns for code in turn["codes"]} == {"R"}
    assert site.turns(sid, "sue")[1]["recommendation"]
    assert site.turns(site.end(sid)) == site.turns(sid, "sue")


def test_swapping_the_roles_screens_the_session_again(site):
    other = {"therapist": "client", "client": "therapist"}
    sid = site.record([turn | {"speaker": other[turn["speaker"]]} for turn in CALM])
    site.finished(sid)
    site.do("tess", "POST", f"/sessions/{sid}/swap-roles")
    assert site.finished(sid) == site.finished(site.record(CALM))


def test_a_topics_new_name_shows_in_stored_sessions(site):
    sid = site.record(CALM)
    topic = site.finished(sid)[1]["topic"]["id"]
    site.do("sue", "PUT", f"/models/topics/{topic}", {"name": "The office"})
    assert site.turns(sid)[1]["topic"]["name"] == "The office"


def test_the_starter_has_its_matrices_and_trajectories(site):
    drawn = site.do("tess", "GET", "/models")["portrait"]
    matrix = drawn["tagger"]["co_occurrence"]
    assert [row[at] for at, row in enumerate(matrix)] == [1] * 9
    assert any(course["served"] and course["path"] for course in drawn["policies"].values())


def test_a_site_can_switch_off_suggestions_and_audio(site, open_site):
    earlier = site.record(CALM)
    assert site.finished(earlier)[1]["recommendation"]
    off = open_site(suggestions=False, audio=False)
    assert {turn["withheld"] for turn in off.turns(earlier)[1::2]} == {"switched-off"}
    refusal = off.ask("tess", "PUT", f"/sessions/{off.begin()}/recording?suffix=wav", content=b"a")
    assert (refusal.status_code, "switched off" in refusal.text) == (403, True)


def test_the_status_counts_what_waits(site):
    site.bus.losing = {"turn.recorded"}
    site.record(CALM)
    wait_for(lambda: site.do("root", "GET", "/status")["pending_turns"] == len(CALM), "the count")
