"""Fills in the keys that an earlier release did not store. The file itself is left as it is."""

import re

from .records import Cause, ClassRecord, Result, not_graded

_OWN_LINE = re.compile(r" in [^,`]+, line \d+: `.*", re.DOTALL)


def upgraded(result: Result) -> Result:
    # A result of version 1.0 is graded again in any case, since the version has changed.
    result.setdefault("grader_fault", False)
    result.setdefault("work", "")
    result.setdefault("other_files", [])
    if "doubts" not in result:
        is_graded = result["status"] == "graded"
        said, names = " ".join(result["notes"][:1]), list(result["questions"] or result["written"])
        result["doubts"] = [] if is_graded else [not_graded(said, names)]
    for question in result["questions"].values():
        question.setdefault("deductions", [])
        question.setdefault("pattern", "")
        question.setdefault("is_explained", False)
        if "cause" not in question:
            question["cause"] = _cause(question.get("diagnosis"))
    return result


def upgraded_class(record: ClassRecord) -> ClassRecord:
    record.setdefault("versions", {})
    record.setdefault("attempts", {})
    return record


def _cause(diagnosis: str | None) -> Cause | None:
    """Version 1.0 stored only the sentence, so that stands for the id, less the student's line."""
    if not diagnosis:
        return None
    label = _OWN_LINE.sub("", diagnosis)
    label = f"It raises {label}." if label.isidentifier() else label
    return {"id": f"version_1_0({label})", "parameters": {}, "place": None, "label": label}
