"""Writes a release folder, with an autograder zip for both stock `otter run` and Gradescope."""

import io
import json
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from nbformat import NotebookNode
from packaging.requirements import Requirement

from .._authoring.environment import constraints, environment, importable, pinned
from .._authoring.folders import PACKAGE, files_in
from .._authoring.homework import Homework
from .._errors import UserError
from .._folders import write_whole
from .._judge.suites import suite_source
from .._settings import MEGABYTE
from .notebooks import filled_files, filled_notebook, notebook_bytes, solution_answers
from .page import handout_page
from .student_folder import checking_library, student_files

_SCRIPTS = ("setup.sh", "run_autograder")


def write_release(homework: Homework, out: Path, minutes: int = 10) -> None:
    """`minutes` is the assignment's timeout on Gradescope."""
    refuse_foreign(homework, out)
    student = handout_files(homework, filled_notebook(homework, {}))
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
    write_whole(out / "student.zip", zipped(student))
    write_whole(out / "autograder.zip", zipped(_autograder_files(homework, minutes)))


def handout_files(homework: Homework, notebook: NotebookNode) -> dict[str, bytes]:
    """All that students get with this notebook, by path."""
    own = {
        f"{homework.name}.ipynb": notebook_bytes(notebook),
        f"{homework.name}.html": handout_page(homework, notebook).encode(),
    }
    return student_files(homework) | checking_library() | own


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


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, _compression_level(data))
    return content.getvalue()


def _compression_level(data: bytes) -> int:
    """Large data gets the quickest level, or none where a sample of it hardly shrinks."""
    if len(data) < MEGABYTE:
        return zlib.Z_DEFAULT_COMPRESSION
    starts = range(0, len(data), len(data) // 16)
    sample = b"".join(data[start : start + 8192] for start in starts)
    shrinks = len(zlib.compress(sample, zlib.Z_BEST_SPEED)) < 0.9 * len(sample)
    return zlib.Z_BEST_SPEED if shrinks else zlib.Z_NO_COMPRESSION


def _autograder_files(homework: Homework, minutes: int) -> dict[str, bytes]:
    config = {
        "plugins": [{"autograder.otter_plugin.Plugin": {"assignment": homework.name}}],
        "show_hidden": True,
        # Otter's line with the score divides by the maximum.
        "print_score": any(question.points for question in homework.autograded.values()),
    }
    texts = {f"tests/{name}.py": suite_source(q) for name, q in homework.autograded.items()}
    texts["otter_config.json"] = json.dumps(config, indent=1)
    versions = environment(packages := homework.settings.packages)
    needed = [*_requirements(), *importable(()), *packages]
    texts["environment.json"] = json.dumps(versions, indent=1)
    texts["requirements.txt"] = "\n".join([*dict.fromkeys(pinned(needed)), ""])
    texts["constraints.txt"] = "\n".join([*constraints(needed), ""])
    for script in _SCRIPTS:
        text = Path(__file__).with_name(script).read_text().replace("@MINUTES@", str(minutes))
        texts[script] = text.replace("@HW@", homework.name).replace("@PYTHON@", versions["python"])
    # Not under files/, which otter copies into the student's folder.
    paths = {f"course/{name}": path for name, path in homework.files.items()}
    # Our package is on no index, so it rides along, without the example's solutions.
    paths |= {
        f"package/autograder/{path.relative_to(PACKAGE).as_posix()}": path
        for path in files_in(PACKAGE)
        if not path.is_relative_to(PACKAGE / "_example")
    }
    files = {name: path.read_bytes() for name, path in paths.items()}
    return files | {name: text.encode() for name, text in texts.items()}


def _requirements() -> list[str]:
    """Ours, without the extras."""
    return [
        line
        for line in metadata.requires("ml-autograder") or []
        if "extra" not in str(Requirement(line).marker)
    ]
