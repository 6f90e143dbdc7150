import pytest
from desk import Desk


def _desk(name, tmp_path_factory):
    desk = Desk(name, tmp_path_factory.mktemp(name))
    yield desk
    desk.close()


@pytest.fixture(scope="module")
def hw2(tmp_path_factory):
    yield from _desk("hw2", tmp_path_factory)


@pytest.fixture(scope="module")
def hw3(tmp_path_factory):
    yield from _desk("hw3", tmp_path_factory)
