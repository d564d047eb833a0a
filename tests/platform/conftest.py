import pytest

from sessionlens_tagger.triton_repository import export
from tests.support import stack
from tests.support.clinic import SERVICES, Clinic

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


@pytest.fixture(scope="module")
def clinic(postgres, broker, triton, tmp_path_factory):
    env = broker.env | {
        "SESSIONLENS_DATABASE_URL": postgres.new_database(),
        "SESSIONLENS_TRITON": triton.address,
        "SESSIONLENS_RESEND_SECONDS": "3",
        "SESSIONLENS_LOG_LEVEL": "DEBUG",
    }
    made = Clinic(tmp_path_factory.mktemp("clinic"), env)
    try:
        yield made.open(SERVICES)
    finally:
        made.close()
