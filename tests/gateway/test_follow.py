import pytest
from starlette.websockets import WebSocketDisconnect

from tests.support.sessions import CALM, fiction, with_disclosure


def catch_up(socket, seen, length):
    """Apply updates as a client would, until the session has `length` finished turns."""
    while True:
        update = socket.receive_json()
        seen |= {turn["index"]: turn for turn in update["turns"]}
        if update["cursor"].endswith(f".{length}"):
            return update["cursor"]


def test_resuming_gives_what_was_missed_corrections_included_and_no_more(site):
    sid, seen, missed = site.record(CALM[:5]), {}, {}
    with site.follow(sid) as socket:
        cursor = catch_up(socket, seen, 5)

    site.do("tess", "POST", f"/sessions/{sid}/turns", {"index": 5, "turns": CALM[5:]})
    site.do("tess", "PATCH", f"/sessions/{sid}/turns/3", {"text": "No, I kept it to myself."})
    right = site.finished(sid)
    with site.follow(sid, cursor=cursor) as socket:
        catch_up(socket, missed, 8)
    assert list(missed) == [3, 4, 5, 6, 7]
    assert list((seen | missed).values()) == right


def test_a_long_session_arrives_whole(site):
    script = [turn for session in fiction() for turn in session][:230]
    sid, seen = site.record(script), {}
    with site.follow(sid) as socket:
        catch_up(socket, seen, len(script))
    assert list(seen.values()) == site.turns(sid)


def test_a_flag_is_pushed_even_while_the_recommender_hears_nothing(site):
    site.bus.losing = {"turn.scored", "turn.labeled"}
    sid = site.begin()
    with site.follow(sid) as socket:
        assert not socket.receive_json()["session"]["open_flag"]
        site.do("tess", "POST", f"/sessions/{sid}/turns", {"index": 0, "turns": with_disclosure()})
        update = next(
            u for u in (socket.receive_json() for _ in range(4)) if u["session"]["open_flag"]
        )
    assert update["session"]["finished"] == 0


def test_closing_an_account_cuts_its_socket_before_another_word(site):
    sid = site.record(CALM[:2])
    site.finished(sid)
    with site.follow(sid) as socket:
        catch_up(socket, {}, 2)
        site.do("root", "POST", "/accounts/sue/close", {"successor": "sam"})
        site.do("tess", "POST", f"/sessions/{sid}/turns", {"index": 2, "turns": CALM[2:]})
        with pytest.raises(WebSocketDisconnect) as closed:
            socket.receive_json()
    assert closed.value.code == 1008
