"""Every declared right answer and mistake, as a notebook, through `autograder grade`."""

import pytest
from support import definitions, grade, handout, homework, lost, notebook

from autograder._release.notebooks import answer_source, filled_notebook, notebook_bytes


@pytest.fixture(scope="module", params=["hw1", "hw2", "hw3"])
def graded(request, tmp_path_factory):
    name = request.param
    loaded = homework(name)
    submissions = {"solution": handout(name), "blank": notebook_bytes(filled_notebook(loaded, {}))}
    for question in loaded.autograded.values():
        answers = {f"right-{i}": answer for i, answer in enumerate(question.right_answers)}
        answers |= {f"wrong-{i}": mistake.function for i, mistake in enumerate(question.mistakes)}
        for label, answer in answers.items():
            source = answer_source(loaded, question.name, answer)
            code = definitions(name, **{question.name: source})
            submissions[f"{question.name}-{label}"] = notebook(*code)
        submissions[f"{question.name}-stub"] = handout(name, **{question.name: None})
    return loaded, grade(tmp_path_factory.mktemp(name), name, submissions)


def test_the_solution_gets_everything_and_the_blank_nothing(graded):
    loaded, results = graded
    assert sum(question.points for question in loaded.questions) == 100
    autograded = sum(question.points for question in loaded.autograded.values())
    assert (results["solution"]["score"], results["solution"]["notes"]) == (autograded, [])
    assert (results["blank"]["score"], results["blank"]["status"]) == (0, "graded")
    assert all(answer["text"] for answer in results["solution"]["written"].values())
    assert not any(answer["text"] for answer in results["blank"]["written"].values())


def test_no_answer_right_or_wrong_raises_a_flag(graded):
    assert {name: result["doubts"] for name, result in graded[1].items() if result["doubts"]} == {}


def test_every_other_right_answer_gets_full_marks(graded):
    loaded, results = graded
    for name, question in loaded.autograded.items():
        assert len(question.right_answers) >= 2 or question.is_variable
        for index in range(len(question.right_answers)):
            assert lost(results[f"{name}-right-{index}"]) == set(), (name, index)


def test_a_mistake_costs_its_own_question_alone_and_gets_its_hint(graded):
    loaded, results = graded
    for name, question in loaded.autograded.items():
        assert lost(results[f"{name}-stub"]) == {name}
        for index, mistake in enumerate(question.mistakes):
            result = results[f"{name}-wrong-{index}"]
            assert lost(result) == {name}, mistake.origin
            assert result["questions"][name]["diagnosis"] == mistake.hint, mistake.origin
