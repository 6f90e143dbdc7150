import pytest
from marking_app import App
from marking_class import graded_desk


@pytest.fixture
def desk(tmp_path):
    return graded_desk(tmp_path)


@pytest.fixture
def app(desk):
    with App(desk.path / "out") as app:
        yield app
