"""Finds out which of the sandbox's protections hold here, by trying them."""

import os
import socket
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._errors import UserError
from .._protocol.messages import Probe, Probed
from .._settings import MEGABYTE, Limits
from .process import Lost, Process
from .warm import WarmServer


@dataclass(frozen=True)
class Protections:
    held: dict[str, bool]
    gap: str
    """Why files are not protected, where they are not."""

    def __str__(self) -> str:
        held = ", ".join(name for name, holds in self.held.items() if holds) or "nothing"
        missing = ", ".join(name for name, holds in self.held.items() if not holds)
        return f"Sandbox: protects {held}." + (f" NOT protected: {missing}." if missing else "")

    def require_files(self, way_out: str) -> None:
        if not self.held["files"]:
            raise UserError(
                f"Students' code cannot be kept from your files here: {self.gap} "
                f"To grade with no protection, {way_out}."
            )


def try_protections(server: WarmServer, secrets: Sequence[Path], limits: Limits) -> Protections:
    with (
        tempfile.TemporaryDirectory(dir=server.root) as scratch,
        tempfile.TemporaryDirectory(dir=server.root) as outside,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        process = Process(server, Path(scratch), Path(scratch), limits)
        try:
            paths = [outside, *(str(path.resolve()) for path in secrets)]
            port, memory = listener.getsockname()[1], int(limits.memory_mb * MEGABYTE)
            process.channel.send(Probe(paths, outside, port, os.getpid(), memory))
            found = process.reply(30, Probed)
        except Lost as lost:
            raise UserError(f"The sandbox does not start here ({lost.cause}).") from None
        finally:
            process.kill()
    if not found.reads_libraries:
        raise UserError(
            "This kernel has no Landlock, so students' code runs as an unprivileged user, who "
            "cannot read this Python. Install Python and the virtualenv where every user can read "
            "them, or run with no sandbox."
        )
    gap = "the sandbox needs Linux with Landlock (5.13 or later), or to be started as root."
    if found.readable_secrets not in ([], [outside]):
        gap = (
            f"this kernel has no Landlock, and every user can read {found.readable_secrets[0]}. "
            "Run `chmod go-rwx` on one of the folders that hold it."
        )
    return Protections(found.held, gap)
