"""The gateway and the handlers in this process, on either store, with a clock that tests move."""

from contextlib import contextmanager
from functools import cache

from fastapi.testclient import TestClient

from sessionlens import wiring
from sessionlens_common.bus.memory import MemoryBus
from sessionlens_common.errors import Unavailable
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.settings import Settings
from sessionlens_common.store import tables
from sessionlens_gateway import credentials
from sessionlens_gateway.app import create_app
from tests.support.clinic import PASSWORD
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
    def __init__(self, http, bus, store, tokens):
        self.http, self.bus, self.store, self.tokens = http, bus, store, tokens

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

    def record(self, turns, who="tess", **session):
        sid = self.do(who, "POST", "/sessions", session)["id"]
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
            db.execute(tables.account.insert().values(name=name, role=role, password_hash=hashed))
            tokens[name] = credentials.issue(db, name, "tests", store.now()).token
        db.execute(tables.supervision.insert().values(supervisor="sue", therapist="tess"))
    return tokens


@contextmanager
def running(store, catalog, tokens, handlers=None, **settings):
    bus, handlers = FaultyBus(), handlers or usual_handlers()
    for handler in handlers:
        handler.subscribe(bus, store, catalog)
    reaches = {version: wiring.reach(handlers, b) for version, b in catalog.bundles.items()}
    app = create_app(Settings(**settings), store, bus, catalog, [h.step for h in handlers], reaches)
    with TestClient(app) as http:
        http.portal.call(bus.start)
        try:
            yield Site(http, bus, store, tokens)
        finally:
            http.portal.call(bus.stop)
