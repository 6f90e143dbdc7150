import pytest
from listed_answers import (
    NAMES,
    cause_of,
    course_without_mistakes,
    grade_listed,
    read_listed,
    stated,
    stated_score,
)
from support import lost


@pytest.mark.parametrize("name", NAMES)
def test_an_unusual_right_answer_loses_nothing(tmp_path, name):
    graded = list(grade_listed(tmp_path, name, read_listed(f"unseen/{name}_right")))
    assert len(graded) >= 20
    assert [description for _, description, result in graded if lost(result)] == []
    assert [description for _, description, result in graded if result["doubts"]] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_mistake_costs_its_own_question_alone_and_has_its_stated_cause(tmp_path, name):
    entries = read_listed(f"unseen/{name}_mistakes") + read_listed(f"undeclared/{name}")
    assert len(entries) >= 90
    for question, description, result in grade_listed(tmp_path, name, entries):
        expected = set() if "[keeps full marks]" in description else {question}
        assert (lost(result), result["doubts"]) == (expected, []), description
        graded = result["questions"][question]
        assert cause_of(graded) == stated("cause", description)
        if (score := stated_score(description, graded["max_score"])) is not None:
            assert graded["score"] == score, description


def test_a_result_that_depends_on_the_size_alone_is_no_pair_of_slips(tmp_path):
    course = course_without_mistakes(tmp_path / "course", "hw2")
    code = "def error_rate(y, y_pred):\n    return len(np.where(y != y_pred)) / len(y)"
    ((*_, result),) = grade_listed(tmp_path, "hw2", [("error_rate", "", code)], "--course", course)
    answer = result["questions"]["error_rate"]
    assert (answer["score"], answer["diagnosis"]) == (0, None)
