"""What people do at the monitor, and what the gateway holds afterwards."""

import re
import signal

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import choose, go, press
from tests.support.calls import begin, finished, insist, record
from tests.support.clinic import PASSWORD
from tests.support.sessions import CALM, DISCLOSURE, fiction, with_disclosure
from tests.support.speech import SCRIPT, save, speak
from tests.support.stack import ROOT, wait_for

MARKUP = "**Bold** <img src='http://127.0.0.1:9/a.png'> ![a](http://127.0.0.1:9/b.png) $x$ :red[y]"


def ended(tess, turns, **session):
    sid = record(tess, turns, **session)
    insist(tess, "POST", f"/sessions/{sid}/end")
    finished(tess, sid)
    return sid


def see(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def turn(page, index):
    return page.locator(f'.sl-turn[data-turn="{index}"]')


def test_a_supervisor_goes_from_the_queue_to_the_words_and_closes_the_flag(visit, tess):
    sid = ended(tess, with_disclosure(), client="flagged")
    see(visit("sue", password="not the right one"), "Wrong name or password.")
    page = visit("sue")
    see(page, DISCLOSURE)
    page.get_by_role("link", name="Open", exact=True).first.click()
    expect(page.locator(".sl-turn.selected")).to_contain_text(DISCLOSURE)
    page.reload()
    expect(page.locator(".sl-turn.selected")).to_contain_text(DISCLOSURE)

    press(page, "Close flag")
    page.get_by_label("What was done?").fill("Rang her, and made a safety plan.")
    press(page, "Save and close")
    see(page, "Flag closed by sue")
    assert not insist(tess, "GET", f"/sessions/{sid}")["open_flag"]


def test_a_link_opens_its_moment_for_a_carer_and_nothing_for_a_colleague(visit, laptop, tess):
    sid = ended(tess, CALM)
    place = f"/session?id={sid}&turn=4"
    expect(visit("sue", place).locator(".sl-turn.selected")).to_contain_text(CALM[3]["text"])

    page = visit("tom", place)
    see(page, "No such session.")
    assert "sister" not in page.content()
    report = f"{laptop.monitor}/files/sessions/{sid}/report"
    assert page.request.get(report).status == 404
    assert httpx.get(report, trust_env=False).status_code == 401
    press(page, "Log out")
    expect(page.get_by_label("Password")).to_be_visible()
    assert page.request.get(report).status == 401


def test_a_chart_leads_to_a_turn_whose_tags_and_words_are_corrected(visit, tess):
    sid = ended(tess, CALM)
    page = visit("tess", f"/session?id={sid}")
    curve = page.locator("svg.curve").first
    curve.click(position={"x": curve.bounding_box()["width"] * 2.5 / len(CALM), "y": 9})
    see(page, "Therapist, turn 3")
    page.get_by_role("tab", name="Correct the tags").click()
    page.get_by_test_id("stForm").get_by_text("Psychodynamic").click()
    press(page, "Save the tags")
    expect(turn(page, 2)).to_contain_text("Psychodynamic set by a person")

    page.get_by_role("tab", name="Correct the words").click()
    page.get_by_role("textbox", name="Words").fill("So the job asks more.")
    press(page, "Save the correction")
    expect(turn(page, 2)).to_contain_text("So the job asks more.")
    assert "PD" in finished(tess, sid)[2]["person_codes"]
    with page.expect_download() as download:
        page.get_by_text("Download report").click()
    assert "So the job asks more." in download.value.path().read_text(encoding="utf-8")


def test_markup_shows_as_typed_on_every_page(visit, tess):
    sid = ended(tess, [CALM[0], {"speaker": "client", "text": MARKUP}], client=MARKUP)
    page = visit("sue", f"/session?id={sid}&turn=2")
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_label("Your note").fill(MARKUP)
    page.get_by_text("Bookmark for supervision").click()
    press(page, "Save the note")
    expect(turn(page, 1).locator(".sl-remark")).to_contain_text(MARKUP)
    expect(turn(page, 1).locator("p")).to_have_text(MARKUP)

    go(page, "Review queue")
    expect(page.locator(".sl-reason", has_text=MARKUP)).to_be_visible()
    go(page, "Search")
    page.get_by_label("Words").fill("bold")
    page.get_by_label("Words").press("Enter")
    expect(page.locator("blockquote")).to_contain_text(MARKUP)


def test_live_turns_keep_the_place_and_a_half_typed_note_until_a_flag_comes(visit, tess):
    script = CALM * 4
    sid = record(tess, script, client="live")
    page, path = visit("tess", f"/live?id={sid}"), f"/sessions/{sid}"
    press(page, "Not useful")
    expect(page.get_by_test_id("stBaseButton-primary")).to_contain_text("Not useful")
    page.get_by_role("radio", name="Bond").click()
    wait_for(lambda: insist(tess, "GET", path)["emphasis"] == "bond", "the emphasis")
    see(page, "The emphasis is changed.")

    page.get_by_label("Your note").press_sequentially("Half a thou")
    page.locator(".sl-transcript").evaluate("list => list.scrollTop = 100")
    disclosure = {"index": len(script), "turns": [{"speaker": "client", "text": DISCLOSURE}]}
    insist(tess, "POST", f"{path}/turns", disclosure)
    expect(turn(page, len(script))).to_contain_text("Risk language")
    see(page, "No suggestions until a supervisor closes it.")
    expect(page.get_by_text("A topic to consider next")).to_have_count(0)
    expect(page.get_by_label("Your note")).to_have_value("Half a thou")
    assert page.locator(".sl-transcript").evaluate("list => list.scrollTop") == 100


def test_a_frozen_server_is_never_shown_as_a_calm_session(visit, laptop, tess):
    sid = record(tess, CALM)
    finished(tess, sid)
    page = visit("sue", f"/live?id={sid}")
    see(page, "Turns appear as people finish speaking.")
    server = laptop.services[None].popen
    server.send_signal(signal.SIGSTOP)
    try:
        see(page, "is not answering, so nothing here is up to date")
    finally:
        server.send_signal(signal.SIGCONT)
    see(page, "Turns appear as people finish speaking.")


def add(page, file, client, *agreements):
    page.locator("input[type=file]").set_input_files(file)
    choose(page, "Client", client)
    for agreement in agreements:
        page.get_by_text(agreement).click()
        expect(page.get_by_role("checkbox", name=agreement)).to_be_checked()
    press(page, "Add the session")


def test_a_transcript_is_uploaded_once_consent_is_recorded(visit, tess):
    page = visit("tess", "/add")
    add(page, ROOT / "tests" / "readers" / "samples" / "zoom-cloud.vtt", "uploaded")
    see(page, "record their agreement to the analysis first")
    page.get_by_text("The client has agreed to this analysis").click()
    press(page, "Add the session")
    see(page, "14 turns are analysed.")
    page.get_by_role("link", name="Open the session").click()
    expect(page.locator(".sl-turn")).to_have_count(14)
    expect(turn(page, 0)).to_have_class(re.compile("therapist"))


def test_a_recording_is_uploaded_confirmed_and_played_from_a_turn(visit, tmp_path):
    page, spoken = visit("tess", "/add"), speak(SCRIPT[:3])
    file = save(tmp_path / "session.ogg", spoken.mixed, "libopus", 48_000)
    add(page, file, "recorded", "agreed to this analysis", "the recording being kept")
    press(page, "That is right")
    see(page, "too short to score")
    turn(page, 2).locator(".sl-when").click()
    page.wait_for_function(f"document.querySelector('audio').currentTime > {spoken.ends[1] + 0.7}")
    assert page.locator("audio").evaluate("a => a.played.start(0)") > spoken.ends[1]


def test_consent_is_withdrawn_and_a_client_erased(visit, tess):
    sid = ended(tess, CALM, client="leaving")
    page = visit("sue", f"/clients?client={insist(tess, 'GET', f'/sessions/{sid}')['client_id']}")
    press(page, "Withdraw")
    press(page, "Record it")
    see(page, "Analysis: refused. Recorded by sue")
    press(page, "Erase this client")
    page.get_by_label("Confirmation").fill("leaving")
    page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    see(page, "Erased 1 session.")
    assert tess.get(f"/sessions/{sid}").status_code == 404


def test_an_administrator_makes_an_account_and_reads_the_trail(visit, laptop):
    page = visit("root")
    see(page, "multi-tagger")
    page.get_by_role("tab", name="Accounts").click()
    page.get_by_role("textbox", name="Name").fill("Nia")
    page.get_by_label("Password, of 12").fill(PASSWORD)
    press(page, "Create the account")
    expect(page.get_by_role("cell", name="Nia")).to_be_visible()
    choose(page, "Account", "robot")
    press(page, "Make a token")
    token = page.locator("code", has_text="SESSIONLENS_TOKEN").inner_text().partition("=")[2]
    with laptop.client("robot") as robot:
        assert robot.get("/me", headers={"Authorization": f"Bearer {token}"}).is_success
    page.get_by_role("tab", name="Supervision").click()
    see(page, "Nobody supervises Nia, tom.")
    page.get_by_role("tab", name="Audit trail").click()
    expect(page.get_by_role("cell", name="POST /accounts").first).to_be_visible()


@pytest.mark.parametrize("who", ["sue", "tom"])
def test_every_other_page_is_drawn_with_sessions_and_with_none(visit, tess, who):
    ended(tess, fiction()[0], client="long")
    begin(tess, client="under way")
    page = visit(who)
    for title, full, empty in (
        ("Live", "under way", "No session is under way."),
        ("Sessions", "long", "There are no sessions here yet."),
        ("Over time", "Alliance across sessions", "There is no finished session"),
        ("Your account", "Orientation and live view", "Orientation and live view"),
        ("Models", "Served policies", "Served policies"),
    ):
        go(page, title)
        see(page, full if who == "sue" else empty)
    for tab in ("Matrices", "Policies"):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel", name=tab).locator(".marks")).to_have_count(2)
    expect(page.get_by_role("alert")).to_have_count(0)
