"""`autograder init`."""

from pathlib import Path

from .._authoring.folders import COURSE_FOLDERS, example_course
from .._errors import UserError
from .._folders import write_whole
from .assignment import add_assignment
from .draft import TEMPLATES

STARTER = "hw1"
_EXTRAS = {
    "README.md": (TEMPLATES / "README.md.txt").read_text(),
    ".gitignore": (TEMPLATES / "gitignore.txt").read_text(),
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
