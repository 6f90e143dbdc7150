"""The files of format 1, read as today's class and results."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ..._errors import UserError
from ..._folders import write_whole
from ..._markup import picture
from ..._model.assignment import Assignment, Question, Scale
from ..._model.records import Facts, Records, Roll
from ..._model.result_json import Json, from_json
from ..._model.results import NOT_GRADED, Result
from ..._settings import LatePolicy
from ..._store.database import ResultsFolder
from ..._submissions.attempts import Attempt
from ..._submissions.unpack import digest, kept
from ..._submissions.written import sealed

_CLASS_WAS_LOST = (
    "class.json was lost, so the class was made again from its results. Those who are not in this "
    "download have no time of submission. Grade their download again, or check them."
)


def is_format_1(folder: ResultsFolder) -> bool:
    return _class_format(folder) == 1 or has_lost_its_class(folder)


def has_lost_its_class(folder: ResultsFolder) -> bool:
    return (folder.path / "marked.json").exists() and _class_format(folder) is None


def _class_format(folder: ResultsFolder) -> int | None:
    try:
        number = json.loads((folder.path / "class.json").read_bytes())["format"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    if number > 2:
        raise UserError(f"{folder.path} was written by a newer autograder. Upgrade to open it.")
    return number


def read_json(path: Path, if_deleted: str) -> Json:
    """Read a JSON object, or {} if there is no file.

    Empty for a file that is not there. `if_deleted` says what is lost with a damaged one.
    """
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise UserError(f"{path} is damaged. Restore it, or delete it: {if_deleted}.") from None


def read_records(folder: ResultsFolder, assignment: Assignment | None) -> Records:
    """Read all but staff's decisions. `assignment` is needed only if class.json is lost."""
    results = {}
    for path in sorted((folder.path / "results").glob("*.json")):
        with suppress(UserError, KeyError):  # A damaged result is out of date, and is graded again.
            results[path.stem] = from_json(
                _whole_result(read_json(path, ""), folder.path / "figures")
            )
    if not has_lost_its_class(folder):
        stored = read_json(folder.path / "class.json", "")
        assignment = _assignment(stored)
    elif assignment:
        stored = {
            "students": list(_students_in_grades(folder, results)),
            "notes": [_CLASS_WAS_LOST],
        }
    else:
        raise UserError(
            f"{folder.path / 'class.json'} is missing or damaged. Run `autograder grade` as "
            "before: it makes the class again from the results, and keeps every mark."
        )
    students = {student["id"]: student for student in stored["students"]}
    results = {id: result for id, result in results.items() if id in students}
    attempts = stored.get("attempts", {})
    for id in results.keys() - attempts.keys():  # Version 1.0 stored none.
        attempts[id] = _attempt(folder, students[id], results[id]["graded_from"])
    roll = Roll(students, dict(sorted(attempts.items())))
    return Records(assignment, roll, results, facts=_facts(folder, stored))


def _assignment(stored: Json) -> Assignment:
    questions = []
    for it in stored["questions"]:
        rubric = {item["text"]: item["points"] for item in it.get("rubric", [])}
        questions.append(Question(**{**it, "rubric": rubric}))
    otter = stored.get("otter", {})
    return Assignment(
        stored["assignment"],
        stored["title"],
        tuple(questions),
        stored.get("versions", {}),
        LatePolicy(**stored["late"]) if stored["late"] else None,
        Scale(**stored["scale"]) if "scale" in stored else None,
        shows_prompts=not otter.get("learned_from"),
        takes_mistakes=not otter,
        source_settings=otter,
    )


