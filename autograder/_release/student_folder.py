"""Everything that students get."""

import json

from .._authoring.folders import PACKAGE
from .._authoring.handout import marker
from .._authoring.homework import Homework
from .._authoring.released import STUDENT_PACKAGES, handout_facts, released_cells
from .._checks.notebook.hand_in import MANIFEST, fingerprint
from .notebooks import filled_notebook, notebook_bytes
from .public_tests import public_test_source

_PACKAGE_START = '''\
"""The public checks, the gradient check and the hand-in step of this homework."""

from .gradients import check_gradient
from .notebook.display import take_over_display
from .notebook.hand_in import hand_in

__all__ = ["check_gradient", "hand_in"]

take_over_display()
'''


def student_files(homework: Homework) -> dict[str, bytes]:
    """What is particular to this homework."""
    manifest = {
        "name": homework.name,
        "handout": handout_facts(homework)._asdict(),
        "by_staff": {name: marker(name) for name in homework.by_staff},
        "cells": [fingerprint(cell.source) for cell in released_cells(homework)],
    }
    texts = {f"tests/{name}.py": public_test_source(q) for name, q in homework.autograded.items()}
    texts["requirements.txt"] = "\n".join([*STUDENT_PACKAGES, *homework.settings.packages, ""])
    texts[f"hwcheck/{MANIFEST}"] = json.dumps(manifest)
    files = {name: text.encode() for name, text in texts.items()}
    files[f"{homework.name}.ipynb"] = notebook_bytes(filled_notebook(homework, {}))
    if (readme := homework.template.with_name("README.md")).is_file():
        files["README.md"] = readme.read_bytes()
    return files | {name: path.read_bytes() for name, path in homework.public_data.items()}


def checking_library() -> dict[str, bytes]:
    """The package `_checks`, under the name that students import."""
    folder = PACKAGE / "_checks"
    files = {
        f"hwcheck/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*.py"))
    }
    return files | {"hwcheck/__init__.py": _PACKAGE_START.encode()}
