"""Everything that students get."""

from collections.abc import Mapping, Sequence
from zlib import crc32

from .._authoring.environment import environment, pin
from .._authoring.folders import PACKAGE
from .._authoring.homework import Homework
from .._authoring.released import OTTER, handout_facts, released_cells
from .._checks.notebook.manifest import MANIFEST, Manifest
from .notebooks import filled_notebook, notebook_bytes
from .public_tests import public_test_source

_PACKAGE_START = '''\
"""The public checks, the gradient check and the hand-in step of this homework."""

from .gradients import check_gradient
from .notebook.display import take_over_display
from .notebook.hand_in import hand_in
from .notebook.versions import compare_versions

__all__ = ["check_gradient", "compare_versions", "hand_in"]

take_over_display()
'''

_WHAT_TO_IMPORT = """\
## What you may import

Your answers may import Python's standard library, your own `.py` files, and the packages below,
but for any module that the notebook forbids. The grader may have nothing else.

| The grader has | Version |
|---|---|
{rows}

To match it, install `requirements.txt` under Python {python}.
"""


def student_files(homework: Homework) -> dict[str, bytes]:
    """What is particular to this homework."""
    settings = homework.settings
    versions = environment(settings.packages)
    python = ".".join(versions["python"].split(".")[:2])
    manifest = Manifest(
        homework.name,
        handout_facts(homework),
        list(homework.by_staff),
        released_cells(homework),
        versions,
        settings.limits.cell_seconds,
        {
            it.path: crc32(it.source.encode())
            for it in homework.modules
            if it not in homework.homes.values()
        },
    )
    texts = {f"tests/{name}.py": public_test_source(q) for name, q in homework.autograded.items()}
    texts["requirements.txt"] = _requirements(settings.packages, versions, python)
    texts[f"hwcheck/{MANIFEST}"] = manifest.as_json()
    files = {name: text.encode() for name, text in texts.items()}
    files[f"{homework.name}.ipynb"] = notebook_bytes(filled_notebook(homework, {}))
    readme = homework.template.with_name("README.md")
    start = readme.read_bytes().rstrip() + b"\n\n" if readme.is_file() else b""
    rows = "\n".join(f"| {name} | {version} |" for name, version in versions.items())
    files["README.md"] = start + _WHAT_TO_IMPORT.format(rows=rows, python=python).encode()
    beside = homework.handout_files | homework.public_data | homework.shipped
    return files | {name: path.read_bytes() for name, path in beside.items()}


def _requirements(packages: Sequence[str], versions: Mapping[str, str], python: str) -> str:
    lines = [OTTER, "numpy", "matplotlib", *packages]
    lines.append("# The grader's versions, which may not exist for another Python.")
    for name, version in versions.items():
        if name != "python":
            lines.append(f'{pin(name, version)}; python_version == "{python}"')
    return "\n".join(lines) + "\n"


def checking_library() -> dict[str, bytes]:
    """The package `_checks`, under the name that students import."""
    folder = PACKAGE / "_checks"
    files = {
        f"hwcheck/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*.py"))
    }
    return files | {"hwcheck/__init__.py": _PACKAGE_START.encode()}
