from sqlalchemy import select

from sessionlens_common.store import tables
from tests.support.clinic import PASSWORD
from tests.support.sessions import with_disclosure


def log_in(site, name, password=PASSWORD):
    return site.ask(None, "POST", "/login", {"name": name, "password": password})


def test_a_login_lasts_while_it_is_used_and_a_service_token_until_revoked(site, clock):
    site.tokens["login"] = log_in(site, "tess").json()["token"]
    made = site.do("root", "POST", "/accounts/robot/tokens", {"purpose": "replay"})
    site.tokens["service"] = made["token"]
    for _ in range(3):
        clock.time += 25 * 60
        assert site.do("login", "GET", "/me")["name"] == "tess"
    clock.time += 31 * 60
    assert [site.status(who, "GET", "/me") for who in ("login", "service")] == [401, 200]

    site.do("root", "DELETE", f"/accounts/robot/tokens/{made['id']}")
    assert site.status("service", "GET", "/me") == 401


def test_guessing_locks_a_name_for_a_while_whether_or_not_it_exists(site, clock):
    for name in ("tess", "nobody"):
        assert [log_in(site, name, "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert log_in(site, "tess").status_code == 429
    assert log_in(site, "tom").status_code == 200
    clock.time += 15 * 60
    assert log_in(site, "tess").status_code == 200


def test_no_secret_is_stored_or_echoed(site):
    token = log_in(site, "tess").json()["token"]
    log_in(site, PASSWORD)
    with site.store.read() as db:
        kept = repr(
            [db.execute(select(t)).all() for t in (tables.account, tables.token, tables.attempt)]
        )
    assert "$argon2id$" in kept
    assert PASSWORD not in kept
    assert token not in kept

    refused = site.ask("root", "POST", "/accounts", {"name": "new", "password": PASSWORD})
    assert refused.status_code == 422
    assert PASSWORD not in refused.text


def test_accounts_need_a_long_password_and_a_name_of_their_own(site):
    new = {"name": "Renée O'Neil", "role": "therapist", "password": PASSWORD}
    assert site.status("root", "POST", "/accounts", new | {"password": "short"}) == 422
    assert site.status("root", "POST", "/accounts", new | {"password": None}) == 422
    assert site.status("root", "POST", "/accounts", new | {"name": "TESS"}) == 409
    site.do("root", "POST", "/accounts", new)
    assert log_in(site, new["name"]).status_code == 200
    assert log_in(site, "robot", "").status_code == 401


def test_a_new_password_needs_the_old_and_ends_other_logins(site):
    site.tokens["other"] = log_in(site, "tess").json()["token"]
    change = {"password": "a much better password", "current": "wrong"}
    assert site.status("tess", "PUT", "/accounts/tess/password", change) == 401
    site.do("tess", "PUT", "/accounts/tess/password", change | {"current": PASSWORD})
    assert site.status("other", "GET", "/me") == 401
    assert log_in(site, "tess").status_code == 401
    assert log_in(site, "tess", change["password"]).status_code == 200


def test_a_leaving_therapist_keeps_authorship_and_hands_over_clients_and_flags(site):
    sid = site.record(with_disclosure(), client="c1")
    site.finished(sid)
    assert site.status("root", "POST", "/accounts/tess/close", {}) == 409
    assert site.status("root", "POST", "/accounts/tess/close", {"successor": "tess"}) == 422
    assert site.status("tess", "GET", "/me") == 200

    site.do("root", "POST", "/accounts/tess/close", {"successor": "tom"})
    assert site.status("tess", "GET", "/me") == 401
    assert log_in(site, "tess").status_code == 401
    assert site.do("tom", "GET", f"/sessions/{sid}")["therapist"] == "tess"
    for who in ("tom", "sue"):
        assert {flag["session"] for flag in site.do(who, "GET", "/flags")} == {sid}


def test_a_leaving_supervisor_hands_over_for_good_even_to_their_cover(site, clock):
    sid = site.record(with_disclosure())
    site.finished(sid)
    site.do("root", "PUT", "/accounts/tess/supervisors/sam", {"until": clock() + 60})
    assert site.status("root", "POST", "/accounts/sue/close", {"successor": "tom"}) == 422
    site.do("root", "POST", "/accounts/sue/close", {"successor": "sam"})
    clock.time += 61
    assert {flag["session"] for flag in site.do("sam", "GET", "/flags")} == {sid}


def test_the_last_administrator_stays(site):
    assert site.status("root", "POST", "/accounts/root/close", {}) == 409
    assert site.status("root", "GET", "/me") == 200
