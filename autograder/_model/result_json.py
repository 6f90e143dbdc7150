"""A result as JSON: the form of results/STUDENT.json, which docs/results.md describes.

The database stores this form and the cluster sends it. It holds findings as sentences, so a
finding that is read back says the same words, but cannot be worded anew. A cause also keeps its
id, parameters and place. Deductions, holds and notices keep their ids.
"""

from collections.abc import Mapping
from typing import Any

from .._checks.findings import Finding, Place, quoted
from .assignment import Scale
from .results import (
    NOT_GRADED,
    PATTERN,
    REPEAT,
    QuestionResult,
    Result,
    deductions,
    holds,
    note,
    note_text,
    notes,
    pattern,
    tips,
    total_score,
)

FORMAT = 2
_OPTIONAL = ("blocks", "spans", "repair", "is_suggested", "doubtful", "fair_score", "evidence")

Json = dict[str, Any]


def to_json(result: Result, student: str, scale: Scale | None) -> Json:
    """Convert a result to its stored form. `scale` affects only `score` and `max_score`."""
    findings = result["findings"]
    score, max_score = total_score(result, scale)
    record = {
        "format": FORMAT,
        "student": student,
        "status": "needs_review" if holds(result) else "graded",
        "score": score,
        "max_score": max_score,
        "notes": notes(result),
        "questions": {name: _answer_to_json(it) for name, it in result["questions"].items()},
        "written": result["written"],
        "protections": result["protections"],
        "graded_from": result["graded_from"],
        "grader_fault": result["grader_fault"],
        "doubts": [
            _doubt_to_json(it) for it in findings if it.effect == "hold" or it.audience == "staff"
        ],
        "work": result["work"],
        "other_files": result["other_files"],
    }
    if repeats := [finding.sentence() for finding in findings if finding.name == REPEAT]:
        record["repeats"] = repeats
    return record


def from_json(record: Mapping[str, Any]) -> Result:
    """The inverse of `to_json`."""
    return {
        "questions": {name: _answer_from_json(it) for name, it in record["questions"].items()},
        "written": record["written"],
        "findings": _findings_from_json(record),
        "work": record["work"],
        "other_files": record["other_files"],
        "protections": record["protections"],
        "graded_from": record["graded_from"],
        "grader_fault": record["grader_fault"],
    }


def _answer_to_json(answer: QuestionResult) -> Json:
    cause, found = answer["cause"], pattern(answer)
    return {
        "score": answer["score"],
        "max_score": answer["max_score"],
        "message": answer["message"],
        "diagnosis": cause.sentence() if cause else None,
        "cause": _cause_to_json(cause) if cause else None,
        "is_explained": answer["is_explained"],
        "deductions": [
            {"points": it.points, "id": it.id, "reason": it.sentence()} for it in deductions(answer)
        ],
        "pattern": found.sentence() if found else "",
        "answered": answer["answered"],
        "checks": answer["checks"],
        "follow_through": answer["follow_through"],
        "remarks": [tip.sentence() for tip in tips(answer)],
        "code": answer["code"],
        "outputs": answer["outputs"],
        **_optional(answer),
    }


def _answer_from_json(record: Json) -> QuestionResult:
    cause = _cause_from_json(record["cause"], record["diagnosis"]) if record["cause"] else None
    findings = [_deduction_from_json(each, cause) for each in record["deductions"]]
    if record["pattern"]:
        findings.append(quoted(PATTERN, record["pattern"]))
    for remark in record["remarks"]:
        findings.append(quoted("tip", remark))
    answer: QuestionResult = {
        "score": record["score"],
        "max_score": record["max_score"],
        "answered": record["answered"],
        "checks": record["checks"],
        "cause": cause,
        "is_explained": record["is_explained"],
        "findings": findings,
        "follow_through": record["follow_through"],
        "message": record["message"],
        "code": record["code"],
        "outputs": record["outputs"],
    }
    answer.update(_optional(record))
    return answer


def _optional(answer: Mapping[str, Any]) -> Any:
    """The fields that only some answers have. They are the same in both forms."""
    return {key: answer[key] for key in _OPTIONAL if key in answer}


def _cause_to_json(cause: Finding) -> Json:
    place = cause.place
    return {
        "id": cause.id,
        "parameters": cause.parameter_ids,
        "place": {"where": place.where, "line": place.line, "code": place.code} if place else None,
        "label": cause.sentence(with_place=False),
    }


def _cause_from_json(record: Json, diagnosis: str) -> Finding:
    cause = _StoredFinding(record["id"], diagnosis, without_place=record["label"])
    place = Place(**record["place"]) if record["place"] else None
    return cause.but(parameters=record["parameters"], place=place)


def _deduction_from_json(record: Json, cause: Finding | None) -> Finding:
    if cause and (cause.id, cause.sentence()) == (record["id"], record["reason"]):
        reason = cause
    else:
        reason = _StoredFinding(record["id"], record["reason"])
    return reason.but(effect="deduct", points=record["points"])


def _doubt_to_json(finding: Finding) -> Json:
    return {
        "id": finding.id,
        "label": finding.sentence(),
        "advice": finding.advice,
        "detail": finding.detail,
        "questions": list(finding.questions),
    }


def _doubt_from_json(record: Json) -> Finding:
    finding = _StoredFinding(record["id"], record["label"]).but(
        advice=record["advice"], detail=record["detail"], questions=tuple(record["questions"])
    )
    if finding.questions or finding.name == NOT_GRADED.name:
        return finding.but(effect="hold")
    return finding.but(audience="staff")


def _findings_from_json(record: Mapping[str, Any]) -> list[Finding]:
    """A hold stands in both `doubts` and `notes`. It becomes one finding, in its note's place."""
    doubts = [_doubt_from_json(each) for each in record["doubts"]]
    repeats = record.get("repeats", ())
    findings = []
    for text in record["notes"]:
        if doubts and doubts[0].effect == "hold" and text == note_text(doubts[0]):
            findings.append(doubts.pop(0))
        else:
            findings.append(note(text, is_repeat=text in repeats))
    return findings + doubts


class _StoredFinding(Finding):
    """A finding whose id and sentences were worked out before it was stored."""

    def __init__(self, id: str, sentence: str, without_place: str = "") -> None:
        super().__init__(id.partition("(")[0], sentence)
        self._id, self._without_place = id, without_place or sentence

    @property
    def id(self) -> str:
        return self._id

    def sentence(self, with_place: bool = True) -> str:
        return self._wording if with_place else self._without_place
