"""The embedded platform as its store grows: requests, commands and pages in Chromium.

Some sessions are analysed, and the rest are copies of their rows under new clients and dates.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from benchmarks.common import Row, Turns, conversations, cost, take
from sessionlens_common.store import tables
from sessionlens_common.store.recording import new_id
from tests.support import browser
from tests.support.calls import finished, insist, record
from tests.support.clinic import Clinic
from tests.support.sessions import CALM
from tests.support.stack import COMMAND, wait_for

SIZES = (100, 1000, 10_000)
ANALYSED, EACH_CLIENT, LONG = 20, 10, 600
PAGES = {  # and what shows that it is drawn to its end
    "Sessions": "button:has-text('Older')",
    "Over time": ".marks >> nth=1",
    "Search": "button:has-text('Search')",
    "Add a session": "text=typed transcripts",
    "Clients": "text=Erase this client",
    "Models": "text=Served policies",
    "Live": "text=Follow",
    "Review queue": "text=Last session reviewed",
}


def measure(corpora: Sequence[Path], folder: Path) -> Iterator[Row]:
    clinic, times = Clinic(folder, {}), {}
    try:
        clinic.open([None]).open_monitor()
        with clinic.client("sue") as sue, browser.chromium() as chromium:
            sue.timeout = 600
            said = list(chain(*take(corpora, LONG)))[:LONG]
            *originals, long = _analyse(clinic, [*islice(conversations(corpora), ANALYSED), said])
            page = browser.log_in(chromium.new_page(), clinic.monitor, "sue")
            for size in SIZES:
                _grow(clinic, originals, size)
                for what, seconds in chain(
                    _requests(sue, long), _pages(page, clinic, long), _commands(clinic, size)
                ):
                    times.setdefault(what, []).append(seconds)
        megabytes = {name: service.megabytes() for name, service in clinic.services.items()}
    finally:
        clinic.close()
    sizes = ", ".join(f"{size:,}" for size in SIZES)
    yield Row(f"with {sizes} sessions stored", f"{_file(clinic).stat().st_size / 2**20:,.0f} MB")
    for what, found in times.items():
        figure = ", ".join(f"{1000 * seconds:,.0f}" for seconds in found) + " ms"
        yield Row(what, figure, "1 s", found[-1] < 1) if "page" in what else Row(what, figure)
    yield Row("the server and the monitor", "{:.0f} and {:.0f} MB".format(*megabytes.values()))


def _analyse(clinic: Clinic, scripts: Sequence[Turns]) -> list[str]:
    with clinic.client("tess") as tess, closing(sqlite3.connect(_file(clinic))) as db:
        ids = [record(tess, script, client=f"first {n}") for n, script in enumerate(scripts)]
        for sid in ids:
            insist(tess, "POST", f"/sessions/{sid}/end")
        wait_for(lambda: not db.execute("SELECT 1 FROM session WHERE stale").fetchall(), "digests")
    return ids


def _grow(clinic: Clinic, originals: Sequence[str], size: int) -> None:
    def copy(table: str, key: str, of: str, **changed: object) -> None:
        names = [f'"{name}"' for name in tables.metadata.tables[table].c.keys()]  # noqa: SIM118
        values = [f":{n[1:-1]}" if n[1:-1] in changed else n for n in names]
        rows = f"SELECT {', '.join(values)} FROM {table} WHERE {key} = :of"
        db.execute(f"INSERT INTO {table} ({', '.join(names)}) {rows}", changed | {"of": of})

    clinic.services[None].terminate()
    with closing(sqlite3.connect(_file(clinic))) as db, db:
        [[stored]] = db.execute("SELECT count(*) FROM session")
        [[first]] = db.execute("SELECT client_id FROM session WHERE id = ?", originals[:1])
        for n, original in zip(range(size - stored), cycle(originals)):
            if n % EACH_CLIENT == 0:
                copy("client", "id", first, id=(client := new_id()), reference=f"C-{size}-{n}")
                copy("consent", "client_id", first, client_id=client)
            sid, date = new_id(), time.time() - 3600 * (stored + n)
            copy("session", "id", original, id=sid, client_id=client, held_at=date)
            for table in ("turn", "result", "flag", "digest", "concern"):
                copy(table, "session_id", original, session_id=sid)
    clinic.services[None].start().ready()


def _requests(sue, long: str) -> Iterator[tuple[str, float]]:
    for what, request in {
        "GET /queue": ("GET", "/queue"),
        f"GET {LONG} turns": ("GET", f"/sessions/{long}/turns?limit={LONG}"),
        "GET their report": ("GET", f"/sessions/{long}/report"),
        "POST /search, a common word": ("POST", "/search", {"words": "week"}),
        "POST /search, a word never said": ("POST", "/search", {"words": "xylophone"}),
    }.items():
        yield what, median(_timed(lambda r=request: _ask(sue, *r)) for _ in range(3))


def _pages(page: Page, clinic: Clinic, long: str) -> Iterator[tuple[str, float]]:
    def visit(title: str) -> None:
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).dispatch_event("click")
        _shown(page, PAGES[title])

    def load(place: str, sign: str) -> None:
        page.goto(clinic.monitor + place, wait_until="commit")
        _shown(page, sign)

    def follow_a_link(place: str, sign: str) -> float:
        visit("Models")
        move = "p => { history.pushState({}, '', p); dispatchEvent(new PopStateEvent('popstate')) }"
        return _timed(lambda: (page.evaluate(move, place), _shown(page, sign)))

    with clinic.client("tess") as tess:
        live = record(tess, CALM * 25)
        finished(tess, live)
        yield "page, reloaded: Review queue", _timed(lambda: load("/", PAGES["Review queue"]))
        rounds = [[_timed(lambda t=title: visit(t)) for title in PAGES] for _ in range(3)]
        for title, found in zip(PAGES, zip(*rounds, strict=True), strict=True):
            yield f"page: {title}", median(found)
        session = (f"/session?id={long}", f'.sl-turn[data-turn="{LONG - 1}"]')
        yield f"page: a {LONG}-turn session", median(follow_a_link(*session) for _ in range(3))

        load(f"/live?id={live}", '[data-turn="199"]')
        delays = []
        for index in range(200, 210):
            body, tagged = (
                {"index": index, "turns": [CALM[1]]},
                f'[data-turn="{index}"] p + .sl-quiet',
            )
            time.sleep(0.3 + index % 5 / 10)  # at any point between two refreshes
            insist(tess, "POST", f"/sessions/{live}/turns", body)
            delays.append(_timed(lambda sign=tagged: _shown(page, sign)))
        yield "page: a live turn with its results, the slowest of ten", max(delays)
        insist(tess, "POST", f"/sessions/{live}/end")
        page.goto("about:blank")


def _commands(clinic: Clinic, size: int) -> Iterator[tuple[str, float]]:
    client, out = f"C-{size}-0", clinic.folder / f"out-{size}"
    for what, arguments in {
        f"export-client, {EACH_CLIENT} sessions": ["export-client", client, f"{out}.zip"],
        "backup": ["backup", f"{out}.db"],
    }.items():
        yield what, cost([*COMMAND, *arguments], clinic.environment("sue")).seconds
    Path(f"{out}.db").unlink()
    erasing = [*COMMAND, "erase", client, "--yes"]
    yield f"erase, {EACH_CLIENT} sessions", cost(erasing, clinic.environment("sue")).seconds


def _ask(client, method: str, path: str, body: object = None) -> None:
    client.request(method, path, json=body).raise_for_status()


def _shown(page: Page, sign: str) -> None:
    """Playwright's own waiting looks only every half second, after its first few tries."""
    wait_for(page.locator(sign).count, sign, 60, pause=0.03)


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _file(clinic: Clinic) -> Path:
    return clinic.folder / "data" / "sessionlens.db"
