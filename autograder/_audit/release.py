"""Checks what students get: it gives nothing away, lacks no picture, and changes no answer late."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache

from .._authoring.handout import (
    expressions,
    find_stub,
    handout_images,
    is_experiment,
    is_long,
    squeezed,
    statements,
)
from .._authoring.homework import Homework
from .._authoring.masters import listed, marked_as_solutions, marker_in, markers
from .._authoring.model import CodeQuestion
from .._checks.cells import cells_of
from .._checks.checks import Case
from .._checks.source.names import Definition
from .._checks.source.statements import changed_in_place
from .._checks.values import identical
from .._release.notebooks import answer_excerpt
from .._release.student_folder import student_files


@cache
def _released_texts(homework: Homework) -> Mapping[str, str]:
    """The texts that students get, each by the place where the instructor wrote it.

    `hwcheck/` is left out, since it only repeats them.
    """
    files = student_files(homework)
    texts = {n: files[n].decode(errors="replace") for n in files if not n.startswith("hwcheck/")}
    texts[homework.template.name] = "\n".join(cell.source for cell in homework.cells)
    for name, question in homework.autograded.items():
        texts[f"a public check of {name} ({question.origin})"] = texts.pop(f"tests/{name}.py")
    # The heading of a helper looks like a call of it.
    return {n: squeezed(re.sub(r"def \w+\(", "", text)) for n, text in texts.items()}


def _found_in(homework: Homework, text: str) -> str | None:
    wanted = squeezed(text)
    texts = _released_texts(homework) if is_long(text) else {}
    return next((name for name, released in texts.items() if wanted in released), None)


def _given_definitions(homework: Homework) -> dict[str, ast.stmt]:
    return {node.name: node for node in homework.given_code if isinstance(node, Definition)}


def code_leaks(homework: Homework, question: CodeQuestion) -> Iterator[str]:
    if question.is_variable:
        return
    tree = ast.parse(answer_excerpt(homework, question.name, question.reference).body)
    given = _given_definitions(homework)
    # A cell that tries an earlier answer may call it just as the reference does.
    trials = {ast.unparse(node) for node in homework.given_code if isinstance(node, ast.Assign)}
    for definition in tree.body:
        name = getattr(definition, "name", question.name)
        # A helper that the handout defines is given on purpose.
        if name != question.name and name in given:
            continue
        written = [*expressions(definition, homework.given_code)]
        # So is a stub's scaffolding, if it leaves some of the work to do.
        scaffolding = [*expressions(given[name], homework.given_code)] if name in given else []
        for code in [each for each in written if each not in scaffolding] or written:
            if code not in trials and (place := _found_in(homework, code)):
                yield f"{place} gives away the reference's `{code}`. Take it out or reword it."

    def is_public(case: Case) -> bool:
        return any(identical(case.arguments, shown.arguments) for shown in question.public_cases)

    for check in question.case_checks:
        if not check.public and all(map(is_public, check.cases)):
            yield f"every input of the hidden check '{check.name}' is public. Add other inputs."


def other_leaks(homework: Homework) -> Iterator[str]:
    for name, question in homework.by_staff.items():
        for part in (question.model_answer, question.plot_code or ""):
            if place := _found_in(homework, part):
                yield f"{place} holds the model answer to {name}. Take it out."
    released = {data: name for name, data in student_files(homework).items() if data.strip()}
    public = [*homework.public_data.values(), *homework.shipped.values(), homework.template]
    for name, path in homework.files.items():
        # The reference may keep its own copy of a public data set.
        is_secret = path.suffix == ".py" or name.startswith(f"assignments/{homework.name}/")
        copy = released.get(path.read_bytes()) if is_secret and path not in public else None
        # The reference may also mirror a shipped package, whose given files are then the same.
        if copy and not (name.startswith("reference/") and copy in homework.shipped):
            yield f"{copy} is a copy of the hidden file {name}. Remove one."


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
            where = f"{handout.name}, {image.cell.name}"
            yield f"{where} shows {image.link.target}, which {image.problem}"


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
