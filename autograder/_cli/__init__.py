"""The `autograder` command. Each command imports its own code, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from .. import __version__
from .._errors import UserError
from . import authoring, grading, lms, lti, serving


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        from .._settings import ONE_THREAD, RARELY

        if sys.platform == "win32":
            raise click.ClickException(
                "Grading needs Linux or macOS. On Windows, run `wsl --install`, and work in WSL."
            )
        os.environ.update(ONE_THREAD)
        gc.set_threshold(RARELY)
        atexit.register(gc.freeze)  # Otherwise Python walks through every object before it ends.
        # Where JupyterLab has installed this, nbformat's validator spends seconds importing it.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from None


@click.group(
    cls=_Commands,
    commands=[
        *authoring.COMMANDS,
        serving.open_,
        serving.serve,
        lti.lti,
        lms.pull,
        grading.grade,
        grading.mark,
        grading.join,
        grading.accept,
        serving.publish,
        lms.push,
        lms.export,
        serving.backup,
        serving.restore,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="autograder")
def main() -> None:
    """Release and grade numerical homework. New here? Run `autograder demo`."""
