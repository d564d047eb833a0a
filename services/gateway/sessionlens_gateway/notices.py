"""Tells a supervisor of a new safety flag, until somebody acknowledges it.

A notice is a link. It has no speech in it, and names neither client nor therapist.
"""

import logging
import smtplib
import ssl
from collections.abc import Sequence
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
from sqlalchemy import ColumnElement, Connection, func, select, union_all, update

from sessionlens_common import metrics
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store
from sessionlens_common.store.tables import account, client, flag, oversight, session, supervision

NOTICES_BEFORE_COVER = 2
SOONEST_AGAIN = 60  # seconds between two notices of one session
_CURRENT_SECONDS = 86_400  # re-analysing an old session wakes nobody
_TIMEOUT = 10

log = logging.getLogger(__name__)

_WAITING = (
    flag.c.closed_at.is_(None),
    flag.c.acknowledged_at.is_(None),
    flag.c.raised_by.is_not(None)
    | ((session.c.lane == "live") & (flag.c.raised_at < session.c.active_at + _CURRENT_SECONDS)),
)


class Notifier:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._tls = ssl.create_default_context()

    def send_due(self) -> None:
        if not (self._settings.smtp_url or self._settings.webhook_url):
            return
        now, last = self._store.now(), func.max(flag.c.notified_at)
        untold = (func.min(flag.c.notices) == 0) & (last <= now - SOONEST_AGAIN)
        due = (
            select(flag.c.session_id, func.min(flag.c.position), func.max(flag.c.notices))
            .join_from(flag, session, session.c.id == flag.c.session_id)
            .where(*_WAITING)
            .group_by(flag.c.session_id)
            .having(last.is_(None) | untold | (last <= now - 60 * self._settings.remind_minutes))
            .order_by(func.min(flag.c.notices))
        )
        with self._store.read() as db:
            sessions = db.execute(due.limit(20)).all()
        for sid, index, earlier in sessions:
            with self._store.read() as db:
                people = _recipients(db, sid, earlier >= NOTICES_BEFORE_COVER, now)
            told = self._tell(people, sid, index, earlier)
            these = (flag.c.session_id == sid, flag.c.raised_at <= now)
            with self._store.write() as db:
                sent = {"notified_at": now, "notices": flag.c.notices + int(told)}
                db.execute(update(flag).where(*these).values(sent))

    def _tell(self, people: Sequence[Any], sid: str, index: int, earlier: int) -> bool:
        link = f"{self._settings.monitor_link}/session?id={sid}&turn={index + 1}"
        text = f"A safety flag {'still ' if earlier else ''}needs a supervisor's review"
        told = False
        for send in (self._mail, self._post):
            try:
                told |= send(people, text, link)
            except OSError, ValueError, httpx.HTTPError, httpx.InvalidURL:
                log.exception("a notice of a safety flag in %s was not sent", sid)
        if not told:
            metrics.NOTIFICATIONS_FAILED.inc()
            log.error("nobody could be told of a safety flag in %s", sid)
        return told

    def _mail(self, people: Sequence[Any], text: str, link: str) -> bool:
        addresses = [person.email for person in people if person.email]
        if not (self._settings.smtp_url and addresses):
            return False
        mail, sender = EmailMessage(), self._settings.mail_from
        mail["From"], mail["To"], mail["Subject"] = sender, addresses, f"SessionLens: {text}"
        mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain="sessionlens")
        mail.set_content(
            f"{text}:\n\n{link}\n\nAcknowledge it to stop these reminders.\n", cte="7bit"
        )
        url = urlsplit(self._settings.smtp_url.get_secret_value())
        host, wrapped = url.hostname or "", url.scheme == "smtps"
        with (
            smtplib.SMTP_SSL(host, url.port or 465, timeout=_TIMEOUT, context=self._tls)
            if wrapped
            else smtplib.SMTP(host, url.port or 25, timeout=_TIMEOUT)
        ) as server:
            server.ehlo()
            if not wrapped and (url.username or server.has_extn("starttls")):
                server.starttls(context=self._tls)  # a password never travels in the clear
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            server.send_message(mail)
        return True

    def _post(self, people: Sequence[Any], text: str, link: str) -> bool:
        if not self._settings.webhook_url:
            return False
        body = {"text": f"{text}: {link}", "link": link, "to": [person.name for person in people]}
        url = self._settings.webhook_url.get_secret_value()
        answer = httpx.post(url, json=body, timeout=_TIMEOUT, trust_env=False, verify=self._tls)
        answer.raise_for_status()
        return True


def _recipients(db: Connection, sid: str, escalated: bool, now: float) -> list[Any]:
    """Standing supervisors first, and then also their cover. Failing both, the administrators."""
    whose = select(session.c.therapist, client.c.therapist, client.c.id).join_from(session, client)
    *therapists, client_id = db.execute(whose.where(session.c.id == sid)).one_or_none() or [None]
    duties = union_all(
        select(supervision.c["supervisor"], supervision.c.until).where(
            supervision.c.therapist.in_(therapists)
        ),
        select(oversight.c.supervisor, oversight.c.until).where(oversight.c.client_id == client_id),
    )
    rows = [row for row in db.execute(duties) if row.until is None or row.until > now]
    standing = {row.supervisor for row in rows if row.until is None}
    names = standing if standing and not escalated else {row.supervisor for row in rows}
    chosen: ColumnElement[bool] = account.c.name.in_(names)
    if not names:  # a supervisor may answer for their own sessions
        own = account.c.name.in_(therapists) & (account.c.role == "supervisor")
        chosen = own | (account.c.role == "administrator")
    people = select(account.c.name, account.c.email).where(chosen, account.c.closed_at.is_(None))
    return list(db.execute(people.order_by(account.c.name)))
