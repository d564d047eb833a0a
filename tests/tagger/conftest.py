import pytest

from tests.tagger.support import tiny_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    import torch

    torch.set_num_threads(1)  # these networks are too small to share
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))
