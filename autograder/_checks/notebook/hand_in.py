"""The last cell of a student's notebook: warns of what would cost points, and makes the zip."""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .code_warnings import Pitfalls
from .display import Panel, hand_in_panel

MANIFEST = "assignment.json"
_LIBRARY = Path(__file__).parents[1]


def fingerprint(source: str) -> int:
    return zlib.crc32(source.strip().encode())


def hand_in(grader: Any) -> Panel:
    """`grader` is the notebook's `otter.Notebook`."""
    namespace = sys._getframe(1).f_globals
    assignment = json.loads((_LIBRARY / MANIFEST).read_bytes())
    if "google.colab" in sys.modules:
        warnings = _merged(_code_warnings(grader, assignment, namespace, None))
        return hand_in_panel(warnings, ["Hand in the notebook: File > Download > Download .ipynb."])
    notebook = _saved_notebook(namespace)
    if notebook is None:
        return hand_in_panel([f"There is no notebook in {Path.cwd()}. Save it there."], [])
    cells = json.loads(notebook.read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    warnings = [
        *_merged(_code_warnings(grader, assignment, namespace, code)),
        *_blank_answers(assignment, cells),
    ]
    archive = f"{assignment['name']}-submission.zip"
    grader.export(
        notebook.name, archive, pdf=False, files=_own_modules(), ignore_log=True, display_link=False
    )
    saved = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(notebook.stat().st_mtime))
    made = f"Hand in `{archive}`, from this folder. It holds `{notebook.name}` as saved at {saved}."
    return hand_in_panel(warnings, [made])


def _saved_notebook(namespace: dict[str, Any]) -> Path | None:
    told = namespace.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME", "")
    notebooks = list(Path().glob("*.ipynb"))
    # After a rename the kernel still has the old name.
    named = [path for path in notebooks if path.name == Path(told).name]
    return max(named or notebooks, key=lambda path: path.stat().st_mtime, default=None)


def _code_warnings(
    grader: Any, assignment: dict[str, Any], namespace: dict[str, Any], code: list[str] | None
) -> Iterator[str]:
    pitfalls = Pitfalls(namespace, code)
    for name in assignment["autograded"]:
        if name in assignment["variables"]:
            found = list(pitfalls.of_variable(name))
        else:
            others = [other for other in assignment["autograded"] if other != name]
            found = list(pitfalls.of_function(name, others, assignment["forbid"]))
        yield from found
        if not found and not grader.check(name, namespace).passed_all:
            yield f"`{name}` fails its public checks."


def _merged(warnings: Iterable[str]) -> list[str]:
    """Warnings that differ only in their first name stand once."""
    names: dict[tuple[str, str], list[str]] = {}
    for warning in warnings:
        before, name, after = warning.split("`", 2)
        names.setdefault((before, after), []).append(f"`{name}`")
    return [
        f"{before}{first}{after}" + (f" The same goes for {', '.join(more)}." if more else "")
        for (before, after), (first, *more) in names.items()
    ]


def _blank_answers(assignment: dict[str, Any], cells: list[Any]) -> Iterator[str]:
    sources = ["".join(cell["source"]) for cell in cells]
    is_theirs = [fingerprint(source) not in assignment["cells"] for source in sources]
    for name, marker in assignment["by_staff"].items():
        places = [index for index, source in enumerate(sources) if marker in source]
        if places and not any(any(is_theirs[index : index + 2]) for index in places):
            yield f"`{name}` is blank in the saved notebook."
        elif places and all(cells[index].get("outputs") == [] for index in places):
            yield f"`{name}` shows no figure in the saved notebook. Run its cell, then save."


def _own_modules() -> list[str]:
    files = [
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    ]
    here = Path.cwd()
    inside = {Path(f).relative_to(here) for f in files if f and Path(f).is_relative_to(here)}
    return sorted(str(p) for p in inside if len(p.parts) <= 2 and p.parts[0] != _LIBRARY.name)
