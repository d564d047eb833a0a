"""The gateway and the handlers in this process, on either store, with a clock that tests move."""

from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from sqlalchemy import select

from sessionlens import wiring
from sessionlens_common.bus.memory import MemoryBus
from sessionlens_common.errors import Unavailable
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.settings import Settings
from sessionlens_common.store import tables
from sessionlens_gateway import credentials
from sessionlens_gateway.app import create_app
from tests.support.clinic import PASSWORD
from tests.support.sessions import AGREED
from tests.support.stack import wait_for

PEOPLE = {
    "tess": "therapist",
    "tom": "therapist",
    "sue": "supervisor",  # of tess
    "sam": "supervisor",
    "root": "administrator",
    "robot": "service",
}


@cache
def usual_handlers():
    return wiring.handlers(OnnxBackend())


@cache
def _hash():
    return credentials.hash_password(PASSWORD)


class FaultyBus(MemoryBus):
    """Loses what is published on some topics, or is down altogether."""

    def __init__(self):
        super().__init__(workers=2)
        self.losing, self.down = set(), False

    async def publish(self, topic, events):
        if self.down:
            raise Unavailable("the test's bus")
        if topic not in self.losing:
            await super().publish(topic, events)


class Site:
    def __init__(self, http, bus, store, tokens, settings):
        self.http, self.bus, self.store, self.tokens = http, bus, store, tokens
        self.settings = settings

    def headers(self, who):
        return {"Authorization": f"Bearer {self.tokens[who]}"} if who else {}

    def ask(self, who, method, path, body=None, **more):
        headers = self.headers(who) | more.pop("headers", {})
        return self.http.request(method, path, json=body, headers=headers, **more)

    def do(self, who, method, path, body=None, **more):
        answer = self.ask(who, method, path, body, **more)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def status(self, *request, **more):
        return self.ask(*request, **more).status_code

    def begin(self, who="tess", **session):
        return self.do(who, "POST", "/sessions", AGREED | session)["id"]

    def client_of(self, sid, who="tess"):
        return self.do(who, "GET", f"/sessions/{sid}")["client_id"]

    def end(self, sid, who="tess"):
        """And wait until it is analysed and summed up."""
        self.do(who, "POST", f"/sessions/{sid}/end")

        def digested():
            with self.store.read() as db:
                return not db.scalar(select(tables.session.c.stale).filter_by(id=sid))

        wait_for(digested, "the session's digest", 60, pause=0.05)
        return sid

    def record(self, turns, who="tess", **session):
        sid = self.begin(who, **session)
        self.do(who, "POST", f"/sessions/{sid}/turns", {"index": 0, "turns": turns})
        return sid

    def turns(self, sid, who="tess"):
        return self.do(who, "GET", f"/sessions/{sid}/turns?limit=1000")["turns"]

    def finished(self, sid, who="tess"):
        def whole():
            session = self.do(who, "GET", f"/sessions/{sid}")
            return session["finished"] == session["turns"]

        wait_for(whole, "every turn's results", 60, pause=0.02)
        return self.turns(sid, who)

    def follow(self, sid, who="sue", cursor=None):
        path = f"/sessions/{sid}/follow" + (f"?cursor={cursor}" if cursor else "")
        return self.http.websocket_connect(path, headers=self.headers(who))


def hire(store):
    tokens = {}
    with store.write() as db:
        for name, role in PEOPLE.items():
            hashed = None if role == "service" else _hash()
            person = {"name": name, "role": role, "live_view": True, "email": f"{name}@clinic.test"}
            db.execute(tables.account.insert().values(**person, password_hash=hashed))
            tokens[name] = credentials.issue(db, name, "tests", store.now()).token
        db.execute(tables.supervision.insert().values(supervisor="sue", therapist="tess"))
    return tokens


@contextmanager
def running(store, catalog, tokens, handlers=None, **settings):
    bus, handlers = FaultyBus(), handlers or usual_handlers()
    for handler in handlers:
        handler.subscribe(bus, store, catalog)
    reaches = {version: wiring.reach(handlers, b) for version, b in catalog.bundles.items()}
    with TemporaryDirectory() as ledger:
        given = Settings(**{"data": ledger} | settings)
        app = create_app(given, store, bus, catalog, [h.step for h in handlers], reaches)
        with TestClient(app) as http:
            http.portal.call(bus.start)
            try:
                yield Site(http, bus, store, tokens, given)
            finally:
                http.portal.call(bus.stop)
