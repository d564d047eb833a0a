import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from sessionlens import wiring
from sessionlens_common.events import topics
from sessionlens_common.transcript import Transcript
from tests.support.sessions import CALM, assert_same, embedded, fiction
from tests.support.stack import ROOT

SAMPLES = ROOT / "tests" / "readers" / "samples"


def test_a_retry_stores_nothing_twice_and_a_clash_or_gap_is_refused(site):
    new = {"client": "c1", "key": "tuesday"}
    sid = site.record(CALM[:4], **new)
    path = f"/sessions/{sid}/turns"
    assert site.do("tess", "POST", "/sessions", new)["id"] == sid
    assert site.do("tess", "POST", path, {"index": 2, "turns": CALM[2:6]})["turns"] == 6
    assert site.status("tess", "POST", path, {"index": 7, "turns": CALM[7:]}) == 409
    assert site.status("tess", "POST", path, {"index": 5, "turns": CALM[6:]}) == 409

    site.do("tess", "PATCH", f"{path}/5", {"text": "Put right."})
    site.do("tess", "POST", f"/sessions/{sid}/end")
    assert site.do("tess", "POST", path, {"index": 5, "turns": CALM[5:6]})["turns"] == 6
    assert site.status("tess", "POST", path, {"index": 6, "turns": CALM[6:]}) == 409
    assert [t["text"] for t in site.turns(sid)] == [t["text"] for t in CALM[:5]] + ["Put right."]


@pytest.mark.parametrize("new", [{"key": "k"}, {"key": "k", "client": "c1"}])
def test_retries_that_race_make_one_session(site, new):
    with ThreadPoolExecutor(6) as pool:
        made = set(pool.map(lambda _: site.record(CALM, **new), range(6)))
    assert len(made) == 1
    assert len(site.finished(made.pop())) == len(CALM)


def test_pages_join_up_and_the_summary_is_the_embedded_one(site):
    import sessionlens

    script = fiction()[0]
    sid = site.record(script)
    site.finished(sid)
    turns, offset = [], 0
    while offset is not None:
        page = site.do("sue", "GET", f"/sessions/{sid}/turns?offset={offset}&limit=17")
        turns, offset = turns + page["turns"], page["next"]
    [expected] = sessionlens.analyze(Transcript(turns=script, therapist="tess"))
    assert_same(turns, expected.model_dump(mode="json")["turns"])
    assert site.do("sue", "GET", f"/sessions/{sid}/summary") == expected.summary.model_dump(
        mode="json"
    )


@pytest.mark.parametrize(
    "name", ["zoom-cloud.vtt", "teams-new-layout.docx", "table-title-row.xlsx"]
)
def test_an_upload_is_read_ended_and_safe_to_repeat(site, name):
    [sample], [right] = SAMPLES.rglob(name), SAMPLES.rglob("expected.json")
    sid = site.begin()
    for _ in range(2):
        path = f"/sessions/{sid}/transcript?suffix={sample.suffix}"
        assert site.do("tess", "PUT", path, content=sample.read_bytes())["turns"] == 14
    said = [
        {"speaker": t["speaker"], "text": t["text"]}
        for t in json.loads(right.read_bytes())["turns"]
    ]
    untimed = [turn | {"start": None, "end": None} for turn in site.finished(sid)]
    assert_same(untimed, embedded(said, therapist="tess")[0])
    assert site.do("tess", "GET", f"/sessions/{sid}")["ended_at"]


def test_an_upload_can_name_its_therapist(site):
    [sample] = SAMPLES.rglob("zoom-cloud.vtt")
    sid = site.begin()
    named = {"Therapist-Speaker": "Ren%C3%A9e%20M%C3%BCller"}
    site.do(
        "tess",
        "PUT",
        f"/sessions/{sid}/transcript?suffix=vtt",
        content=sample.read_bytes(),
        headers=named,
    )
    assert site.turns(sid)[0]["speaker"] == "client"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'{"index": 0, "turns": [{"speaker": "nurse", "text": "Zanzibar"}]}', 422),
        (b'{"index": 0, "turns": [{"speaker": "client", "text": "Zanzibar\\u0000"}]}', 422),
        (b'{"index": 0, "turns": [{"speaker": "client", "text": "Zanzibar\\ud800"}]}', 422),
        (b'{"index": 0, "turns": [{"speaker": "client", "text": "Zanzibar", "end": NaN}]}', 422),
        (b'{"index": 0, "turns": [{"speaker": "client", "text": "Zanzibar', 422),
        (b"[" * 100_000, 400),
        (b" " * (5 * 2**20), 413),
    ],
    ids=["speaker", "nul", "surrogate", "nan", "cut", "nested", "large"],
)
def test_bad_input_is_refused_without_being_echoed(site, body, status):
    sid = site.begin()
    as_json = {"Content-Type": "application/json"}
    answer = site.ask("tess", "POST", f"/sessions/{sid}/turns", content=body, headers=as_json)
    assert (answer.status_code, "Zanzibar" in answer.text) == (status, False)
    assert site.turns(sid) == []


def test_an_empty_upload_leaves_the_session_open(site):
    sid = site.begin()
    answer = site.ask("tess", "PUT", f"/sessions/{sid}/transcript", content=b"")
    assert (answer.status_code, "empty" in answer.json()["detail"]) == (422, True)
    assert site.do("tess", "GET", f"/sessions/{sid}")["ended_at"] is None


def test_asyncapi_describes_every_topic_and_no_event_has_room_for_words(site):
    described = site.do("root", "GET", "/asyncapi.json")
    assert set(described["channels"]) == {*topics(wiring.steps()), "follow", "audio"}
    fields = described["components"]["schemas"]["TurnEvent"]["properties"].values()
    assert all("pattern" in field for field in fields if field["type"] == "string")
