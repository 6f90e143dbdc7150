"""Lists a course's tests, by loading them beside its solution in a process of their own."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._adopted.homework import put_file
from .._adopted.requirements import package_of
from .._authoring.folders import PACKAGE
from .._errors import Ungradable, UserError
from .._settings import ONE_THREAD
from .code import Spot
from .layout import Layout, UnitWork

# The process must run this very copy of the package, and see nothing of the present folder.
_BOOT = (
    "import sys; del sys.path[0]; import json; home, path, *files = json.loads(sys.argv[1]); "
    "sys.path[:] = [home, *path]; import autograder; del sys.path[0]; "
    "from autograder._sandbox.adopted.unit.listing import main; main(*files)"
)
_MAY_SKIP = re.compile(r"\b(skipTest|SkipTest|importorskip|xfail)\b|\bskip\(")


@dataclass(frozen=True)
class ListedTest:
    """One of the course's tests, with what its decorators say."""

    key: str
    """By which a process finds it."""
    name: str
    owner: str
    """Its class."""
    module: str
    file: str
    line: int
    fixtures: Sequence[Spot]
    description: str
    weight: float | None
    number: str
    visibility: str
    hide_errors: str

    @property
    def spots(self) -> list[Spot]:
        """The places of the test's own function, and then of its fixtures."""
        return [(self.file, self.line), *self.fixtures]


def list_tests(
    layout: Layout, solution: Mapping[str, Path], packages: Sequence[str], seconds: float
) -> dict[str, Any]:
    """Plain data: `tests` has each `ListedTest`, and `learned` further options for the process."""
    with tempfile.TemporaryDirectory(prefix="autograder-listing-") as scratch:
        root = Path(scratch).resolve() / "autograder"
        root.mkdir()
        for name, path in (solution or _stand_ins(layout)).items():
            put_file(path, root / name)
        try:
            work = layout.choose(root) if any(root.iterdir()) else UnitWork(root, "", [], True)
        except Ungradable as why:
            raise UserError(f"The solution cannot be read. {why}") from None
        layout.fill(work, root, {})
        # Only a run shows which tests skip themselves.
        may_skip = any(map(_MAY_SKIP.search, layout.course.code.texts.values()))
        options = {"tries_tests": bool(solution) and may_skip, "packages": list(packages)}
        found = _run(layout.options(work) | options, root, seconds)
    if error := found.pop("error"):
        raise UserError(_explained(error["text"], error["module"], layout, bool(solution)))
    if not found["tests"]:
        raise UserError(f"{layout.recipe.framework} finds no test to run in the assignment.")
    return found


def _stand_ins(layout: Layout) -> dict[str, Path]:
    """The instructor's own copies of the handed-in files, which may be stubs."""
    files = layout.course.files
    places = ((name, at) for name in layout.handed_in for at in layout.recipe.places_of(name))
    return {name: files[at] for name, at in places if at in files}


def _run(options: dict[str, Any], root: Path, seconds: float) -> dict[str, Any]:
    given, listed, log = (root.parent / name for name in ("options.json", "tests.json", "log"))
    given.write_text(json.dumps(options))
    path = [entry for entry in sys.path if entry and Path(entry).resolve() != Path.cwd()]
    arguments = json.dumps([str(PACKAGE.parent), path, str(given), str(listed)])
    environment = {name: it for name, it in os.environ.items() if not name.startswith("PYTEST_")}
    with log.open("wb") as errors:
        process = subprocess.Popen(
            [sys.executable, "-X", "utf8", "-c", _BOOT, arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=root / options["folder"],
            env=environment | ONE_THREAD | {"MPLBACKEND": "Agg", "PYTHONHASHSEED": "0"},
        )
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise UserError(
            f"Loading the tests took over {seconds:g} s. If they are only slow, raise that with "
            "--limit submission_seconds=N."
        ) from None
    finally:
        process.kill()
        process.wait()
    if not listed.is_file():
        said = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"Loading the tests ended their process. {said}".strip())
    return json.loads(listed.read_bytes())


def _explained(error: str, module: str, layout: Layout, has_solution: bool) -> str:
    top = module.partition(".")[0]
    if not has_solution:
        return (
            f"The tests cannot be listed without a solution: {error}. Give --solution, with the "
            "solved files that students hand in."
        )
    if top and top not in layout.own_names:
        return missing_package(top)
    return f"The tests cannot be loaded with the solution: {error}."


def missing_package(module: str) -> str:
    return (
        f"The assignment imports {module}, which is not installed. Run `pip install "
        f"{package_of(module)}`. If students write that module, add it to the solution."
    )
