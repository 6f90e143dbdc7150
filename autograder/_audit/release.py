"""Checks that what students get has no other tool's secrets in it, and lacks no picture."""

import json
from collections.abc import Iterator

from .._authoring.handout import find_stub, is_experiment, statements
from .._authoring.handout_images import handout_images
from .._authoring.homework import Homework
from .._authoring.masters import listed, marked_as_solutions, marker_in, markers
from .._checks.cells import cells_of
from .._checks.source.changes import changed_in_place
from .._release.student_folder import student_files


def release_problems(homework: Homework) -> Iterator[str]:
    handout = homework.template
    found = {
        name: _marked(name, content)
        for name, content in student_files(homework).items()
        if name != handout.name and not name.startswith("hwcheck/")
    }
    # By the instructor's own cell numbers, which a release shifts.
    found[handout.name] = [*markers(homework.cells), *marked_as_solutions(handout)]
    for name, places in found.items():
        if places:
            yield (
                f"{name} has the markers of an otter-assign or nbgrader master: {listed(places)}. "
                "Students would get what they mark. Take that out, and the markers too."
            )
    for image in handout_images(homework.cells, handout.parent):
        if image.problem and image.link.path not in homework.public_data | homework.shipped:
            yield f"{handout.name}, {image.complaint}"


def late_changes(homework: Homework) -> Iterator[str]:
    """The handout's own statements that change a variable after the point where it counts."""
    for name, question in homework.autograded.items():
        if question.is_variable and (stub := find_stub(homework.cells, name)):
            cells = [c for c in homework.cells[stub[0].number :] if not is_experiment(c.source)]
            for statement in (each for cell in cells[::-1] for each in statements(cell)[::-1]):
                if name in statement.checked:
                    break
                if name in statement.binds or name in changed_in_place(statement):
                    yield (
                        f"{homework.template.name}, {statement.where}, changes `{name}`, which "
                        "counts as it stands before that. If you mean the later value, add a cell "
                        f'with `grader.check("{name}")` below it.'
                    )
                    break


def _marked(name: str, content: bytes) -> list[str]:
    if name.endswith(".ipynb"):
        try:
            return list(markers(cells_of(json.loads(content))))
        except (ValueError, AttributeError, KeyError, TypeError):
            pass  # It is then searched as text.
    if b"\0" in content or not any(word in content for word in (b"#", b"BEGIN", b"SOLUTION")):
        return []
    text = content.decode(errors="replace").replace("\r\n", "\n")
    marker = marker_in(text, is_code=name.endswith(".py"))
    return [f"it has `{marker}`"] if marker else []
