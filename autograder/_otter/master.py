"""Lays out a master as its zip would be, and says what is wrong with one that cannot be graded.

The notebook is not run, and nothing is written beside it.
"""

import ast
import json
import os
import re
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from .._adopted.homework import AdoptedHomework, statements_of
from .._adopted.requirements import package_of
from .._authoring.environment import imported_in
from .._errors import UserError
from .._model.results import Result
from .._submissions.files import files_under, is_litter, some
from .handout import cells_in, is_master
from .readers import Master, split_master
from .suite import OtterSuite

_BEFORE_OTTER_4 = re.compile(r"(?m)^```\s*\n\s*BEGIN (QUESTION|ASSIGNMENT)\b")
# Only Colab and JupyterLite have these, so under otter their cells fail too.
_OF_A_PLATFORM = {"google", "piplite", "micropip", "pyodide", "js"}


def unpack_master(path: Path, folder: Path) -> Master:
    """Fill `folder`/source, but for the tests, which are in the metadata of the solution."""
    _refuse_other_notebooks(path)
    master = split_master(path, folder)
    _refuse_unfinished(master, path)
    settings, source = master.settings, folder / "source"
    (source / "tests").mkdir(parents=True)
    (source / "otter_config.json").write_text(json.dumps(master.config, default=str))
    for name in _listed(master, "files", "autograder_files"):
        _copy(path, name, _within(source / "files", name))
    for name in _listed(master, "student_files"):
        _copy(path, name, _within(master.solution.parent, name))
    if settings.environment:
        _copy(path, str(settings.environment), source / "environment.yml")
    if isinstance(wanted := settings.requirements, list):
        (source / "requirements.txt").write_text("\n".join(map(str, wanted)), encoding="utf-8")
    elif wanted:
        _copy(path, str(wanted), source / "requirements.txt")
    return master


def for_students(path: Path) -> dict[str, bytes]:
    """What `otter assign` would write into dist/student, by path."""
    with tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        master = split_master(path, Path(scratch).resolve())
        folder = master.student.parent
        for name in _listed(master, "files"):
            _copy(path, name, _within(folder, name))
        # One of these may lie in a folder that `files` names.
        kept_back = [
            _within(folder, it) for it in _listed(master, "autograder_files", "student_files")
        ]
        return {
            file.name: file.path.read_bytes()
            for file in files_under(folder)
            if not any(map(file.path.is_relative_to, kept_back))
        }


def named_files(master: Master) -> list[str]:
    """The files and folders that the master's configuration names."""
    single = (master.settings[key] for key in ("config_file", "requirements", "environment"))
    listed = _listed(master, "files", "autograder_files", "student_files")
    return [os.path.normpath(it) for it in (*listed, *single) if isinstance(it, str)]


