from contextlib import ExitStack

import pytest

from tests.support import browser
from tests.support.clinic import PASSWORD, Clinic
from tests.support.speech import SMALLEST
from tests.support.stack import answers


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """`sessionlens serve`, which starts the monitor too."""
    made = Clinic(tmp_path_factory.mktemp("laptop"), SMALLEST | {"SESSIONLENS_MONITOR": "true"})
    try:
        made.open([None]).services[None].wait_until(lambda: answers(f"{made.monitor}/login"))
        with made.client("root") as root:
            root.post("/accounts", json={"name": "tom", "role": "therapist", "password": PASSWORD})
        yield made
    finally:
        made.close()


@pytest.fixture
def tess(laptop):
    with laptop.client("tess") as client:
        yield client


@pytest.fixture(scope="module")
def chromium(required):
    with ExitStack() as stack:
        with required():
            started = stack.enter_context(browser.chromium())
        yield started


@pytest.fixture
def visit(chromium, laptop):
    """Logs in on the way to a place. No test's browser may ask another host, or show its token."""
    contexts, asked = [], []

    def open_page(name, place="/", password=PASSWORD):
        contexts.append(chromium.new_context(viewport={"width": 1440, "height": 1000}))
        page = contexts[-1].new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("websocket", lambda socket: asked.append(f"http{socket.url[2:]}"))
        return browser.log_in(page, laptop.monitor + place, name, password)

    yield open_page
    tokens = [c["value"] for each in contexts for c in each.cookies() if c["name"] == "sessionlens"]
    for context in contexts:
        context.close()
    ours = (f"{laptop.monitor}/", f"blob:{laptop.monitor}/", "data:")
    assert [url for url in asked if not url.startswith(ours)] == []
    assert not any(token in url for token in tokens for url in asked)
