"""Has otter's own code read its tests, its configuration and a master, and add up its points."""

import ast
import contextlib
import json
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._authoring.runner import run_set_up
from .._errors import UserError
from .._settings import Limits
from .deferred import seldom_needed_deferred

with seldom_needed_deferred():
    from otter.run import AutograderConfig
    from otter.test_files import ExceptionTestFile, OKTestFile, TestFile
    from otter.test_files.abstract_test import TestCaseResult
    from otter.utils import chdir


def read_test(path: Path, support: Path) -> TestFile:
    """A test file is a program, and may read or import the `support` files."""

    def read() -> TestFile:
        source, names = path.read_text("utf-8-sig"), dict[str, Any]()
        exec(compile(source, path.name, "exec"), names)
        # Before otter 4, every file had the OK format, and did not say so.
        if names.get("OK_FORMAT", isinstance(names.get("test"), dict)):
            return OKTestFile.from_spec(names["test"], path.name)
        return ExceptionTestFile.from_string(source, path.name)

    with _beside(support):
        while True:
            try:
                return run_set_up(read, Limits())
            except Exception as error:
                if not _stand_in_for_module(error):
                    cause = ": ".join(filter(None, [type(error).__name__, str(error)]))
                    raise UserError(f"Otter cannot read tests/{path.name} ({cause}).") from None


def _stand_in_for_module(error: Exception) -> bool:
    """A test may import a file that students hand in. Reading its points does not need that."""
    name = error.name if isinstance(error, ModuleNotFoundError) else None
    if not name or name in sys.modules:
        return False
    from unittest.mock import MagicMock

    sys.modules[name] = MagicMock(__path__=[], __spec__=None, __file__=os.path.abspath(name))
    return True


@contextlib.contextmanager
def _beside(folder: Path) -> Iterator[None]:
    before, writes = set(sys.modules), sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes
        for name in set(sys.modules) - before:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(str(folder)):
                del sys.modules[name]


def add_up(test: TestFile, passed: Sequence[bool]) -> float:
    """The points for these verdicts, rounded as otter rounds them."""
    verdicts = zip(test.test_cases, passed, strict=True)
    test.test_case_results = [TestCaseResult(case, None, verdict) for case, verdict in verdicts]
    return float(round(test.score, 5))


def read_config(path: Path) -> tuple[AutograderConfig, list[str]]:
    """The configuration, and the keys that it sets to something other than their default."""
    try:
        given = json.loads(path.read_bytes()) if path.is_file() else {}
        config, default = AutograderConfig(given), AutograderConfig()
    except json.JSONDecodeError:
        raise UserError(f"The zip's {path.name} is damaged. Make the zip again.") from None
    except Exception as error:
        raise UserError(f"Otter cannot read the zip's {path.name}: {error}") from None
    return config, [key for key, value in given.items() if value != getattr(default, key, None)]


@dataclass
class Master:
    """What `otter assign` makes of a master. Paths are relative to the master's folder."""

    student: Path
    """Its folder also holds the public tests, unless its metadata does."""
    solution: Path
    """Its metadata holds the tests."""
    questions: list[Any]
    """Otter's settings for each."""
    is_closed: bool
    """Whether the last question has its end marker. Otter looks only at the others."""
    config: dict[str, Any]
    """The zip's otter_config.json."""
    settings: Any
    """Otter's `Assignment`, which holds the master's ASSIGNMENT CONFIG."""


def split_master(master: Path, scratch: Path) -> Master:
    """Write the two notebooks that `otter assign` would, without running any of their code."""
    import nbformat

    with seldom_needed_deferred():
        from otter.assign import Assignment, blocks
        from otter.assign.notebook_transformer import NotebookTransformer
        from otter.assign.tests_manager import AssignmentTestsManager

    student, solution = scratch / "student" / master.name, scratch / "solved" / master.name
    for folder in (student.parent / "tests", solution.parent):
        folder.mkdir(parents=True, exist_ok=True)
    assignment = Assignment()
    assignment.master, assignment.lang = master.absolute(), "python"
    tests = AssignmentTestsManager(assignment)
    try:
        with warnings.catch_warnings(), chdir(master.absolute().parent):
            warnings.simplefilter("ignore")  # They are about cells' ids.
            notebook = nbformat.read(assignment.master, as_version=4)
            notebook.metadata.pop("otter", None)  # It may hold hidden tests from an earlier run.
            made = NotebookTransformer(assignment, tests).transform_notebook(notebook)
            # The students' goes first, since otter keeps the tests that it last wrote.
            as_files = bool(assignment.tests.files or assignment.tests.url_prefix)
            made.write_tests(student.parent / "tests", include_hidden=False, force_files=as_files)
            made.write_transformed_nb(student, sanitize=True)
            assignment.tests.files = False
            made.write_tests("", include_hidden=True, force_files=False)
            made.write_transformed_nb(solution, sanitize=False)
        config = _config_for_zip(assignment)
    except Exception as error:
        raise UserError(f"Otter cannot read {master} as a master notebook: {_why(error)}") from None
    _drop_what_varies(solution, "otter")
    _drop_what_varies(student, "otter", "kernelspec")
    cells = blocks.extract_all_fenced_otter_cells(notebook.cells)
    begun, ended = (
        sum(blocks.is_block_boundary_cell(cell, blocks.BlockType.QUESTION, end) for cell in cells)
        for end in (False, True)
    )
    questions = list(tests._questions.values())
    return Master(student, solution, questions, begun == ended, config, assignment)


def _config_for_zip(assignment: Any) -> dict[str, Any]:
    assignment.generate = assignment.generate or AutograderConfig()
    config: dict[str, Any] = assignment.get_otter_config()
    if (seed := assignment.seed) and seed.variable:
        config |= {"seed": seed.autograder_value, "seed_variable": seed.variable}
    if assignment.plugins:
        config["plugins"] = [*config.get("plugins", []), *assignment.plugins]
    return config


def _why(error: Exception) -> str:
    """Of a marker within a cell, otter prints the whole cell as a list of lines."""
    said, found, lines = str(error).partition(" in [")
    if isinstance(error, AssertionError) and found:
        start = "\n    ".join(ast.literal_eval(f"[{lines}")[:4])
        return f"{said}, in the cell that begins:\n    {start}"
    return str(error)


def _drop_what_varies(path: Path, *kept: str) -> None:
    """Otter draws ids for its cells, and a run changes outputs. Neither is a correction.

    `kept` are keys of the notebook's metadata.
    """
    notebook = json.loads(path.read_bytes())
    for number, cell in enumerate(notebook["cells"]):
        cell["metadata"] = {k: v for k, v in cell["metadata"].items() if k in ("otter", "tags")}
        if "id" in cell:
            cell["id"] = f"cell-{number}"
        if cell["cell_type"] == "code":
            cell |= {"outputs": [], "execution_count": None}
    notebook["metadata"] = {k: v for k, v in notebook["metadata"].items() if k in kept}
    path.write_text(json.dumps(notebook))
