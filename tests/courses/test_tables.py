"""A course of data analysis with pandas and scikit-learn."""

import pytest
from bikes_answers import OTHER_STYLES, RIGHT, WRONG
from released_course import Released
from support import lost

TYPED = {"clean": "clean = trips.dropna()", "long_share": "long_share = 0.9"}
BREAKS_LATER_CELLS = {"clean": 'clean = trips.dropna(subset="minutes")[["day", "km"]]'}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return Released("tables", "bikes", tmp_path_factory.mktemp("tables"))


@pytest.fixture(scope="module")
def results(released):
    answers = {name: {question: code} for name, (question, code, *_) in WRONG.items()}
    answers |= {"right": {}, "styles": OTHER_STYLES, "typed": TYPED, "breaks": BREAKS_LATER_CELLS}
    answers["refitted"] = {
        "accuracy": RIGHT["accuracy"]
        + '\ngrader.check("accuracy")\nmodel.fit(clean[["km"]], clean.rider)'
    }
    answers["all-cores"] = {
        "model": "from sklearn.model_selection import GridSearchCV\n"
        + RIGHT["model"].replace(
            "LogisticRegression()", "GridSearchCV(LogisticRegression(), {'C': [1, 9]}, n_jobs=-1)"
        )
    }
    answers["empties-its-argument"] = {
        "with_districts": """def with_districts(trips, stations):
    joined = trips.merge(stations.drop_duplicates(), how="left")
    stations.drop(stations.index, inplace=True)
    return joined"""
    }
    works = {name: released.work(RIGHT | changes) for name, changes in answers.items()}
    return released.grade(works | {"blank": released.work({})})


def test_the_audit_passes_with_no_surviving_mutant(released):
    assert "passes its audit. Unexplained surviving mutants: 0." in released.output


@pytest.mark.parametrize("name", ["right", "styles", "refitted", "all-cores"])
def test_right_answers_get_full_marks(results, name):
    messages = {q: results[name]["questions"][q]["message"] for q in lost(results[name])}
    assert (messages, results[name]["status"]) == ({}, "graded")


def test_calls_that_are_given_one_table_each_get_their_own_copy(results):
    assert not lost(results["empties-its-argument"])


def test_the_blank_handout_gets_nothing(results):
    assert (results["blank"]["score"], results["blank"]["status"]) == (0, "graded")


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_costs_its_own_question_alone_and_is_explained(results, name):
    question, _, points, words = WRONG[name]
    answer = results[name]["questions"][question]
    assert words in answer["message"]
    assert (answer["score"], lost(results[name])) == (points, {question})
    assert results[name]["status"] == "graded"


def test_a_computed_variable_gets_follow_through_and_a_typed_one_does_not(results):
    assert lost(results["typed"]) == {"clean", "long_share"}
    assert results["typed"]["questions"]["mean_minutes"]["follow_through"] == ["clean"]


def test_a_variable_that_raised_on_an_earlier_wrong_one_gets_follow_through(results):
    assert lost(results["breaks"]) == {"clean"}


def test_the_release_tells_nothing_of_the_right_choice_or_the_hidden_data(released):
    test = (released.folder / "student/tests/leaks.py").read_text()
    assert [test.count(f"'{option}'") for option in "abcd"] == [1, 1, 1, 1]
    assert not list((released.folder / "student").rglob("later_trips.csv"))


def test_the_solution_notebook_shows_the_references_code(released):
    solution = (released.folder / "solution/bikes.ipynb").read_text()
    assert "clean = trips.dropna(" in solution and "model.fit(" in solution
