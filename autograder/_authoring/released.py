"""The cells that a release adds to the handout."""

import ast
import re
from dataclasses import replace
from functools import cache

from .._checks.cells import Cell
from .._checks.source.forbidden import in_words
from .._checks.source.handout import HandoutFacts
from .._checks.source.statements import fingerprint
from .environment import importable
from .handout import find_stub, imports, statements
from .homework import Homework

OTTER = "otter-grader>=7,<8"

CHECKING_IMPORTS = """\
import otter

from hwcheck import check_gradient, compare_versions, hand_in

grader = otter.Notebook()"""

_SET_UP = """\
# Set-up: run this cell first. On Colab it asks for the zip that this notebook came in.
import os
import sys

if "google.colab" in sys.modules and not os.path.isdir("hwcheck"):
    import shutil
    import subprocess

    from google.colab import files

    subprocess.run([sys.executable, "-m", "pip", "install", "-q", {packages}], check=True)
    shutil.unpack_archive(next(iter(files.upload())), format="zip")

{imports}
compare_versions()"""

_HAND_IN = """\
## Hand in

Run the cell below, and read what it says. In JupyterLab it saves your open files; elsewhere, save
first. It runs the public checks, looks for answers that are blank or not saved, and makes the zip
to hand in. It cannot tell whether an answer passes the hidden checks, or whether a written one is
right. On Colab, hand in the notebook itself: *File > Download > Download .ipynb*."""


@cache
def released_cells(homework: Homework) -> list[Cell]:
    """The handout's cells keep their numbers. Those that the release adds have the number 0."""
    packages = ", ".join(f'"{p}"' for p in (OTTER, *homework.settings.packages))
    set_up = [
        Cell(0, False, _points(homework)),
        Cell(0, True, _SET_UP.format(packages=packages, imports=CHECKING_IMPORTS)),
    ]
    checks: dict[int, list[Cell]] = {}
    for name, question in homework.autograded.items():
        worth = f"Hidden ones decide the {question.points:g} points." if question.points else ""
        comment = f"# Public checks only. {worth or 'This question does not count.'}"
        if home := homework.homes.get(name):
            comment += f"\n# It tries {home.path} as last saved."
        if above := _cell_above_check(homework, name):
            check = Cell(0, True, f'{comment}\ngrader.check("{name}")')
            checks.setdefault(above.number, []).append(check)
    body = [each for cell in homework.cells for each in (cell, *checks.get(cell.number, []))]
    title = 0 if body[0].is_code else 1
    files = ", ".join(
        f"`{path}`" for path in dict.fromkeys(m.path for m in homework.homes.values())
    )
    on_colab = f" Download and hand in {files} too." if files else ""
    ending = [Cell(0, False, _HAND_IN + on_colab), Cell(0, True, "hand_in(grader)")]
    cells = (*body[:title], *set_up, *body[title:], *ending)
    return [replace(cell, outputs=(), attachments=()) for cell in cells]


def _cell_above_check(homework: Homework, name: str) -> Cell | None:
    """A stub's cell. For an answer in a file, the text that is most nearly about it alone."""
    if name not in homework.homes:
        return (found := find_stub(homework.cells, name)) and found[0]
    if any(name in each.checked for cell in homework.cells for each in statements(cell)):
        return None
    words = {cell: set(re.findall(r"\w+", cell.source)) for cell in homework.cells}
    naming = [cell for cell in homework.cells if name in words[cell]] or homework.cells[-1:]
    return min(naming, key=lambda cell: (cell.is_code, len(words[cell] & homework.homes.keys())))


@cache
def handout_facts(homework: Homework) -> HandoutFacts:
    given = homework.given_code
    members = [part for node in given if isinstance(node, ast.ClassDef) for part in node.body]
    return HandoutFacts(
        questions=list(homework.autograded),
        variables=[name for name, question in homework.autograded.items() if question.is_variable],
        forbid=list(homework.settings.forbid),
        imports="\n".join(["import os, sys", CHECKING_IMPORTS, *imports(homework.cells)]),
        given=list(map(fingerprint, given + members)),
        forbid_in={name: list(q.forbid) for name, q in homework.autograded.items() if q.forbid},
        homes={name: module.path for name, module in homework.homes.items()},
        has_tables=homework.has_tables,
    )


def _points(homework: Homework) -> str:
    rows = [
        f"| `{q.name}` | {q.points:g} | {'staff' if q.name in homework.by_staff else 'checks'} |"
        for q in homework.questions
    ]
    total = f"| **Total** | **{sum(q.points for q in homework.questions):g}** | |"
    lines = ["| Question | Points | Marked by |", "|:--|--:|:--|", *rows, total]
    packages = ", ".join(f"`{name}`" for name in importable(homework.settings.packages))
    lines.append(
        "\nYour answers may import Python's standard library, your own `.py` files and these "
        f"packages: {packages}. `README.md` has the grader's versions."
    )
    if rules := homework.settings.forbid:
        lines.append(f"\nAn answer that uses any of these gets no points: {_listed(rules)}.")
    for name, question in homework.autograded.items():
        if question.forbid:
            lines.append(f"\n`{name}` gets no points if it uses: {_listed(question.forbid)}.")
    return "\n".join(lines)


def _listed(rules: tuple[str, ...]) -> str:
    words = ((rule, in_words(rule).sentence()) for rule in rules)
    return ", ".join(f"`{rule}`" if said == rule else said for rule, said in words)