def _refuse_other_notebooks(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    cells = cells_in(path)
    metadata = json.loads(path.read_bytes()).get("metadata") or {}
    language = (metadata.get("kernelspec") or {}).get("language") or "python"
    if not str(language).lower().startswith("python"):
        raise UserError(f"{path} has a kernel for {language}. Only Python can be graded.")
    if is_master(path):
        return
    if any(not cell.is_code and _BEFORE_OTTER_4.search(cell.source) for cell in cells):
        raise UserError(
            f"{path} is a master in the format from before otter 4, which otter no longer reads. "
            "Give the autograder zip that your otter made from it."
        )
    if any("otter.Notebook(" in cell.source for cell in cells):
        raise UserError(
            f"{path} looks like a notebook that `otter assign` made, or a student's: it has no "
            "`# BEGIN QUESTION` cell. Give the master or the autograder zip first, and then the "
            "submissions."
        )
    raise UserError(
        f"{path} is not a master: it has neither otter's `# BEGIN QUESTION` cells nor nbgrader's "
        "metadata. To make an assignment of a solved notebook, run `autograder new NAME --from "
        f"{path.name}` in a course."
    )


def _refuse_unfinished(master: Master, path: Path) -> None:
    if not master.questions:
        raise UserError(
            f"Otter finds no question in {path}. Each `# BEGIN QUESTION` must start a raw cell, "
            "or stand in a block that starts with ```otter."
        )
    if not master.is_closed:
        raise UserError(f"Question {master.questions[-1].name} of {path} has no `# END QUESTION`.")
    if master.settings.seed_required and not isinstance(master.config.get("seed"), int):
        raise UserError(
            f"{path} has a `# SEED` line, but no seed. Set `seed` under `generate` in its "
            "ASSIGNMENT CONFIG."
        )


def _listed(master: Master, *keys: str) -> list[str]:
    for key in keys:
        if not isinstance(master.settings[key] or [], list):
            raise UserError(f"In the master's ASSIGNMENT CONFIG, `{key}` must be a list.")
    return [str(name) for key in keys for name in master.settings[key] or []]


def _within(folder: Path, name: str) -> Path:
    if folder not in (target := Path(os.path.normpath(folder / name))).parents:
        raise UserError(f"The master lists {name}, but otter takes only files within its folder.")
    return target


def _copy(master: Path, name: str, target: Path) -> None:
    original = master.parent / name
    if not original.exists():
        raise UserError(f"{master.name} lists {name}, but {original} does not exist.")
    target.parent.mkdir(parents=True, exist_ok=True)
    if original.is_file():
        shutil.copyfile(original, target)
        return
    for each in sorted(original.iterdir()):
        if not is_litter(each.name):
            _copy(master, f"{name.rstrip('/')}/{each.name}", target / each.name)


def require_imports(homework: AdoptedHomework, master: Path) -> None:
    """Stop if the solution is sure to import a module that is not here, listed or not."""
    notebooks = (it.path for it in homework.solution if it.path.suffix.lower() == ".ipynb")
    cells = [cell for path in notebooks for cell in cells_in(path)]
    nodes = (each.node for cell in cells for each in statements_of(cell))
    imported = imported_in(it for it in nodes if isinstance(it, ast.Import | ast.ImportFrom))
    # A notebook may put any of its folders on the path, or write a module itself.
    files = [*homework.support_files, *(it.name for it in homework.solution)]
    files += re.findall(r"%%(?:write)?file .*?(\w+\.py)", "\n".join(c.source for c in cells))
    own = {part.removesuffix(".py") for name in files for part in name.split("/")}
    tops = {path.partition(".")[0] for path in imported} - own - _OF_A_PLATFORM
    for module in sorted(tops):
        if (master.parent / f"{module}.py").is_file():
            raise UserError(f"{master.name} imports {module}. Add {module}.py to its `files`.")
    if missing := [top for top in sorted(tops) if top not in sys.modules and not find_spec(top)]:
        raise UserError(
            f"{master.name} imports {', '.join(missing)}, without which right answers would fail. "
            f"Run `pip install {' '.join(map(package_of, missing))}`."
        )


def hints(homework: AdoptedHomework, result: Result) -> list[str]:
    """Tells staff of a likely cause for the solution's failure."""
    unsaved = [name for name in homework.autograded if _expects_nothing(homework, name, result)]
    said = (
        f"Tests of {some(unsaved)} expect no output. Otter takes the expected text from the "
        "outputs that are saved in the master, so run all its cells and save it."
    )
    return [said] if unsaved else []


def _expects_nothing(homework: AdoptedHomework, name: str, result: Result) -> bool:
    """Whether a failed doctest ends in an expression, and has no text to compare it with."""
    suite, checks = homework.autograded[name], result["questions"][name]["checks"]
    assert isinstance(suite, OtterSuite)
    return any(
        examples
        and not check["passed"]
        and not any(example.want for example in examples)
        and isinstance(ast.parse(examples[-1].source).body[-1], ast.Expr)
        for examples, check in zip(suite.examples, checks, strict=False)
    )
