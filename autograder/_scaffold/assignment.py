"""`autograder new`."""

import keyword
from pathlib import Path

from nbformat import v4

from .._authoring.folders import find_course
from .._errors import UserError
from .._folders import write_whole
from .._release.notebooks import KERNEL, notebook_bytes
from .draft import starter
from .from_notebook import from_notebook


def add_assignment(course: Path | None, name: str, solved: Path | None) -> list[str]:
    """Returns the lines to print."""
    course = find_course(course)
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UserError(f"'{name}' cannot name an assignment. Use letters, digits and `_`: hw4.")
    reference = course / "reference" / f"{name}.py"
    folder = course / "assignments" / name
    template = course / "student_template" / f"{name}.ipynb"
    if taken := next((path for path in (reference, folder, template) if path.exists()), None):
        raise UserError(f"{taken} exists already. Choose another name, or move it away.")
    draft = from_notebook(name, solved, template.parent) if solved else starter(name)
    notebook = v4.new_notebook(cells=draft.cells, metadata={"kernelspec": KERNEL})
    files = {reference: draft.reference.encode(), template: notebook_bytes(notebook)}
    files |= {folder / path: content for path, content in draft.files.items()}
    files |= {template.parent / path: content for path, content in draft.beside.items()}
    for path, content in files.items():
        write_whole(path, content)
    return [*(f"Wrote {path}" for path in files), *draft.remarks]
