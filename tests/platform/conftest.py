import pytest

from tests.support.clinic import SERVICES, Clinic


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
