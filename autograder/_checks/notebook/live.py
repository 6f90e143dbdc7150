"""The student's answers as a check cell finds them: in the kernel, and in their .py files."""

import contextlib
import importlib.util
import linecache
import sys
import traceback
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cells import Cell
from ..findings import Finding, Mismatch
from ..source.answer import AnswerOutline
from ..source.handout import HandoutFacts
from ..source.outline import Outline
from ..source.statements import Transform, module_name, split, without_magics
from .code_warnings import outline_of_cells
from .manifest import HOME, current_shell
from .own_modules import own_modules

_NOT_DEFINED = Finding("absent", "`{name}` is not defined. Run the cell that defines it.")
_NOT_IN_FILE = Finding("absent", "`{name}` is not defined in `{path}`. Write it there, and save.")
_CANNOT_IMPORT = Finding("cannot_import", "`{path}` cannot be imported: {error}{where}.")


def kernel_history() -> tuple[list[Cell], Transform]:
    """The cells that this kernel has run, and how it reads them.

    Those with a syntax error are left out, since nothing of them ran.
    """
    shell = current_shell()
    transform = getattr(shell, "transform_cell", without_magics)
    ran = getattr(getattr(shell, "history_manager", None), "input_hist_raw", [])
    cells = [Cell(number, True, text) for number, text in enumerate(ran)]
    return [c for c in cells if all(s.node for s in split(c.name, c.source, transform))], transform


class LiveAnswers:
    def __init__(self, handout: HandoutFacts, namespace: Mapping[str, Any]) -> None:
        self.handout, self._namespace = handout, namespace
        self.modules = [module_name(path) for path in handout.homes.values()]

    def __getitem__(self, name: str) -> Any:
        """Raises a Mismatch that says why there is none."""
        path = self.handout.homes.get(name)
        if path and AnswerOutline(self._outline, name).is_in_a_file:
            if not hasattr(module := _imported(path), name):
                raise Mismatch(_NOT_IN_FILE.having(name=name, path=path))
            return getattr(module, name)
        if name not in self._namespace:
            raise Mismatch(_NOT_DEFINED.having(name=name))
        return self._namespace[name]

    def get(self, name: str) -> Any:
        try:
            return self[name]
        except Mismatch:
            return None

    def is_untouched(self, name: str) -> bool:
        return name in self.handout.homes and AnswerOutline(self._outline, name).is_untouched

    def forbidden(self, name: str) -> Finding | None:
        has_rules = self.handout.forbid or name in self.handout.forbid_in
        return AnswerOutline(self._outline, name).forbidden if has_rules else None

    @contextlib.contextmanager
    def as_saved(self) -> Iterator[None]:
        """Import the files anew, as the grader will, and then give the kernel its own back."""
        tops = {name.partition(".")[0] for name in self.modules}

        def forget() -> dict[str, Any]:
            return {k: sys.modules.pop(k) for k in list(sys.modules) if k.partition(".")[0] in tops}

        if not tops:
            yield
            return
        before = forget()
        # Bytecode is trusted by the second, so it could outlive a quick edit.
        for path in self.handout.homes.values():
            with contextlib.suppress(OSError):
                Path(importlib.util.cache_from_source(str(HOME / path))).unlink()
        importlib.invalidate_caches()
        linecache.checkcache()
        sys.path.insert(0, str(HOME))
        try:
            yield
        finally:
            sys.path.remove(str(HOME))
            forget()
            sys.modules.update(before)

    @cached_property
    def _outline(self) -> Outline:
        cells, transform = kernel_history()
        modules = own_modules(cells, self.handout.homes.values(), transform)
        return outline_of_cells(cells, modules, self.handout, self._namespace, transform)


def _imported(path: str) -> Any:
    try:
        return importlib.import_module(module_name(path))
    except Exception as error:
        places = [(it.filename, it.lineno) for it in traceback.extract_tb(error.__traceback__)]
        said = str(error)
        if isinstance(error, SyntaxError):
            places, said = [(error.filename or "", error.lineno)], error.msg
        where = [
            f" (`{Path(file).relative_to(HOME).as_posix()}`, line {line})"
            for file, line in places
            if Path(file).is_relative_to(HOME) and "hwcheck" not in Path(file).parts
        ]
        said = f"{type(error).__name__}: {said}"
        finding = _CANNOT_IMPORT.having(path=path, error=said, where="".join(where[-1:]))
        raise Mismatch(finding) from None
