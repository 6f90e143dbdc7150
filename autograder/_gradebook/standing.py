"""Whether a stored result is current, and which of its scores count."""

from .._store.folder import ResultsFolder
from .._store.records import ClassRecord, Result, graded_from

_DECISIVE = ("submission", "assignment", "reference")


def is_stale(folder: ResultsFolder, record: ClassRecord, result: Result) -> bool:
    wanted = graded_from(record, result["student"])
    differing = [key for key in wanted if result["graded_from"].get(key) != wanted[key]]
    # A new version or machine alone does not void a result whose files the folder lacks.
    if differing and (
        not set(differing).isdisjoint(_DECISIVE)
        or folder.kept_files(result["student"], wanted.get("submission", "")).exists()
    ):
        return True
    # The first release recorded no versions, but another scale shows in the result itself.
    points = {q["id"]: q["points"] for q in record["questions"] if not q["by_staff"]}
    return points != {name: each["max_score"] for name, each in result["questions"].items()}


def decided_scores(result: Result | None) -> dict[str, float]:
    """The scores that no person needs to look at."""
    if result is None:
        return {}
    doubted = {name for doubt in result["doubts"] for name in doubt["questions"]}
    return {name: q["score"] for name, q in result["questions"].items() if name not in doubted}
