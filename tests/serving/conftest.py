import pytest
from serving_desk import Server, ServingDesk


@pytest.fixture
def desk(tmp_path):
    return ServingDesk(tmp_path)


@pytest.fixture
def server(desk):
    """With hw1 open to 101, 102 and 103."""
    desk.open()
    with Server(desk.path / "fall") as running:
        yield running
