"""The instructor's files: what is read from them, and what is refused before any grading."""

import pytest
from nbgrader_course import (
    AUTOTESTS,
    FULL,
    RIGHT,
    SQUARES,
    answer,
    book,
    check,
    code,
    filled,
    grade_course,
    released,
    run_grade,
    write_course,
)
from support import read_results, scores, write_files

from autograder._sources import SourceOptions, load_bundle, open_source

WORK = {"ida": filled(released(SQUARES), **RIGHT)}
REFUSED = {
    "students' version": released(SQUARES),
    "cell 2 has BEGIN HIDDEN TESTS on line 1, and no END": [
        SQUARES[0],
        check("q", "# BEGIN HIDDEN TESTS"),
    ],
    "a second BEGIN SOLUTION": [answer("a", "# BEGIN SOLUTION\n# BEGIN SOLUTION\n# END SOLUTION")],
    "cells 1 and 2 have the same id, q": [check("q", "pass"), check("q", "1")],
    "is for R. Only Python": {"hw.ipynb": book(SQUARES, {"name": "ir", "language": "R"})},
    "needs a number of points": [check("q", "pass", points="many")],
    "metadata of version 4": [code("1", nbgrader={"grade_id": "q", "schema_version": 4})],
    "metadata that cannot be read": [check("q", "pass"), code("1", nbgrader="yes")],
    "is damaged, or is not a notebook": {"hw.ipynb": book(SQUARES)[:-9]},
    "nothing to grade": [answer("a", "x = 1")],
    "which need autotests.yml": [check("q", "### AUTOTEST 1")],
    "cell 1 raised NameError": {
        "hw.ipynb": [check("q", "# AUTOTEST x")],
        "autotests.yml": AUTOTESTS,
    },
    "assert 1 == 2": [check("q", "pass\n# BEGIN HIDDEN TESTS\nassert 1 == 2\n# END HIDDEN TESTS")],
}


@pytest.mark.parametrize("said", REFUSED)
def test_a_source_that_would_give_wrong_scores_is_refused(tmp_path, said):
    write_course(tmp_path, REFUSED[said], WORK)
    assert said in run_grade(tmp_path, ok=False)


def test_one_notebook_can_be_named_and_old_schemas_are_read(tmp_path):
    old = [
        code("assert value", nbgrader={"grade": True, "grade_id": "v 0", "points": "1.5"}),
        code("pass", nbgrader={"grade": True, "grade_id": "none", "points": ""}),
    ]
    write_course(tmp_path, {"hw.ipynb": [*SQUARES, *old], "other.ipynb": SQUARES}, WORK)
    run_grade(tmp_path, name="source/ps1/hw.ipynb")
    assert scores(read_results(tmp_path / "out")["ida"]) == FULL | {"v_0": 1.5, "none": 0}


def test_the_configuration_is_read_and_not_run(tmp_path):
    config = """
        open("ran", "w")
        c = get_config()
        c.ClearSolutions.begin_solution_delimeter = "<<<"
        c.ClearSolutions.end_solution_delimeter = ">>>"
        c.ClearSolutions.code_stub = dict(python="pass")
        c.ClearHiddenTests.begin_test_delimeter = "SECRET"
        c.ClearHiddenTests.end_test_delimeter = "PUBLIC"
        c.IncludeHeaderFooter.header = "source/header.ipynb"
        c.IgnorePattern.enabled = True
        c.IgnorePattern.pattern = "harmless"
        c.Autograde.exclude_overwriting = {"ps1": ["own.py"]}
        c.Execute.timeout = 60 * minutes
        c.Autograde.autograde_preprocessors.append("Mine")
        c.Exchange.root = "/srv/exchange"
    """
    header = [code("import sys, own")]
    write_files(tmp_path, {"nbgrader_config.py": config, "source/header.ipynb": book(header)})
    test = "print('harmless', file=sys.stderr)\nassert f() > 0"
    hidden = "\n# SECRET\nassert f() == 7919\n# PUBLIC"
    source = [
        answer("f", "def f():\n    # <<<\n    return own.N\n    # >>>"),
        check("q", test + hidden),
    ]

    def work(body, number):
        cells = [*header, answer("f", f"def f():\n    {body}"), check("q", test)]
        return {"hw.ipynb": cells, "own.py": f"N = {number}"}

    students = {"a": work("return own.N", 7919), "b": work("return own.N", 1), "c": work("pass", 1)}
    results, said = grade_course(tmp_path, {"hw.ipynb": source, "own.py": "N = 7919"}, students)
    assert [scores(results[it])["q"] for it in "abc"] == [1, 0, 0]
    assert "7919" not in results["b"]["questions"]["q"]["message"]
    assert results["c"]["questions"]["q"]["message"] == "Not answered."
    assert "no effect here: Execute.timeout, Autograde.autograde_preprocessors." in said
    assert not (tmp_path / "ran").exists()


def test_a_test_that_passes_the_courses_time_limit_costs_only_itself(tmp_path):
    write_files(tmp_path, {"nbgrader_config.py": "c.Execute.timeout = 1"})
    work = filled(released(SQUARES), **RIGHT | {"squares": "while True: pass"})
    results, _ = grade_course(tmp_path, SQUARES, {"ida": work})
    assert scores(results["ida"]) == FULL | {"test_squares": 0}
    assert "did not finish in 1 s" in results["ida"]["questions"]["test_squares"]["message"]


def test_a_clusters_worker_loads_the_same_assignment_and_runs_no_autotest(tmp_path):
    counts = code(f"with open({str(tmp_path / 'runs')!r}, 'a') as file: file.write('x')")
    cells = [counts, *SQUARES, check("auto", "### AUTOTEST squares(2)")]
    write_course(tmp_path, {"hw.ipynb": cells, "data/n.txt": "1"}, {})
    write_files(
        tmp_path, {"autotests.yml": AUTOTESTS, "nbgrader_config.py": "c.Execute.timeout = 7"}
    )
    with open_source(
        str(tmp_path / "source/ps1"), SourceOptions(), [], tmp_path / "out", None
    ) as here:
        write_files(tmp_path / "far", {name: it.read_bytes() for name, it in here.bundle.items()})
        there = load_bundle("nbgrader", tmp_path / "far", "ps1")
        assert there.assignment == here.assignment
    assert there.limits.call_seconds == 7
    assert (tmp_path / "runs").read_text() == "x"


def test_the_whole_course_is_refused_with_the_name_of_an_assignment(tmp_path):
    write_course(tmp_path, [answer("a", "x = 1"), check("t", "assert x")], {})
    assert "such as source/ps1" in run_grade(tmp_path, name=".", ok=False)
