import pytest
from support import lost
from unseen_answers import grade_unseen

pytestmark = pytest.mark.parametrize("name", ["hw1", "hw2", "hw3"])


def test_an_unusual_right_answer_loses_nothing(tmp_path, name):
    graded = list(grade_unseen(tmp_path, name, "right"))
    assert len(graded) >= 20
    assert [description for _, description, result in graded if lost(result)] == []


def test_a_mistake_costs_its_own_question_alone(tmp_path, name):
    graded = list(grade_unseen(tmp_path, name, "mistakes"))
    assert len(graded) == 30
    for question, description, result in graded:
        expected = set() if "[keeps full marks]" in description else {question}
        assert lost(result) == expected, description
