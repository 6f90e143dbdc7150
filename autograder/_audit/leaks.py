"""Looks through the student release for anything that should have stayed with the staff."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cache

from .._authoring.handout import nodes
from .._authoring.homework import Homework
from .._authoring.model import CodeQuestion
from .._authoring.released import released_cells
from .._checks.checks import Case, CaseCheck
from .._checks.source.names import Definition
from .._checks.values import identical
from .._release.notebooks import answer_excerpt
from .._release.student_folder import student_files

# Shorter code, such as `X @ beta`, is the formula's own notation.
_SHORTEST_LEAK = 20


@cache
def _released_texts(homework: Homework) -> Mapping[str, str]:
    texts = {name: data.decode(errors="replace") for name, data in student_files(homework).items()}
    texts[f"{homework.name}.ipynb"] = "\n".join(cell.source for cell in released_cells(homework))
    # The heading of a helper looks like a call of it.
    return {name: _squeezed(re.sub(r"(?m)^ *def \w+\(", "", text)) for name, text in texts.items()}


def _squeezed(text: str) -> str:
    return re.sub(r"""[\s'"]|\\n""", "", text)


def _found_in(homework: Homework, text: str) -> str | None:
    wanted = _squeezed(text)
    texts = _released_texts(homework) if len(wanted) >= _SHORTEST_LEAK else {}
    return next((name for name, released in texts.items() if wanted in released), None)


@cache
def _given_definitions(homework: Homework) -> dict[str, ast.stmt]:
    every = (node for cell in [*homework.cells, *homework.modules] for node in nodes(cell))
    return {node.name: node for node in every if isinstance(node, Definition)}


def given_lines(homework: Homework) -> set[str]:
    """The code of the helpers and the scaffolding that students are given."""
    definitions = _given_definitions(homework).values()
    return {line.strip() for node in definitions for line in ast.unparse(node).split("\n")}


def code_leaks(homework: Homework, question: CodeQuestion) -> Iterator[str]:
    if question.is_variable:
        return
    tree = ast.parse(answer_excerpt(homework, question.name, question.reference).body)
    given = _given_definitions(homework)
    for definition in tree.body:
        name = getattr(definition, "name", question.name)
        # A helper that the handout defines is given on purpose.
        if name != question.name and name in given:
            continue
        written = _expressions(definition)
        # So is a stub's scaffolding, if it leaves some of the work to do.
        scaffolding = _expressions(given[name]) if name in given else []
        for code in [each for each in written if each not in scaffolding] or written:
            if place := _found_in(homework, code):
                yield f"{place} gives away the reference's `{code}`. Take it out or reword it."

    checks = [check for check in question.checks if isinstance(check, CaseCheck)]
    public = [case.arguments for check in checks if check.public for case in check.cases]

    def is_public(case: Case) -> bool:
        return any(identical(case.arguments, shown) for shown in public)

    for check in checks:
        if not check.public and all(map(is_public, check.cases)):
            yield f"every input of the hidden check '{check.name}' is public. Add other inputs."


def _expressions(definition: ast.AST) -> list[str]:
    found = (
        n for n in ast.walk(definition) if isinstance(n, ast.Assign | ast.AugAssign | ast.Return)
    )
    return [ast.unparse(node.value) for node in found if node.value]


def other_leaks(homework: Homework) -> Iterator[str]:
    for name, question in homework.by_staff.items():
        for part in (question.model_answer, question.plot_code or ""):
            if place := _found_in(homework, part):
                yield f"{place} holds the model answer to {name}. Take it out."
    released = {data: name for name, data in student_files(homework).items() if data.strip()}
    for name, path in homework.files.items():
        is_public = path in [
            *homework.public_data.values(),
            *homework.shipped.values(),
            homework.template,
        ]
        # The reference may keep its own copy of a public data set.
        is_secret = path.suffix == ".py" or name.startswith(f"assignments/{homework.name}/")
        copy = released.get(path.read_bytes()) if is_secret and not is_public else None
        # The reference may also mirror a shipped package, whose given files are then the same.
        if copy and not (name.startswith("reference/") and copy in homework.shipped):
            yield f"{copy} is a copy of the hidden file {name}. Remove one."
