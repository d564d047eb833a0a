"""Every route, with every role and with none."""

import pytest
from starlette.testclient import WebSocketDenialResponse

from sessionlens_common.store import audio
from sessionlens_gateway import credentials
from tests.support.embedded import PEOPLE
from tests.support.sessions import AGREED, CALM, DISCLOSURE, with_disclosure

EVERYBODY = set(PEOPLE)
CLINICIANS = {"tess", "tom", "sue", "sam"}
CARERS = {"tess", "sue"}  # the session's therapist, and her supervisor
SENDERS = CARERS | {"robot"}  # which sent the session in
ADMIN = {"root"}
SUPERVISORS = {"sue", "sam"}
STAFF = CLINICIANS | ADMIN
NEW = {"password": "another long password"}

USUAL = {"index": 1, "name": "tom", "supervisor": "sam", "topic": 0, "purpose": "research"}

# The route, who gets through, and a valid body. They run in this order.
ROUTES = [
    ("GET /me", EVERYBODY, None),
    ("GET /openapi.json", EVERYBODY, None),
    ("GET /asyncapi.json", EVERYBODY, None),
    ("POST /sessions", SENDERS, {"therapist": "tess"} | AGREED),
    ("GET /site", EVERYBODY, None),
    ("GET /status", ADMIN | {"robot"}, None),
    ("GET /queue", CLINICIANS, None),
    ("GET /team", CLINICIANS, None),
    ("GET /trend", CLINICIANS, None),
    ("POST /search", CLINICIANS, {"words": "pills"}),
    ("GET /models", STAFF, None),
    ("GET /models/topics", STAFF, None),
    ("PUT /models/topics/{topic}", SUPERVISORS | ADMIN, {"name": "Work"}),
    ("GET /sessions/{sid}/flags", CARERS, None),
    ("GET /sessions/{sid}/report", CARERS, None),
    ("GET /sessions/{sid}/recording", CARERS, None),
    ("PUT /sessions/{sid}/recording", SENDERS, None),
    ("POST /sessions/{sid}/reviews", {"sue"}, {"kind": "session"}),
    ("GET /sessions/{sid}/reviews", CARERS, None),
    ("POST /sessions/{sid}/turns/{index}/notes", CARERS, {"text": "Well put."}),
    ("GET /sessions/{sid}/notes", CARERS, None),
    ("POST /sessions/{sid}/notes/{note_id}/done", CARERS, None),
    ("DELETE /sessions/{sid}/notes/{note_id}", {"tess"}, None),
    ("GET /sessions", CLINICIANS, None),
    ("GET /sessions/{sid}", SENDERS, None),
    ("GET /sessions/{sid}/turns", CARERS, None),
    ("GET /sessions/{sid}/summary", CARERS, None),
    ("GET /flags", CLINICIANS, None),
    ("PUT /sessions/{sid}/turns/{index}/rating", CARERS, {"useful": True}),
    ("GET /corpus/{purpose}", SUPERVISORS, None),
    ("POST /sessions/{sid}/turns", SENDERS, {"index": 0, "turns": CALM[:1]}),
    ("PUT /sessions/{sid}/emphasis", CARERS, {"emphasis": "bond"}),
    ("PATCH /sessions/{sid}/turns/{index}", CARERS, {"text": "Work, mostly."}),
    ("PUT /sessions/{sid}/turns/{index}/codes", CARERS, {"codes": ["R"]}),
    ("POST /sessions/{sid}/turns/{index}/flag", CARERS, None),
    ("POST /sessions/{sid}/flags/acknowledge", {"sue"}, None),
    ("POST /sessions/{sid}/turns/{index}/flag/close", {"sue"}, {"note": "Rang her."}),
    ("PUT /sessions/{sid}/transcript", SENDERS, None),
    ("POST /sessions/{sid}/end", SENDERS, None),
    ("POST /sessions/{sid}/swap-roles", CARERS, None),
    ("POST /sessions/{sid}/confirm-roles", CARERS, None),
    ("POST /clients", CARERS | ADMIN, {"therapist": "tess"}),
    ("PUT /clients/{client_id}/consent/{purpose}", CARERS | ADMIN, {"granted": True}),
    ("PUT /clients/{client_id}/names", CARERS, {"names": ["Ada"]}),
    ("PUT /clients/{client_id}/hold", ADMIN, {"held": False}),
    ("GET /clients/{client_id}/export", {"sue"}, None),
    ("POST /sessions/{sid}/erase", ADMIN | {"sue"}, None),
    ("POST /clients/{client_id}/erase", ADMIN | {"sue"}, None),
    ("GET /audit", ADMIN, None),
    ("GET /audit.csv", ADMIN, None),
    ("PATCH /accounts/{name}", ADMIN | {"tom"}, {"orientation": "cognitive"}),
    ("POST /reanalysis", ADMIN | {"robot"}, None),
    ("POST /dead-letters/resend", ADMIN | {"robot"}, None),
    ("GET /accounts", ADMIN, None),
    ("POST /accounts", ADMIN, {"name": "spare", "role": "service"}),
    ("GET /supervisions", ADMIN, None),
    ("GET /clients", STAFF, None),
    ("PUT /clients/{client_id}/therapist", ADMIN, {"therapist": "tess"}),
    ("PUT /clients/{client_id}/supervisors/{supervisor}", ADMIN, {}),
    ("DELETE /clients/{client_id}/supervisors/{supervisor}", ADMIN, None),
    ("PUT /accounts/{name}/supervisors/{supervisor}", ADMIN, {}),
    ("DELETE /accounts/{name}/supervisors/{supervisor}", ADMIN, None),
    ("GET /accounts/{name}/tokens", ADMIN | {"tom"}, None),
    ("POST /accounts/{name}/tokens", {"tom"}, {"purpose": "a script"}),
    ("DELETE /accounts/{name}/tokens/{token_id}", ADMIN | {"tom"}, None),
    ("PUT /accounts/{name}/password", ADMIN | {"tom"}, NEW | {"current": NEW["password"]}),
    ("POST /logout", EVERYBODY, None),
    ("POST /accounts/{name}/close", ADMIN, {}),
]


