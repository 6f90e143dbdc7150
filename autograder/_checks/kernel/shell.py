"""IPython's shell, made quiet. It behaves as Jupyter's kernel wherever an answer could tell."""

import builtins
import io
import sys
from types import ModuleType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from .. import gradients

_PROGRAMS = {"pip", "conda", "mamba", "uv", "bash", "sh", "script", "system", "sx", "!"}
# These only cost time, or wait for a person.
_SKIPPED_MAGICS = {"timeit", "autoreload", "aimport", "debug", "pdb", "gui"}


class Shell(InteractiveShell):
    """An IPython shell that starts no program and opens no window."""

    declined_command = False
    kernel = None
    """Pandas prints up to 20 columns where a shell has this attribute, and fewer elsewhere."""

    def system(self, cmd: str) -> None:  # type: ignore[override]
        self.declined_command = True

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        self.declined_command = True
        return SList()

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if self._admits(line.strip() if magic_name.endswith("load_ext") else magic_name):
            return super().run_line_magic(magic_name, line, _stack_depth + 1)
        return None

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return super().run_cell_magic(magic_name, line, cell) if self._admits(magic_name) else None

    def _admits(self, magic: str) -> bool:
        self.declined_command |= magic in _PROGRAMS
        return magic not in _PROGRAMS | _SKIPPED_MAGICS

    def ask_exit(self) -> None:
        raise SystemExit

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        from matplotlib import pyplot

        from . import inline_backend

        pyplot.switch_backend(inline_backend.NAME)
        return None, "inline"

    def end_cell(self) -> None:
        from . import inline_backend

        if sys.modules["matplotlib"].get_backend() == inline_backend.NAME:
            inline_backend.show()


class Inert(ModuleType):
    """Stands for otter and the public checks, whose cells have nothing to do in such a run."""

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


def make_shell(home: str) -> Shell:
    """`home` is a folder for IPython's own files."""
    config = Config()
    config.HistoryManager.enabled = False
    shell: Any = Shell.instance(config=config, ipython_dir=home)
    shell.builtin_trap.activate()
    shell.db = {}  # `%cd` would write its history to a file.
    # A kernel sends these to the browser, so no test sees them as printed text.
    shell.display_formatter.format = lambda *_, **__: ({}, {})
    shell.display_pub.publish = shell.display_pub.clear_output = lambda *_, **__: None
    shell.enable_matplotlib()
    inert = sys.modules["otter"] = sys.modules["otter.test_files"] = Inert("otter")
    # Students' own code may go on to use a gradient check's result.
    sys.modules["hwcheck.gradients"] = gradients
    vars(sys.modules.setdefault("hwcheck", Inert("hwcheck"))).update(
        check_gradient=gradients.check_gradient,
        gradients=gradients,
        hand_in=inert,
        compare_versions=inert,
    )
    sys.breakpointhook = lambda *_, **__: None
    sys.setrecursionlimit(3000)  # as in Jupyter
    sys.argv = ["ipykernel_launcher.py"]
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
