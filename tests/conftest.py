import os
from contextlib import ExitStack, contextmanager

import pytest
from hypothesis import HealthCheck, settings

from sessionlens.models import open_bundle
from sessionlens_common.catalog import Catalog
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, schema
from sessionlens_gateway import deidentify
from sessionlens_tagger.triton_repository import export
from tests.support import embedded, stack

# Compiling UMAP takes far longer than running it uncompiled on a test's few turns.
os.environ.setdefault("NUMBA_DISABLE_JIT", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Added to the exported model: it cannot read the input that the file `poison` describes.
FAULT = """

_sound = TritonPythonModel._answer


def _answer(self, request):
    poison = Path(__file__).parents[3] / "poison"
    ids = triton.get_input_tensor_by_name(request, "input_ids").as_numpy()[0].tolist()
    if poison.exists() and max(map(ids.count, ids)) >= int(poison.read_text()):
        return triton.InferenceResponse(error=triton.TritonError("cannot read this"))
    return _sound(self, request)


TritonPythonModel._answer = _answer
"""


class Clock:
    def __init__(self):
        self.time = 1_800_000_000.0

    def __call__(self):
        self.time += 0.001
        return self.time


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def starter():
    return open_bundle(None)


@pytest.fixture(scope="session")
def required():
    """A service that cannot start skips its tests on a laptop, and fails them in CI."""

    @contextmanager
    def guard():
        try:
            yield
        except stack.CannotStart as reason:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(str(reason))

    return guard


@pytest.fixture(scope="session")
def postgres(required):
    with required():
        # Killing it loses nothing without fsync either, and recovery would sync every database.
        server = stack.Postgres(fsync=False)
    yield server
    server.remove()


@pytest.fixture(scope="session")
def triton(required, starter, tmp_path_factory):
    repository = tmp_path_factory.mktemp("triton") / "repository"
    export([starter], repository, "python")
    for model in repository.glob("*/*/model.py"):
        model.write_text(model.read_text() + FAULT)
    with required():
        server = stack.Triton(repository)
    server.poison = repository.parent / "poison"
    yield server.start()
    server.kill()


@pytest.fixture(scope="module")
def broker(required, tmp_path_factory):
    with required():
        server = stack.Broker(tmp_path_factory.mktemp("broker"))
    yield server
    server.kill()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.platform)])
def store(request, tmp_path, clock):
    if request.param == "sqlite":
        made = Store.in_folder(tmp_path / "data", clock)
    else:
        made = Store.postgres(request.getfixturevalue("postgres").new_database(), clock)
    schema.migrate(made)
    yield made
    made.engine.dispose()


@pytest.fixture
def open_site(store, starter, tmp_path):
    """Starts the gateway and the handlers, with these settings."""
    tokens = embedded.hire(store)
    with ExitStack() as started:
        yield lambda **settings: started.enter_context(
            embedded.running(store, Catalog(starter), tokens, data=tmp_path / "data", **settings)
        )


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture(scope="session")
def name_model():
    folder = Settings().name_models
    deidentify.fetch(folder)
    return folder