def test_the_table_covers_every_route(site):
    paths = site.do("root", "GET", "/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes == {route for route, _, _ in ROUTES} | {"POST /login"}


def test_every_route_with_every_role_and_with_none(site):
    sid = site.record(with_disclosure(), who="robot", therapist="tess", client="c1")
    site.finished(sid)
    client_id = site.do("tess", "GET", f"/sessions/{sid}")["client_id"]
    script = "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in with_disclosure())

    site.tokens["stranger"] = "not-a-token"

    for route, allowed, body in ROUTES:
        method, template = route.split()
        for who in (None, "stranger", "root", *sorted(EVERYBODY - ADMIN)):
            with site.store.write() as db:
                spare = credentials.issue(db, "tom", "spare", site.store.now())
                for name in {who, "tess", "robot"} & EVERYBODY:
                    site.tokens[name] = credentials.issue(db, name, "tests", site.store.now()).token
            names = {"sid": sid, "client_id": client_id, "token_id": spare.id} | USUAL
            more = {"content": script} if template.endswith("transcript") else {}
            sent = body | {"reference": f"of {who}"} if route == "POST /clients" else body
            if "{note_id}" in template:
                note = {"text": "Mine.", "shared": True}
                names["note_id"] = site.do("tess", "POST", f"/sessions/{sid}/turns/0/notes", note)[
                    "id"
                ]
            elif template.endswith(("erase", "recording")):
                other = site.begin("robot", therapist="tess", client=f"{route} {who}")
                names |= {"sid": other, "client_id": site.client_of(other)}
                sent, more = _for_a_fresh_session(site, route, who, other)
            path = template.format(**names)
            answer = site.ask(who, method, path, sent, **more)

            if who in allowed:
                assert answer.is_success, (route, who, answer.text)
            elif who not in PEOPLE or (who == "tom" and path.endswith("tom/close")):
                assert answer.status_code == 401, (route, who)
            else:
                assert answer.status_code in (403, 404), (route, who, answer.text)
            if who not in CARERS:
                assert DISCLOSURE not in answer.text
                assert who in SENDERS or "audit" in path or sid not in answer.text


def _for_a_fresh_session(site, route, who, sid):
    if route.endswith("erase"):
        return {"confirm": f"{route} {who}"}, {}
    upload = {"content": b"sound", "params": {"suffix": "wav"}}
    if route.startswith("GET"):
        site.do("tess", "PUT", f"/clients/{site.client_of(sid)}/consent/audio", {"granted": True})
        site.do("tess", "PUT", f"/sessions/{sid}/recording", **upload)
        with site.store.write() as db:
            audio.close(db, sid, site.store.now())
    return None, upload if route.startswith("PUT") else {}


@pytest.mark.parametrize(
    ("who", "status"), [(None, 401), ("root", 403), ("robot", 403), ("tom", 404), ("sam", 404)]
)
def test_following_is_refused_like_reading(site, who, status):
    sid = site.record(CALM, who="robot", therapist="tess")
    with pytest.raises(WebSocketDenialResponse) as refusal, site.follow(sid, who):
        pass
    assert refusal.value.status_code == status


def test_a_service_reaches_only_the_sessions_that_it_sent(site):
    sid = site.record(CALM)
    assert site.status("robot", "GET", f"/sessions/{sid}") == 404
    assert site.status("robot", "POST", f"/sessions/{sid}/end") == 404


def test_two_therapists_clients_are_never_merged_by_accident(site):
    hers = site.record(CALM, client="Client 1")
    assert site.status("tom", "POST", "/sessions", {"client": "Client 1"}) == 409
    shared = {"client": "Client 1", "therapist": "tom", "shared_client": True}
    assert site.status("tom", "POST", "/sessions", shared) == 409
    assert site.status("robot", "POST", "/sessions", shared | {"shared_client": False}) == 409

    his = site.do("robot", "POST", "/sessions", shared)["id"]
    assert [s["id"] for s in site.do("tom", "GET", "/sessions")] == [his]
    assert {s["id"] for s in site.do("tess", "GET", "/sessions")} == {hers, his}


def test_cover_for_a_client_lapses_and_opens_no_other_client(site, clock):
    covered, other = site.record(CALM, client="a"), site.record(CALM, client="b")
    client_id = site.do("tess", "GET", f"/sessions/{covered}")["client_id"]
    site.do("root", "PUT", f"/clients/{client_id}/supervisors/sam", {"until": clock() + 60})

    assert [site.status("sam", "GET", f"/sessions/{sid}/turns") for sid in (covered, other)] == [
        200,
        404,
    ]
    assert site.status("sue", "GET", f"/sessions/{covered}/turns") == 200
    clock.time += 61
    assert site.status("sam", "GET", f"/sessions/{covered}/turns") == 404