def _facts(folder: ResultsFolder, stored: Json) -> Facts:
    sources = read_json(folder.path / "sources.json", "changes are then seen after the next run")
    pushed = read_json(folder.path / "pushed.json", "a changed grade then needs --overwrite")
    facts = Facts(
        notes=stored["notes"],
        warnings=stored.get("warnings", []),
        solution_warning=stored.get("preflight", ""),
        downloads=sources.get("downloads", {}),
        pushed=pushed.get("students", {}),
        origin={
            "kind": "otter" if "otter" in stored else "course",
            "path": sources.get("course", ""),
            "files": sources.get("course_files", {}),
        },
    )
    if "lms" in stored:
        facts["link"] = stored["lms"]
    if similar := read_json(folder.path / "similar.json", "`grade` makes it again"):
        facts["similar"] = {"inputs": similar["inputs"], "pairs": similar["pairs"]}
    return facts


def _students_in_grades(folder: ResultsFolder, results: dict[str, Result]) -> Iterator[Json]:
    """The class, as far as the results and grades.csv tell it."""
    rows = {}
    with suppress(FileNotFoundError), (folder.path / "grades.csv").open(encoding="utf-8") as file:
        rows = {row["student"].removeprefix("'"): row for row in csv.DictReader(file)}
    with_work = {path.stem for path in (folder.path / "results").glob("*.json")}
    for id in sorted(with_work | rows.keys()):
        row = rows.get(id, {})
        student: Json = {"id": id, "name": row.get("name", ""), "aliases": {}, "notes": []}
        if "Handed in with " in row.get("notes", "") and id in results:
            student["aliases"]["group"] = results[id]["graded_from"].get("submission", id)
        is_late = bool(row.get("late"))
        yield student | {"handed_in": id in with_work, "submitted_at": None, "late_flag": is_late}


def _attempt(folder: ResultsFolder, student: Any, graded_from: dict[str, str]) -> Json:
    counting = graded_from.get("submission", "")
    time = student["submitted_at"] and datetime.fromisoformat(student["submitted_at"])
    others = set()
    for path in (folder.path / "submissions").glob("*.zip"):
        if path.stem.rpartition("-")[0] == student["id"] and (files := kept(path)):
            others.add(digest(files))
    order = Attempt("", [], time=time or None).order
    earlier = sorted(others - {counting})
    return {"digest": counting, "earlier": earlier, "lms": "", "order": order, "saved": 0}


def _whole_result(result: Json, figures: Path) -> Json:
    """Fill in the keys that versions before 1.8 did not store."""
    absent: Json = {"grader_fault": False, "work": "", "other_files": [], "doubts": None}
    result = absent | result
    if result["doubts"] is None:
        held = list(result["questions"] or result["written"])
        doubt: Json = {
            "id": NOT_GRADED.id,
            "label": NOT_GRADED.sentence(),
            "advice": NOT_GRADED.advice,
        }
        doubt |= {"detail": " ".join(result["notes"][:1]), "questions": held}
        result["doubts"] = [] if result["status"] == "graded" else [doubt]
    for name, answer in result["questions"].items():
        absent = {"deductions": [], "pattern": "", "is_explained": False}
        result["questions"][name] = absent | {"cause": _cause(answer["diagnosis"])} | answer
    for answer in result["written"].values():
        for index, name in enumerate(answer["figures"]):
            if name not in answer["html"]:  # Version 1.0 gave its figures no place.
                answer["figures"][index] = name = _safe_figure(figures / name)
                answer["html"] += f"<p>{picture(name)}</p>"
    return result


def _safe_figure(path: Path) -> str:
    """The name of a copy that is safe to open. An SVG of version 1.0 could run a script."""
    if path.suffix != ".svg" or not path.is_file():
        return path.name
    safe = path.with_stem(f"{path.stem}_sealed")
    write_whole(safe, sealed(path.read_bytes()))
    return safe.name


def _cause(diagnosis: str | None) -> Json | None:
    """Make a cause from version 1.0's diagnosis, which was only a sentence.

    The sentence, less the student's line, stands for the id.
    """
    if not diagnosis:
        return None
    label = re.sub(r" in [^,`]+, line \d+: `.*", "", diagnosis, flags=re.DOTALL)
    label = f"It raises {label}." if label.isidentifier() else label
    return {"id": f"version_1_0({label})", "parameters": {}, "place": None, "label": label}
