"""Turns a notebook's `### AUTOTEST` lines into assertions, as nbgrader does when it releases one.

The values come from the solution, which `instantiating.py` runs in a process of its own.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from .._checks.cells import cells_of
from .._errors import UserError
from .config import Config
from .notebooks import metadata_at

_SECONDS = 1800
_NEEDED = ("templates", "dispatch", "normalize", "check")
# It must be this very copy of the package, even where another is installed.
_BOOT = (
    "import sys; sys.path.insert(0, sys.argv[1]); import autograder; del sys.path[0]; "
    "from autograder._nbgrader.instantiating import main; main(sys.argv[2])"
)


def is_autotest(line: str, marker: str) -> bool:
    return marker in line and line.lstrip().startswith("#")


def has_autotests(document: dict[str, Any], config: Config) -> bool:
    lines = (line for it in cells_of(document) if it.is_code for line in it.source.split("\n"))
    return any(is_autotest(line, config.autotest) for line in lines)


def instantiate(
    name: str, document: dict[str, Any], config: Config, folders: Sequence[Path], support: Path
) -> None:
    """Change the document's cells in place. The templates are in the first folder that has any."""
    cells = [cell for cell in cells_of(document) if cell.is_code]
    job = {
        "cells": [(cell.number, cell.source) for cell in cells],
        "templates": _templates(name, document, config, folders),
        "marker": config.autotest,
        "hashed": config.hashed,
    }
    done = _run(job, support)
    if "problem" in done:
        raise UserError(f"The autotests of {name} could not be made: {done['problem']}")
    for cell, source in zip(cells, done["sources"], strict=True):
        document["cells"][cell.number - 1]["source"] = source


def _templates(
    name: str, document: dict[str, Any], config: Config, folders: Sequence[Path]
) -> dict[str, Any]:
    paths = [folder / config.autotest_file for folder in folders]
    if not (path := next((it for it in paths if it.is_file()), None)):
        raise UserError(
            f"{name} has {config.autotest} lines, which need {config.autotest_file}. Put that in "
            f"{' or '.join(map(str, folders))}."
        )
    try:
        by_kernel = yaml.safe_load(path.read_bytes())
        kernels = metadata_at(document, "kernelspec", "name"), "python3", "python"
        templates = next(by_kernel[it] for it in kernels if it in by_kernel)
        if all(key in templates for key in _NEEDED) and "default" in templates["templates"]:
            return templates
    except (yaml.YAMLError, TypeError, StopIteration):
        pass
    raise UserError(
        f"{path} cannot be used. Under the kernel's name, it needs {', '.join(_NEEDED)}, and a "
        "template named default."
    )


def _run(job: dict[str, Any], support: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(prefix="autograder-autotests-") as scratch:
        work, exchange = Path(scratch, "work"), Path(scratch, "job.json")
        shutil.copytree(support, work) if support.is_dir() else work.mkdir()
        exchange.write_text(json.dumps(job, default=str))
        package = Path(__file__).parents[2]
        try:
            ended = subprocess.run(
                [sys.executable, "-X", "utf8", "-c", _BOOT, package, exchange],
                cwd=work,
                # A set of strings must print as it does in a student's process.
                env=os.environ | {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return {"problem": f"the solution did not finish in {_SECONDS} s."}
        done = json.loads(exchange.read_bytes())
        if "cells" in done:
            return {"problem": f"the solution ended its process, with status {ended.returncode}."}
        return done
