"""`autograder init`."""

from pathlib import Path

from .._authoring.folders import COURSE_FOLDERS, example_course
from .._errors import UserError
from .._folders import write_whole
from .assignment import add_assignment

STARTER = "hw1"
_README = """\
# Course

**Keep this repository private: it holds the solutions and the hidden checks.**

| Folder | Holds |
|---|---|
| `reference/` | the solutions |
| `assignments/` | questions, points, checks, known mistakes and data |
| `student_template/` | the handouts |

`autograder new HW` adds an assignment, `pytest` audits them all, and
`autograder release HW --out release/HW` makes what you hand out.
"""
_IGNORED = """\
__pycache__/
.ipynb_checkpoints/
.pytest_cache/
/release*/
# Students' work and grades
/download*/
/submissions*.zip
/graded*/
"""
_EXTRAS = {
    "README.md": _README,
    ".gitignore": _IGNORED,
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
