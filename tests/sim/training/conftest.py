import pytest

from soundseek_sim.dataset import generate


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Two buildings to train on, one to validate and one to test."""
    folder = tmp_path_factory.mktemp("data")
    generate(folder, 800, workers=1)
    return folder
