import pytest
from support import REPOSITORY, lost
from unseen_answers import grade_unseen, read_unseen, stated_cause

NAMES = ["hw1", "hw2", "hw3"]


@pytest.mark.parametrize("name", NAMES)
def test_an_unusual_right_answer_loses_nothing(tmp_path, name):
    graded = list(grade_unseen(tmp_path, name, "right"))
    assert len(graded) >= 20
    assert [description for _, description, result in graded if lost(result)] == []
    assert [description for _, description, result in graded if result["doubts"]] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_mistake_costs_its_own_question_alone_and_has_its_stated_cause(tmp_path, name):
    graded = list(grade_unseen(tmp_path, name, "mistakes"))
    assert len(graded) == 30
    for question, description, result in graded:
        expected = set() if "[keeps full marks]" in description else {question}
        assert (lost(result), result["doubts"]) == (expected, []), description
        cause = result["questions"][question]["cause"]
        assert (cause and cause["id"]) == stated_cause(description), description


def test_the_readmes_figure_counts_the_stated_causes():
    descriptions = [entry[1] for name in NAMES for entry in read_unseen(name, "mistakes")]
    left_out = (
        "[keeps full marks]",
        "[caught by a later check]",
        "[cause: mistake(",
        "[cause: assertion(",
    )
    causes = [stated_cause(it) for it in descriptions if not any(tag in it for tag in left_out)]
    figure = (
        f"Of {len(causes)} model-written mistakes in no catalogue, {sum(map(bool, causes))} were"
    )
    assert figure in (REPOSITORY / "README.md").read_text()
