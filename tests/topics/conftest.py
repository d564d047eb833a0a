from pathlib import Path

import pytest

from sessionlens_trainer import corpus

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"


@pytest.fixture(scope="session")
def fiction():
    return corpus.load([EXAMPLES / "fiction.jsonl"])


@pytest.fixture(scope="session")
def unseen():
    return corpus.load([EXAMPLES / "fiction-dev.jsonl"])
