"""Records of synthetic students, for tests that need a gradebook but run no student's code."""

from autograder._checks.findings import Finding, quoted
from autograder._markup import picture, render_markdown
from autograder._model.records import Records, Roll
from autograder._model.result_json import to_json
from autograder._model.results import NOT_GRADED
from autograder._report.text import answer_text
from autograder._services.opening import new_class, open_class
from autograder._store.database import ResultsFolder


def student(id, **fields):
    plain = {"id": id, "name": "", "aliases": {}, "handed_in": True, "submitted_at": None}
    return plain | {"late_flag": False, "notes": []} | fields


def answer(score=10.0, diagnosis=None, code="def f(z):\n    return z", message="Wrong.", **fields):
    """To an autograded question of 10 points."""
    passed = score == 10
    check = {"passed": passed, "message": "" if passed else message}
    return {
        "score": score,
        "max_score": 10.0,
        "message": "",
        "cause": diagnosis and quoted("mistake", diagnosis),
        "findings": [],
        "is_explained": False,
        "answered": True,
        "checks": [
            {"name": "examples", "public": True, "points": 0.0, **check},
            {"name": "random problems", "public": False, "points": 10.0, **check},
        ],
        "follow_through": [],
        "code": code,
        "outputs": None,
    } | fields


def span(where, line, column, end_column, note="", end_line=None):
    place = {"where": where, "line": line, "column": column}
    return place | {"end_line": end_line or line, "end_column": end_column, "note": note}


def suggestion(score, **fields):
    """The fields of an answer of 10 points that nothing explains."""
    said = "No single cause was found. The points are for the steps that agree with a right method."
    lost = Finding("method_marks", said).but(effect="deduct", points=10 - score)
    plain = {"score": score, "cause": None, "is_explained": False, "findings": [lost]}
    return plain | {"is_suggested": True, "spans": []} | fields


def amend(path, question, changes):
    """Put other fields into stored answers. `changes` go by student."""
    graded, amended = open_class(ResultsFolder(path)), {}
    for id, fields in changes.items():
        own = graded.records.results[id]
        changed = own["questions"][question] | fields
        changed["message"] = answer_text(changed)
        amended[id] = to_json(own | {"questions": own["questions"] | {question: changed}}, id, None)
    with graded.changing() as change:
        change.writer.put_results(amended)


def add_hold(path, students, hold):
    """Put a hold into these students' stored results."""
    graded, held = open_class(ResultsFolder(path)), {}
    for id in students:
        own = graded.records.results[id]
        held[id] = to_json(own | {"findings": [*own["findings"], hold]}, id, None)
    with graded.changing() as change:
        change.writer.put_results(held)


def written(text, figures=()):
    html = render_markdown(text) + "".join(map(picture, figures))
    return {"text": text, "html": html, "figures": list(figures), "digest": text}


def result(questions, **written):
    return {
        "questions": questions,
        "written": written,
        "findings": [],
        "work": "",
        "other_files": [],
        "protections": {"files": True},
        "graded_from": {},
        "grader_fault": False,
    }


def held_result(questions, **written):
    """For work that could not be read. `questions` names the autograded ones."""
    nothing = answer(0.0, checks=[], answered=False, code="")
    hold = NOT_GRADED.but(detail="hw.ipynb is empty.", questions=tuple(questions))
    return result(dict.fromkeys(questions, nothing), **written) | {"findings": [hold]}


def records(assignment, students, results):
    return Records(assignment, Roll({it["id"]: it for it in students}, {}), results)


def stored(path, records):
    """The open results folder at `path`, which now holds this class and these results."""
    folder = ResultsFolder(path)
    with folder.locked():
        graded = new_class(folder, records.assignment)
    with graded.changing() as change:
        change.writer.put_class(records.assignment, records.roll)
        change.writer.put_results({id: to_json(it, id, None) for id, it in records.results.items()})
    return graded
