import pytest
from term_desk import TermDesk


@pytest.fixture
def desk(tmp_path):
    return TermDesk(tmp_path)
