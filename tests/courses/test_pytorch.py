"""A course in PyTorch, which is no dependency of ours."""

from importlib.util import find_spec

import pytest
from released_course import Released
from runner_support import gradescope
from support import lost
from torch_answers import OTHER_STYLES, RIGHT, WRONG

if not find_spec("torch"):
    pytest.skip("PyTorch is not installed, so its course was not tried.", allow_module_level=True)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return Released("pytorch", "mlp", tmp_path_factory.mktemp("pytorch"))


@pytest.fixture(scope="module")
def results(released):
    answers = {name: {question: code} for name, (question, code, *_) in WRONG.items()}
    answers |= {"right": {}, "styles": OTHER_STYLES}
    return released.grade({name: released.work(RIGHT | it) for name, it in answers.items()})


def test_the_audit_passes_and_warns_of_gradescopes_memory(released):
    assert "passes its audit" in released.output
    assert "WARNING With torch, the grader itself holds" in released.output


@pytest.mark.parametrize("name", ["right", "styles"])
def test_right_answers_get_full_marks(results, name):
    messages = {q: results[name]["questions"][q]["message"] for q in lost(results[name])}
    assert (messages, results[name]["status"]) == ({}, "graded")


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_costs_its_own_question_alone_and_is_explained(results, name):
    question, _, points, words = WRONG[name]
    answer = results[name]["questions"][question]
    assert words in answer["message"]
    assert (answer["score"], lost(results[name])) == (points, {question})


def test_it_is_graded_within_gradescopes_memory(released, tmp_path):
    assert gradescope(released.folder, tmp_path, released.work(RIGHT))()["score"] == 14
