import os

import pytest

# As the command does, since the tests of the engine fork.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    from support import run

    out = tmp_path_factory.mktemp("release")
    run("release", "hw2", "--out", out)
    return out
