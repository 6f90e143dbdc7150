"""The cells that a release adds to the handout."""

from dataclasses import replace
from functools import cache

from .._checks.source.outline import HandoutFacts
from .._notebook import Cell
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
        comment = f"# Public checks only. Hidden ones decide the {question.points:g} points."
        if found := find_stub(homework.cells, name):
            check = Cell(0, True, f'{comment}\ngrader.check("{name}")')
            checks.setdefault(found[0].number, []).append(check)
    body = [each for cell in homework.cells for each in (cell, *checks.get(cell.number, []))]
    title = 0 if body[0].is_code else 1
    ending = [Cell(0, False, _HAND_IN), Cell(0, True, "hand_in(grader)")]
    cells = (*body[:title], *set_up, *body[title:], *ending)
    return [replace(cell, outputs=(), attachments=()) for cell in cells]


@cache
def handout_facts(homework: Homework) -> HandoutFacts:
    return HandoutFacts(
        questions=list(homework.autograded),
        variables=[name for name, question in homework.autograded.items() if question.is_variable],
        forbid=list(homework.settings.forbid),
        imports="\n".join(["import os, sys", CHECKING_IMPORTS, *imports(homework.cells)]),
        given=[each.fingerprint for cell in homework.cells for each in statements(cell)],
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
    if forbidden := ", ".join(f"`{module}`" for module in homework.settings.forbid):
        lines.append(f"\nAn answer that uses any of these modules gets no points: {forbidden}.")
    return "\n".join(lines)
