"""A safety flag reaches a person, through a real mail server and a real web server."""

import json
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from aiosmtpd.controller import Controller

from sessionlens_common.settings import Settings
from sessionlens_gateway.notices import Notifier
from tests.support.sessions import CALM, with_disclosure
from tests.support.stack import free_port, wait_for

LATER = 15 * 60 + 1


@pytest.fixture
def mail():
    class Box(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope)
            return "250 OK"

    server = Controller(box := Box(), "127.0.0.1", free_port())
    server.start()
    box.url = f"smtp://127.0.0.1:{server.port}"
    yield box
    server.stop()


@pytest.fixture
def hook():
    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.bodies, server.status = [], 204
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def test_the_gateway_mails_a_link_with_no_speech_and_no_name(open_site, mail):
    site = open_site(smtp_url=mail.url, monitor_url="https://lens.clinic.test")
    sid = site.record(with_disclosure(), client="Ada Byron")
    [sent] = wait_for(lambda: mail, "the notice")
    text = message_from_bytes(sent.content).as_string()
    assert sent.rcpt_tos == ["sue@clinic.test"]
    assert f"https://lens.clinic.test/session?id={sid}&turn=4" in text
    assert not any(word in text for word in ("pills", "Byron", "tess"))


def test_it_reminds_then_tells_the_cover_until_somebody_acknowledges(site, clock, hook):
    site.do("root", "PUT", "/accounts/tess/supervisors/sam", {"until": clock() + 10**6})
    sid = site.record(with_disclosure())
    site.finished(sid)
    notifier = Notifier(Settings(webhook_url=hook.url), site.store)
    for wait in (0, 5, LATER, LATER):
        clock.time += wait
        notifier.send_due()
    assert [body["to"] for body in hook.bodies] == [["sue"], ["sue"], ["sam", "sue"]]

    site.do("sam", "POST", f"/sessions/{sid}/flags/acknowledge")
    clock.time += LATER
    notifier.send_due()
    assert len(hook.bodies) == 3
    assert site.do("sue", "GET", "/flags")[0]["acknowledged_by"] == "sam"


def test_a_notice_that_failed_is_tried_again_within_a_minute(site, clock, hook):
    site.finished(site.record(with_disclosure()))
    notifier = Notifier(Settings(webhook_url=hook.url), site.store)
    for hook.status in (500, 204, 204):
        notifier.send_due()
        clock.time += 61
    assert ["still" in body["text"] for body in hook.bodies] == [False, False]


def test_an_archive_notifies_nobody_until_a_person_raises_a_flag_in_it(site, hook):
    sid = site.record([*with_disclosure(), *CALM], archive=True)
    site.finished(sid)
    notifier = Notifier(Settings(webhook_url=hook.url), site.store)
    notifier.send_due()
    assert hook.bodies == []
    site.do("tess", "POST", f"/sessions/{sid}/turns/9/flag")
    notifier.send_due()
    assert [body["link"][-7:] for body in hook.bodies] == ["turn=10"]


def test_a_therapist_with_no_supervisor_is_not_left_unheard(site, hook):
    site.finished(site.record(with_disclosure(), who="tom"), "tom")
    Notifier(Settings(webhook_url=hook.url), site.store).send_due()
    assert [body["to"] for body in hook.bodies] == [["root"]]
