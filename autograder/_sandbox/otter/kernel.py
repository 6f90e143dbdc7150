"""A shell that behaves as Jupyter's kernel does, wherever a test could see the difference."""

import sys
from typing import Any

from ..shell import INSTALLERS, GradingShell, make_shell

# These only cost time, or wait for a person.
_SKIPPED_MAGICS = {"timeit", "autoreload", "aimport", "debug", "pdb", "gui"}


class Kernel(GradingShell):
    kernel = None
    """Pandas prints up to 20 columns where a shell has this attribute, and fewer elsewhere."""

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name.endswith("load_ext") and line.strip() == "autoreload":
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def _admits(self, magic: str) -> bool:
        self.declined_command |= magic in INSTALLERS
        return magic not in INSTALLERS | _SKIPPED_MAGICS

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        from matplotlib import pyplot

        from . import inline

        pyplot.switch_backend(inline.NAME)
        return None, "inline"

    def end_cell(self) -> None:
        from . import inline

        if sys.modules["matplotlib"].get_backend() == inline.NAME:
            inline.show()


def make_kernel(home: str) -> GradingShell:
    shell: Any = make_shell(home, Kernel)
    shell.builtin_trap.activate()
    # A kernel sends these to the browser, so no test sees them as printed text.
    shell.display_formatter.format = lambda *_, **__: ({}, {})
    shell.display_pub.publish = shell.display_pub.clear_output = lambda *_, **__: None
    shell.enable_matplotlib()
    return shell
