"""The stored cause, helpers of unusual kinds, and the number of round trips."""

import zipfile

from support import (
    copy_course,
    definitions,
    grade,
    handout,
    homework,
    lost,
    make_course,
    notebook,
    read_results,
    run,
    write_files,
)

from autograder._judge.process import Process
from autograder._model.results import total_score
from autograder._runners.graders import open_engine
from autograder._sources.course.source import CourseSource
from autograder._submissions.files import files_under

MEAN = "def nll_gradient(beta, X, y):\n    return X.T @ (sigmoid(X @ beta) - y) / len(y)"


def test_a_cause_keeps_its_id_across_students_lines_and_rewordings(tmp_path):
    raises = "def nll_gradient(beta, X, y):\n    {}return beta[99]"
    answers = {
        "a": MEAN,
        "b": MEAN.replace("len(y)", "y.size"),
        "c": raises.format(""),
        "d": raises.format("\n    "),
    }
    files = {name: notebook(*definitions(nll_gradient=code)) for name, code in answers.items()}
    course = copy_course(tmp_path / "course")

    def causes():
        results = grade(tmp_path, "hw2", files, "--course", course)
        return [results[name]["questions"]["nll_gradient"]["cause"] for name in answers]

    before = causes()
    assert [cause["id"] for cause in before] == ["mistake(mean_gradient)"] * 2 + [
        "raises(IndexError)"
    ] * 2
    assert [cause["place"]["line"] for cause in before[2:]] == [2, 3]
    assert before[2]["label"] == "It raises IndexError."
    for path in course.glob("assignments/hw2/mistakes_*.py"):
        path.write_text(path.read_text().replace("the mean over rows", "an {average}"))
    after = causes()
    assert [cause["id"] for cause in after] == [cause["id"] for cause in before]
    assert "an {average}" in after[0]["label"]


def test_a_helper_with_only_an_instructors_own_checks_stands_in(tmp_path):
    reference = """
        def centre(X):
            return X - X.mean(axis=0)


        def scatter(X):
            return centre(X).T @ centre(X)
    """
    assignment = """
        import numpy as np

        @hw.question(solutions.centre, points=1).check()
        def takes_off_the_means(answer):
            assert_close(answer(np.array([[1.0, 2], [3, 6]])), [[-1, -2], [1, 2]])

        hw.question(solutions.scatter, points=1).matches(lambda rng: [(rng.normal(size=(5, 3)),)])
    """
    course = make_course(tmp_path / "course", reference, assignment)
    caller = "def scatter(X):\n    return centre(X).T @ centre(X)"
    files = {
        "wrong": notebook("def centre(X):\n    return X - X.mean()", caller),
        "lists": notebook("def centre(X):\n    return (X - X.mean(axis=0)).tolist()", caller),
    }
    results = grade(tmp_path, "hw", files, "--course", course)
    assert (lost(results["wrong"]), lost(results["lists"])) == ({"centre"}, set())


def test_a_helper_that_returns_series_costs_its_caller_nothing(tmp_path):
    series = """
        import pandas as pd
        def column_stats(X):
            mu, sigma = pd.DataFrame(X).mean(), pd.DataFrame(X).std(ddof=0)
            mu[0] = 0
            return mu, sigma.where(np.ptp(X, axis=0) > 0, 1.0)"""
    result = grade(tmp_path, "hw1", {"a": notebook(*definitions("hw1", column_stats=series))})["a"]
    assert lost(result) == set()
    assert result["questions"]["standardize"]["follow_through"] == ["column_stats"]


def test_a_callers_own_mistake_is_named_over_a_right_helper_that_returns_a_column(tmp_path):
    column = "def nll_gradient(b, X, y):\n    return (X.T @ (sigmoid(X @ b) - y))[:, None]"
    uphill = """
        def logistic_fit(X, y, step, n_steps):
            beta = np.zeros(X.shape[1])
            for _ in range(n_steps):
                beta = beta + step * nll_gradient(beta, X, y)
            return beta"""
    code = definitions(nll_gradient=column, logistic_fit=uphill)
    result = grade(tmp_path, "hw2", {"a": notebook(*code)})["a"]
    assert "nll_gradient" not in lost(result)
    answer = result["questions"]["logistic_fit"]
    assert answer["cause"]["id"] == "altered_argument(step, sign)"
    assert "Your `nll_gradient` has full marks" in answer["message"]


def test_a_zip_with_the_handout_and_a_scratch_notebook_is_one_students(tmp_path):
    for name, others in {"ida": ["scratch"], "class": [f"s{i}" for i in range(9)]}.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("hw2.ipynb", handout())
            for other in others:
                archive.writestr(f"{other}.ipynb", notebook("x = 1"))
    printed = run("grade", "hw2", "ida.zip", "--out", "one", cwd=tmp_path).output
    assert {id: result["score"] for id, result in read_results(tmp_path / "one").items()} == {
        "ida": 90
    }
    assert "Read as one student's work" in printed
    run("grade", "hw2", "class.zip", "--out", "many", cwd=tmp_path)
    assert len(read_results(tmp_path / "many")) == 10


def test_a_right_submission_takes_three_round_trips(tmp_path, monkeypatch):
    write_files(tmp_path, {"hw2.ipynb": handout()})
    with open_engine(CourseSource(homework("hw2")), False, "") as engine:
        engine.grade(files_under(tmp_path))  # The first one starts the class's opening.
        sent, write = [], Process.write
        monkeypatch.setattr(
            Process, "write", lambda self, data: sent.append(data) or write(self, data)
        )
        assert total_score(engine.grade(files_under(tmp_path)).result) == (90, 90)
    assert [data[10:].partition(b'"')[0] for data in sent] == [
        b"Confine",
        b"RunCells",
        b"Batch",
        b"Batch",
    ]
