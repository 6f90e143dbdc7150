"""IPython's shell, made safe and quiet for grading."""

import builtins
import io
import sys
from types import ModuleType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from .._checks import gradients

# Only these can change what a name holds. The others draw, time, install or run programs.
_USEFUL_MAGICS = {"time", "run", "writefile", "file", "cd", "env"}
INSTALLERS = {"pip", "conda", "mamba", "uv", "bash", "sh", "script", "system", "sx", "!"}
_CHECKING_MODULES = ("otter", "hwcheck")


class GradingShell(InteractiveShell):
    declined_command = False

    def system(self, cmd: str) -> None:  # type: ignore[override]
        self.declined_command = True

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        self.declined_command = True
        return SList()

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if self._admits(magic_name):
            return super().run_line_magic(magic_name, line, _stack_depth + 1)
        return None

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return super().run_cell_magic(magic_name, line, cell) if self._admits(magic_name) else None

    def _admits(self, magic: str) -> bool:
        self.declined_command |= magic in INSTALLERS
        return magic in _USEFUL_MAGICS

    def ask_exit(self) -> None:
        raise SystemExit


class Inert(ModuleType):
    """Stands for otter and the public checks, whose cells have nothing to do during grading."""

    __path__: list[str] = []  # noqa: RUF012

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> "Inert":
        return self


class _Sink(io.TextIOWrapper):
    def write(self, text: str) -> int:
        return len(text)


def make_shell(home: str, kind: type[GradingShell] = GradingShell) -> GradingShell:
    config = Config()
    config.HistoryManager.enabled = False
    shell = kind.instance(config=config, ipython_dir=home)
    for name in _CHECKING_MODULES:
        sys.modules[name] = Inert(name)
    # Students' own code may go on to use its result.
    sys.modules["hwcheck.gradients"] = gradients
    vars(sys.modules["hwcheck"]).update(
        check_gradient=gradients.check_gradient, gradients=gradients
    )
    sys.breakpointhook = lambda *_, **__: None
    return shell


def silence() -> None:
    sys.stdout = sys.stderr = _Sink(open(1, "wb", closefd=False))  # noqa: SIM115


def skip_printing() -> None:
    sink, real_print = sys.stdout, builtins.print

    def quiet_print(*values: Any, file: Any = None, **options: Any) -> None:
        # Formatting an array in every step of a loop would be charged to the student.
        if (file or sys.stdout) is not sink:
            real_print(*values, file=file, **options)

    builtins.print = quiet_print  # type: ignore[assignment]
