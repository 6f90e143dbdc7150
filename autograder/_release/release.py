"""Writes a release folder."""

import io
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

from .._authoring.homework import Homework, files_in
from .._errors import UserError
from .._folders import write_whole
from .autograder_zip import SCRIPTS, autograder_files
from .handout_page import handout_page
from .notebooks import filled_files, solution_answers
from .student_folder import checking_library, student_files


def write_release(homework: Homework, out: Path) -> None:
    refuse_foreign(homework, out)
    student = student_files(homework) | checking_library()
    student[f"{homework.name}.html"] = handout_page(homework).encode()
    solved = filled_files(homework, solution_answers(homework))
    solution = {name: data for name, data in student.items() if name != f"{homework.name}.html"}
    earlier = _names_in(out / "student.zip")
    for folder, files in (("student", student), ("solution", solution | solved)):
        # A test, a data file or a picture that was withdrawn must not linger.
        for generated in ("tests", "hwcheck", "data"):
            shutil.rmtree(out / folder / generated, ignore_errors=True)
        for path in files_in(out / folder):
            if (name := path.relative_to(out / folder).as_posix()) in earlier and name not in files:
                path.unlink()
        for name, data in files.items():
            write_whole(out / folder / name, data)
    write_whole(out / "student.zip", _zipped(student))
    write_whole(out / "autograder.zip", _zipped(autograder_files(homework)))


def refuse_foreign(homework: Homework, out: Path) -> None:
    for folder in (out / "student", out / "solution"):
        is_ours = (folder / "hwcheck").is_dir() and (folder / f"{homework.name}.ipynb").is_file()
        if folder.is_dir() and any(folder.iterdir()) and not is_ours:
            raise UserError(
                f"{folder} holds something other than a release of {homework.name}. "
                "Choose another --out."
            )


def _names_in(archive: Path) -> set[str]:
    try:
        with zipfile.ZipFile(archive) as opened:
            return set(opened.namelist())
    except (OSError, zipfile.BadZipFile):
        return set()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
