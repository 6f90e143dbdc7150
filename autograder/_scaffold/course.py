"""Writes a new course or assignment: `autograder init` and `autograder new`."""

import keyword
from pathlib import Path

from nbformat import v4

from .._authoring.folders import COURSE_FOLDERS, example_course, find_course
from .._errors import UserError
from .._folders import write_whole
from .._release.notebooks import KERNEL, notebook_bytes
from .from_notebook import Draft, from_notebook
from .from_source import assignment_from, is_adopted

_TEMPLATES = Path(__file__).with_name("templates")
_STUB = 'def {}(beta, X, y):\n    """{}"""\n    raise NotImplementedError'

STARTER = "hw1"
_EXTRAS = {
    "README.md": (_TEMPLATES / "README.md.txt").read_text(),
    ".gitignore": (_TEMPLATES / "gitignore.txt").read_text(),
    "pytest.ini": "[pytest]\ntestpaths = assignments tests\npythonpath = .\n",
}


def make_course(folder: Path, empty: bool = False) -> None:
    if taken := [name for name in COURSE_FOLDERS if (folder / name).exists()]:
        raise UserError(f"{folder} already holds {taken[0]}/. Choose another folder.")
    example = example_course()
    listed = Path(__file__).with_name("example_files.txt").read_text().splitlines()
    for name in ["student_template/README.md"] if empty else listed:
        if not name.startswith("#") and (example / name).is_file():
            write_whole(folder / name, (example / name).read_bytes())
    if empty:
        write_whole(folder / "reference" / "__init__.py", '"""The solutions."""\n')
        (folder / "assignments").mkdir()
        add_assignment(folder, STARTER, None)
    for name, text in _EXTRAS.items():
        if not (folder / name).exists():
            write_whole(folder / name, text)


def add_assignment(
    course: Path | None, name: str, solved: Path | None, solution: Path | None = None
) -> list[str]:
    """Returns the lines to print."""
    course = find_course(course)
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UserError(f"'{name}' cannot name an assignment. Use letters, digits and `_`: hw4.")
    reference = course / "reference" / f"{name}.py"
    folder = course / "assignments" / name
    template = course / "student_template" / f"{name}.ipynb"
    if taken := next((path for path in (reference, folder, template) if path.exists()), None):
        raise UserError(f"{taken} exists already. Choose another name, or move it away.")
    if solved and is_adopted(solved):
        write_whole(folder / "assignment.py", assignment_from(solved, solution, folder))
        return [f"Wrote {folder / 'assignment.py'}"]
    if solution:
        raise UserError("--solution goes with --from and a zip or a folder of tests.")
    draft = from_notebook(name, solved, template.parent) if solved else _starter(name)
    notebook = v4.new_notebook(cells=draft.cells, metadata={"kernelspec": KERNEL})
    files = {reference: draft.reference.encode(), template: notebook_bytes(notebook)}
    files |= {folder / path: content for path, content in draft.files.items()}
    files |= {template.parent / path: content for path, content in draft.beside.items()}
    for path, content in files.items():
        write_whole(path, content)
    return [*(f"Wrote {path}" for path in files), *draft.remarks]


def _starter(name: str) -> Draft:
    """The small assignment that `autograder new` makes when it is given no notebook."""
    text, code = v4.new_markdown_cell, v4.new_code_cell
    cells = [
        text("# Least squares\n\n`X` is `(n, d)`, `y` is `(n,)` and `beta` is `(d,)`."),
        code("import numpy as np"),
        text(r"## The loss" "\n\n" r"$$L(\beta) = \frac1n \sum_i (x_i^\top \beta - y_i)^2$$"),
        code(_STUB.format("squared_error", "Return the loss, a number.")),
        text("## Its gradient\n\nDerive the formula: taking differences does not count."),
        code(_STUB.format("squared_error_gradient", "Return the gradient, of shape (d,).")),
        code(
            "# Experiment: your gradient against your own loss\n"
            "rng = np.random.default_rng(0)\n"
            "point = rng.normal(size=3), rng.normal(size=(20, 3)), rng.normal(size=20)\n"
            "check_gradient(squared_error, squared_error_gradient, *point)"
        ),
        text("## Outliers\n\nWhy does one far point move the fit so much?"),
        text("**Your answer (written_outliers):**\n\n*Type your answer here.*"),
    ]
    reference = (_TEMPLATES / "reference.py.txt").read_text()
    assignment = (_TEMPLATES / "assignment.py.txt").read_text().replace("HW", name)
    return Draft(reference, {"assignment.py": assignment.encode()}, cells)
