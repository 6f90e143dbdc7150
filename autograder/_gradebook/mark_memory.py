"""marked.json: what staff had in front of them when they gave each mark."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .._errors import UserError
from .._folders import write_json
from .._store.folder import ResultsFolder, read_json
from .._store.records import FORMAT, ClassRecord, Result
from .marks import complete_sheet, maxima, read_rows
from .model import TOTAL, Gradebook, Mark
from .standing import decided_scores

_MEMORY = "marked.json"
_PRINTED_ROUNDING = 0.0051
_NO_ANSWER = (None, hashlib.sha256(b"").hexdigest()[:20])
"""The digests of a written answer where nothing was handed in, and where nothing was written."""


def remember_answers(folder: ResultsFolder) -> None:
    """Before regrading, record the answers, scores and maxima that staff have been shown.

    The record stands until `store_marks` has tied new and edited marks to it, so neither a killed
    run nor a fault in marks.csv can tie a mark to something that nobody has seen.
    """
    memory, record = read_json(folder.path / _MEMORY), folder.read_class()
    if memory is None or record is None or "shown_scores" in memory:
        return
    results = {}
    for student in record["students"]:
        with suppress(UserError):
            results[student["id"]] = folder.read_result(student["id"])
    memory.setdefault("shown", {id: answer_digests(result) for id, result in results.items()})
    memory["shown_scores"] = {id: scores_beneath(result) for id, result in results.items()}
    memory["shown_blanks"] = {id: blank_answers(result) for id, result in results.items()}
    memory["shown_maxima"] = maxima(record)
    write_json(folder.path / _MEMORY, memory)


def read_marks(
    folder: ResultsFolder, record: ClassRecord, results: Mapping[str, Result | None]
) -> dict[str, dict[str, Mark]]:
    """The marks, by student and question. It changes no file."""
    memory, most = read_json(folder.path / _MEMORY) or {"marks": {}}, maxima(record)
    autograded = {question["id"] for question in record["questions"] if not question["by_staff"]}
    marks: dict[str, dict[str, Mark]] = {}
    for student, rows in sorted(read_rows(folder, record).items()):
        answers, scores = answer_digests(results[student]), scores_beneath(results[student])
        shown = memory["shown"].get(student, {}) if "shown" in memory else answers
        shown_scores = (
            memory["shown_scores"].get(student, {}) if "shown_scores" in memory else scores
        )
        blanks = blank_answers(results[student])
        shown_blanks = (
            memory.get("shown_blanks", {}).get(student, []) if "shown" in memory else blanks
        )
        others = {
            q: r.points for q, r in sorted(rows.items()) if r.points is not None and q != TOTAL
        }
        for question, row in sorted(rows.items()):
            basis = {
                "mark": digest(row.points, " ".join(row.comment.split())),
                "answer": shown.get(question),
                "score": shown_scores.get(question),
                "maximum": memory.get("shown_maxima", most).get(question, most[question]),
                **({"marks": others} if question == TOTAL else {}),
            }
            known = memory["marks"].get(student, {}).get(question, {})
            if known.get("mark") == basis["mark"]:
                basis |= known
            else:
                basis |= blanks_beneath(question, shown_blanks)
            # A marker goes by the row's max_points, which may be older than the question's points.
            basis["max_points"] = None if row.points is None else row.max_points
            if basis["max_points"] not in (None, known.get("max_points")):
                basis["maximum"] = row.max_points
            now: dict[str, Any] = {"answer": answers.get(question), "score": scores.get(question)}
            now |= {"maximum": most[question], "marks": others} | blanks_beneath(question, blanks)
            why = why_outdated(question, row.points, basis, now, question in autograded)
            mark = Mark(row.points, row.comment, basis["answer"] != now["answer"], why, basis)
            marks.setdefault(student, {})[question] = mark
    return marks


def store_marks(gradebook: Gradebook, folder: ResultsFolder) -> None:
    """Record what each mark was given on, and add the rows that marks.csv lacks."""
    complete_sheet(folder, gradebook.record)
    remembered = {
        student: {question: mark.basis for question, mark in marks.items()}
        for student, marks in gradebook.typed_marks.items()
    }
    write_json(folder.path / _MEMORY, {"format": FORMAT, "marks": remembered})


def why_outdated(
    question: str,
    points: float | None,
    basis: dict[str, Any],
    now: dict[str, Any],
    is_autograded: bool,
) -> str:
    """What has moved under a mark since it was given."""
    if points is None:
        return ""
    why, most, score = [], now["maximum"], now["score"]
    if question == TOTAL and basis["answer"] is None and now["answer"] is not None:
        why.append("It was given for missing work, and the student has now handed in.")
    if not is_autograded and (names := _answered_since(question, basis, now)):
        why.append(f"It was given with no answer to {', '.join(names)}, and there is now one.")
    is_zero_for_missing = question == TOTAL and not points and now["answer"] is None
    if abs(basis["maximum"] - most) > _PRINTED_ROUNDING and not is_zero_for_missing:
        why.append(f"It was given out of {basis['maximum']:g}, and the maximum is now {most:g}.")
    elif question == TOTAL and points > most + _PRINTED_ROUNDING:
        why.append(f"It is above the maximum of {most:g}.")
    if score != basis["score"] and (question == TOTAL or score != points):
        old, new = ("no score" if it is None else f"{it:g}" for it in (basis["score"], score))
        why.append(f"The checks gave {old} then, and give {new} now.")
    if "marks" in basis and (before := basis["marks"]) != (others := now["marks"]):
        why.append(left_out([q for q in before | others if before.get(q) != others.get(q)]))
    if not why and is_autograded and basis["answer"] != now["answer"] and points != score:
        why.append("The code has changed since.")
    return " ".join(why)


def _answered_since(question: str, basis: dict[str, Any], now: dict[str, Any]) -> list[str]:
    if now["answer"] in _NO_ANSWER:
        return []
    # This needs no list of blanks, which older marks lack. Unclaimed text may be the answer too.
    if question != TOTAL and basis["answer"] in _NO_ANSWER:
        return [question]
    return [name for name in basis.get("blank", []) if name not in now.get("blank", [])]


def left_out(questions: list[str]) -> str:
    return f"It leaves out the later marking of {', '.join(questions)}."


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def answer_digests(result: Result | None) -> dict[str, str]:
    if result is None:
        return {}
    answers = {id: digest(question["code"]) for id, question in result["questions"].items()}
    answers |= {id: answer["digest"] for id, answer in result["written"].items()}
    return answers | {TOTAL: digest(sorted(answers.items()))}


def blank_answers(result: Result | None) -> list[str]:
    written = result["written"] if result else {}
    return sorted(id for id, it in written.items() if not (it["html"] or it["figures"]))


def blanks_beneath(question: str, blanks: list[str]) -> dict[str, list[str]]:
    """The part of a mark's basis that names the blank answers which it covers, if there are any."""
    covered = [name for name in blanks if question in (name, TOTAL)]
    return {"blank": covered} if covered else {}


def scores_beneath(result: Result | None) -> dict[str, float]:
    scores = decided_scores(result)
    return scores | {TOTAL: round(sum(scores.values()), 4)} if scores else {}
