import shutil

import pytest
from marking_app import App
from records.staff import Marker
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work


@pytest.fixture
def new_desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="module")
def _graded_once(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    code = {"101": RIGHT, "102": HALF_RIGHT, "103": WRONG}
    desk.canvas("d.zip", {id: (1, work(it, answer=f"Words of {id}.")) for id, it in code.items()})
    desk.grade()
    return desk.path, shutil.copytree(desk.path, tmp_path_factory.mktemp("copy") / "desk")


@pytest.fixture
def desk(_graded_once):
    """A Canvas download, graded: the checks give 101, 102 and 103 their 10, 5 and 0 points."""
    path, copy = _graded_once
    shutil.rmtree(path)
    shutil.copytree(copy, path)  # To the same place, since a results folder knows its course's.
    return Desk(path)


@pytest.fixture
def marker(desk):
    with App(desk.path / "out") as app:
        yield Marker(app)
