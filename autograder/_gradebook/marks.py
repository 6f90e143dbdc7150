"""marks.csv, which staff own, and marked.json: the answer on which each mark was given."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from .._errors import UserError
from .._sheets import Sheet, as_text, fold, read_sheet, show_number, to_number
from .._store.folder import ResultsFolder, read_json, write_json, write_whole
from .._store.records import FORMAT, ClassRecord, Result
from .model import TOTAL, Gradebook, Mark
from .staff_sheet import StudentCells, create

_HEADER = ("student", "name", "question", "max_points", "points", "comment")
_NEEDED = {"student", "question", "points", "comment"}
_SHEET, _MEMORY = "marks.csv", "marked.json"

_Typed = dict[str, dict[str, tuple[float | None, str]]]
"""Points and comment, by student and then by question."""


def remember_answers(folder: ResultsFolder) -> None:
    """Before regrading, record the answers that staff have had in front of them.

    The record stands until `store_marks` has tied new and edited marks to it, so neither a killed
    run nor a fault in marks.csv can tie a mark to an answer that nobody has read.
    """
    memory, record = read_json(folder.path / _MEMORY), folder.read_class()
    if memory is None or record is None or "shown" in memory:
        return
    memory["shown"] = {}
    for student in record["students"]:
        with suppress(UserError):
            memory["shown"][student["id"]] = _answers(folder.read_result(student["id"]))
    write_json(folder.path / _MEMORY, memory)


def read_marks(
    folder: ResultsFolder, record: ClassRecord, results: Mapping[str, Result | None]
) -> dict[str, dict[str, Mark]]:
    """The marks, by student and question. It changes no file."""
    sheet = _sheet(folder)
    typed = _read(sheet, record, StudentCells(record["students"])) if sheet else {}
    memory = read_json(folder.path / _MEMORY) or {"marks": {}}
    marks: dict[str, dict[str, Mark]] = {}
    for student, by_question in sorted(typed.items()):
        now = _answers(results[student])
        shown = memory["shown"].get(student, {}) if "shown" in memory else now
        for question, (points, comment) in sorted(by_question.items()):
            given = memory["marks"].get(student, {}).get(question)
            is_known = given is not None and given["mark"] == _mark_digest(points, comment)
            answer = given["answer"] if is_known else shown.get(question)
            mark = Mark(points, comment, answer != now.get(question), answer)
            marks.setdefault(student, {})[question] = mark
    return marks


def store_marks(gradebook: Gradebook, folder: ResultsFolder) -> None:
    """Record which answer each mark was given on, and add the rows that marks.csv lacks."""
    create(folder.path / _SHEET, _HEADER)
    if sheet := _sheet(folder):
        _add_missing_rows(sheet, gradebook.record, StudentCells(gradebook.record["students"]))
    remembered = {
        student: {
            question: {"mark": _mark_digest(mark.points, mark.comment), "answer": mark.given_on}
            for question, mark in marks.items()
        }
        for student, marks in gradebook.typed_marks.items()
    }
    write_json(folder.path / _MEMORY, {"format": FORMAT, "marks": remembered})


def _sheet(folder: ResultsFolder) -> Sheet | None:
    if not (path := folder.path / _SHEET).exists():
        return None
    return read_sheet(path, _NEEDED.issubset, "student, question, points and comment")


def _mark_digest(points: float | None, comment: str) -> str:
    return _digest(points, " ".join(comment.split()))


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def _answers(result: Result | None) -> dict[str, str]:
    if result is None:
        return {}
    answers = {id: _digest(question["code"]) for id, question in result["questions"].items()}
    answers |= {id: answer["digest"] for id, answer in result["written"].items()}
    return answers | {TOTAL: _digest(sorted(answers.items()))}


def _read(sheet: Sheet, record: ClassRecord, cells: StudentCells) -> _Typed:
    most = {question["id"]: question["points"] for question in record["questions"]}
    most[TOTAL] = round(sum(most.values()), 4)
    by_staff = {question["id"] for question in record["questions"] if question["by_staff"]}
    # Two questions may differ in letter case alone, so the exact name goes first.
    spellings = {"total": TOTAL} | {fold(id): id for id in most} | {id: id for id in most}
    columns = [sheet.column(name) for name in ("question", "points", "comment")]
    typed: _Typed = {}
    first_row: dict[tuple[str, str], int] = {}
    for row in sheet.body:
        name, number, comment = (sheet.cell(row, column) for column in columns)
        if not number and not comment:
            continue
        student = cells.student(sheet, row)
        question = spellings.get(name) or spellings.get(fold(name))
        if question is None:
            raise sheet.error(row, f"there is no question {name!r}. Use one of: {', '.join(most)}.")
        points = to_number(number)
        if number and points is None:
            raise sheet.error(row, f"the points {number!r} are not a number, such as 2 or 1.5.")
        if points is not None and not 0 <= points <= most[question]:
            raise sheet.error(
                row, f"{question} takes from 0 to the maximum of {most[question]:g}, not {number}."
            )
        if question not in by_staff and not comment:
            raise sheet.error(row, f"an override of {question} needs a reason, under comment.")
        if (first := first_row.setdefault((student, question), row)) != row:
            raise sheet.error(row, f"row {first + 1} marks {question} for {student} too. Keep one.")
        typed.setdefault(student, {})[question] = (points, "\n".join(comment.splitlines()))
    return typed


def _add_missing_rows(sheet: Sheet, record: ClassRecord, cells: StudentCells) -> None:
    columns = [sheet.column(name) for name in _HEADER]
    present = {
        (student, fold(sheet.cell(row, columns[2])))
        for row in sheet.body
        for student in cells.candidates(sheet.cell(row, columns[0]))
    }
    rows = []
    for question in (question for question in record["questions"] if question["by_staff"]):
        most = show_number(question["points"]).replace(".", sheet.decimal_mark)
        for student in record["students"]:
            if student["handed_in"] and (student["id"], fold(question["id"])) not in present:
                values = cells.cell(student["id"]), as_text(student["name"]), question["id"], most
                by_column = dict(zip(columns, values, strict=False))
                rows.append([by_column.get(column, "") for column in range(len(sheet.header))])
    if rows:
        write_whole(sheet.path, sheet.with_more(rows), durable=True)
