"""The last cell of a student's notebook: warns of what would cost points, and makes the zip."""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..findings import Finding
from ..source.answer import AnswerOutline
from ..source.outline import HandoutFacts
from ..source.statements import Transform, split, without_magics
from .code_warnings import code_warnings, outline_of_cells
from .display import Panel, current_shell, hand_in_panel

MANIFEST = "assignment.json"
_LIBRARY = Path(__file__).parents[1]
_FAILS = Finding("fails_public_checks", "`{question}` fails its public checks.")


def fingerprint(source: str) -> int:
    return zlib.crc32(source.strip().encode())


def hand_in(grader: Any) -> Panel:
    """Check the notebook, and zip it. `grader` is the notebook's `otter.Notebook`."""
    namespace = sys._getframe(1).f_globals
    assignment = json.loads((_LIBRARY / MANIFEST).read_bytes())
    if "google.colab" in sys.modules:
        # The saved notebook is out of reach there, so the cells that have run stand for it.
        ran = getattr(getattr(current_shell(), "history_manager", None), "input_hist_raw", [])
        warnings = _merged(_code_warnings(grader, assignment, namespace, ran))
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
        notebook.name,
        archive,
        pdf=False,
        files=_own_modules(code),
        ignore_log=True,
        display_link=False,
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
    grader: Any, assignment: dict[str, Any], namespace: dict[str, Any], cells: list[str]
) -> Iterator[Finding]:
    handout = HandoutFacts(**assignment["handout"])
    sources = [Path(name) for name in _own_modules(cells) if name.endswith(".py")]
    modules = {path.as_posix(): path.read_text("utf-8-sig", errors="replace") for path in sources}
    outline = outline_of_cells(cells, modules, handout, namespace, _transform())
    ipythons = getattr(current_shell(), "user_ns_hidden", {})  # such as `open` and `get_ipython`
    own = {k: v for k, v in namespace.items() if k not in ipythons or ipythons[k] is not v}
    for name in handout.questions:
        yield from (found := list(code_warnings(AnswerOutline(outline, name), own)))
        if not found and not grader.check(name, namespace).passed_all:
            yield _FAILS.having(question=name)


def _merged(warnings: Iterable[Finding]) -> list[str]:
    """Word the warnings, with those that differ only in their question said once."""
    groups: dict[str, dict[str, Finding]] = {}
    for warning in warnings:
        group = groups.setdefault(warning.having(question="").id, {})
        group[f"`{warning.parameters['question']}`"] = warning
    return [
        group[first].sentence() + (f" The same goes for {', '.join(more)}." if more else "")
        for group in groups.values()
        for first, *more in [list(group)]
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


def _transform() -> Transform:
    return getattr(current_shell(), "transform_cell", without_magics)


def _own_modules(cells: list[str]) -> list[str]:
    """The files in this folder that were imported, or that a cell runs."""
    files = [
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    ]
    here = Path.cwd()
    statements = (each for cell in cells if "run" in cell for each in split("", cell, _transform()))
    run = [here / f"{m.replace('.', '/')}.py" for each in statements for m in each.whole_modules]
    files += [str(path) for path in run if path.is_file()]
    inside = {Path(f).relative_to(here) for f in files if f and Path(f).is_relative_to(here)}
    return sorted(str(p) for p in inside if len(p.parts) <= 2 and p.parts[0] != _LIBRARY.name)
