import pytest

from tests.deploy import tools


@pytest.fixture(scope="session")
def tool(required):
    def call(name, *arguments, **options):
        with required():
            program = tools.find(name)
        return tools.run(program, *arguments, **options)

    return call
