import io
import json
import zipfile

import pytest

from sessionlens_common.transcript import Transcript
from tests.support.sessions import AGREED, CALM, assert_same, embedded, with_disclosure


def decide(site, client_id, purpose, granted):
    site.do("tess", "PUT", f"/clients/{client_id}/consent/{purpose}", {"granted": granted})


def corpus(site, purpose, who="sue"):
    return site.do(who, "GET", f"/corpus/{purpose}?limit=20")["records"]


def test_a_session_without_consent_is_refused_in_words_that_say_what_to_do(site):
    refusal = site.ask("tess", "POST", "/sessions", {"client": "a"})
    assert (refusal.status_code, "Clients page" in refusal.text) == (403, True)
    assert site.do("tess", "GET", "/clients") == []

    client_id = site.do("tess", "POST", "/clients", {"reference": "a"})["id"]
    decide(site, client_id, "analysis", True)
    assert site.status("tess", "POST", "/sessions", {"client": "a"}) == 201
    [known] = site.do("sue", "GET", "/clients")
    assert {p: c["recorded_by"] for p, c in known["consent"].items()} == {"analysis": "tess"}


def test_withdrawing_stops_work_in_flight_and_agreeing_again_finishes_it(site, clock):
    site.bus.losing = {"turn.recorded"}
    sid = site.record(CALM, client="a")
    decide(site, site.client_of(sid), "analysis", False)
    site.bus.losing = set()
    clock.time += 60

    assert {turn["status"] for turn in site.finished(sid)} == {"not-screened"}
    assert site.status("tess", "POST", f"/sessions/{sid}/turns", {"index": 8, "turns": CALM}) == 409
    assert site.status("tess", "POST", "/sessions", AGREED | {"client": "a"}) == 403
    assert site.do("root", "POST", "/dead-letters/resend") == {"turns": 0}

    decide(site, site.client_of(sid), "analysis", True)
    assert_same(site.finished(sid), embedded(CALM, therapist="tess")[0])


@pytest.mark.usefixtures("name_model")
def test_training_takes_those_who_agreed_with_peoples_labels_and_no_names(site, starter):
    said = [*CALM[:5], {"speaker": "client", "text": "i told will and Nkechi in Leeds."}]
    sid = site.record(said, client="a", consent=["analysis", "training"])
    site.record(CALM, client="b", consent=["analysis", "research"])
    suggested = site.finished(sid)[3]["recommendation"]["topic"]["id"]
    site.do("tess", "PUT", f"/clients/{site.client_of(sid)}/names", {"names": ["Will"]})
    assert site.status("tess", "PUT", f"/sessions/{sid}/turns/2/rating", {"useful": True}) == 409
    for useful in (True, False):
        site.do("tess", "PUT", f"/sessions/{sid}/turns/3/rating", {"useful": useful})
    site.do("sue", "PUT", f"/sessions/{sid}/turns/2/codes", {"codes": ["PD"]})

    [raw] = corpus(site, "training")
    record = Transcript.model_validate(raw)
    assert record.turns[5].text == "i told [NAME] and [NAME] in [PLACE]."
    assert {n: t["codes"] for n, t in enumerate(raw["turns"]) if "codes" in t} == {2: ["PD"]}
    rated = {n: (t.rating.topic, t.rating.useful) for n, t in enumerate(record.turns) if t.rating}
    assert (rated, record.model_version) == ({3: (suggested, False)}, starter.version)
    assert corpus(site, "training", "sam") == []

    decide(site, site.client_of(sid), "training", False)
    assert corpus(site, "training") == []


@pytest.mark.usefixtures("name_model")
def test_correcting_a_flagged_turns_tags_does_not_teach_that_it_is_harmless(site):
    sid = site.record(with_disclosure(3), consent=["analysis", "training"])
    site.do("sue", "PUT", f"/sessions/{sid}/turns/3/codes", {"codes": ["W"]})
    site.finished(sid)
    turn = Transcript.model_validate(*corpus(site, "training")).turns[3]
    assert (turn.codes, turn.unjudged) == (["W"], ["R"])


@pytest.mark.usefixtures("name_model")
def test_a_research_export_has_stable_pseudonyms_the_order_and_the_model_apart(site, starter):
    agreed = {"client": "Ada", "consent": ["analysis", "research"]}
    ids = [site.end(site.record(CALM[:n], date=f"2026-0{n}-01T10:00", **agreed)) for n in (4, 2)]
    records = corpus(site, "research")
    assert records == corpus(site, "research")
    assert {len(r["turns"]): r["number"] for r in records} == {2: 1, 4: 2}
    assert len({(r["client"], r["therapist"], r["model_version"]) for r in records}) == 1
    assert all("codes" not in t and "codes" in t["model"] for r in records for t in r["turns"])
    secrets = ("Ada", "tess", "2026", site.client_of(ids[0]), *ids)
    assert not any(secret in json.dumps(records) for secret in secrets)


def test_a_clients_export_holds_all_of_theirs_and_nothing_of_anybody_elses(site):
    sid = site.end(site.record(with_disclosure()[:4], client="a"))
    site.record(CALM, client="b")
    site.do("tess", "POST", f"/sessions/{sid}/turns/1/notes", {"text": "A private thought."})
    answer = site.ask("sue", "GET", f"/clients/{site.client_of(sid)}/export")
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        held = {name: json.loads(archive.read(name)) for name in archive.namelist()}
    assert list(held) == ["client.json", f"sessions/{sid}.json"]
    client, session = held.values()
    assert client["client"]["consent"]["analysis"]["granted"]
    assert {entry["account"] for entry in client["audit"]} >= {"tess", "sue"}
    assert session["turns"] == site.turns(sid)
    assert (len(session["flags"]), session["notes"][0]["text"]) == (1, "A private thought.")
