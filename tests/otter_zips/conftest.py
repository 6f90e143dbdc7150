from types import SimpleNamespace

import pytest
from otter_courses import assign


@pytest.fixture(scope="session")
def assigned(tmp_path_factory):
    """Makes the assignment in either format, once."""
    made = {}

    def get(ok_format=True):
        if ok_format not in made:
            folder = tmp_path_factory.mktemp("assigned")
            made[ok_format] = SimpleNamespace(
                zip=assign(folder, ok_format),
                master=folder / "hw.ipynb",
                solved=(folder / "dist/autograder/hw.ipynb").read_bytes(),
                blank=(folder / "dist/student/hw.ipynb").read_bytes(),
            )
        return made[ok_format]

    return get
