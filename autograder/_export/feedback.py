"""feedback.zip: every student's page, named so that it can be handed back."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from .._gradebook.grade import Grade, Gradebook
from .._lms.systems import SYSTEMS
from .zips import update_zip

_Render = Callable[[Grade], bytes]


def write_feedback_zip(gradebook: Gradebook, folder: Path, render: _Render) -> None:
    update_zip(folder / "feedback.zip", lambda: _pages(gradebook, folder, render))


def _pages(gradebook: Gradebook, folder: Path, render: _Render) -> Iterator[tuple[str, bytes]]:
    by_name = defaultdict(list)
    for grade in gradebook.grades.values():
        by_name[_name(grade)].append(grade)
    left_out = set(gradebook.records.facts.get("left_out", ()))
    for name, grades in by_name.items():
        # An upload must not show a student the points that `export` keeps back.
        may_upload = all(grade.final_score is not None and not grade.excuse for grade in grades)
        may_upload &= left_out.isdisjoint(grade.id for grade in grades)
        if may_upload and len(grades) > 1:
            # The LMS shows a team's page to every member, so it must be true of each.
            if len(pages := {render(_as_team(grade)) for grade in grades}) == 1:
                yield name, pages.pop()
                continue
        for id in (grade.id for grade in grades):
            if (page := folder / "feedback" / f"{id}.html").is_file():
                yield name if may_upload and len(grades) == 1 else f"{id}.html", page.read_bytes()


def _as_team(grade: Grade) -> Grade:
    team = grade.student.get("lms", {}).get("team", "")
    return replace(grade, student={**grade.student, "id": team, "name": "", "notes": []})


def _name(grade: Grade) -> str:
    """A page's name in feedback.zip.

    A draft can still be changed, so its page must not reach the student by an upload.
    """
    names = () if grade.is_draft_open else (lms.feedback_name(grade.student) for lms in SYSTEMS)
    return next(filter(None, names), f"{grade.id}.html")
