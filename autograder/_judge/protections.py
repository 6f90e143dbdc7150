"""Finds out which of the sandbox's protections hold here, by trying them."""

import os
import socket
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import psutil

from .._errors import UserError
from .._protocol.messages import NotConfined, Probe, Probed
from .._sandbox.linux import NO_LANDLOCK, has_landlock
from .._settings import MEGABYTE, Limits
from .process import Lost, Process
from .warm import WarmServer


class NoSandbox(UserError):
    """The sandbox cannot be used here. The message says why, and its catcher adds the way out."""


@dataclass(frozen=True)
class Protections:
    """Which of the sandbox's protections held when they were tried on this machine."""

    held: dict[str, bool]
    gap: str
    """Why too little is protected to grade, if that is so."""

    def __str__(self) -> str:
        held = ", ".join(name for name, holds in self.held.items() if holds) or "nothing"
        missing = ", ".join(name for name, holds in self.held.items() if not holds)
        return f"Sandbox: protects {held}." + (f" NOT protected: {missing}." if missing else "")


def try_protections(server: WarmServer, secrets: Sequence[Path], limits: Limits) -> Protections:
    """Start a confined process, and have it try what the sandbox must refuse."""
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
            found = cast(Probed | NotConfined, process.reply(30, Probed, NotConfined))
        except Lost as lost:
            raise NoSandbox(
                f"The sandbox does not start here: its test process was lost ({lost.cause})."
            ) from None
        finally:
            process.kill()
    if isinstance(found, NotConfined):
        raise NoSandbox(f"The sandbox does not start here: {found.reason}.")
    if not found.reads_libraries:
        raise NoSandbox(_why_python_is_unreadable())
    return Protections(found.held, _gap(found, outside))


def _why_python_is_unreadable() -> str:
    if psutil.MACOS or has_landlock():
        return "The sandbox keeps students' code from reading this Python. Install it elsewhere."
    return (
        f"{NO_LANDLOCK}, so students' code runs as an unprivileged user, who cannot read this "
        "Python. Install Python and the virtualenv where every user can read them."
    )


def _gap(found: Probed, outside: str) -> str:
    """Why the sandbox cannot be trusted here, or "" if it can.

    One that fails in part is not trusted at all. Memory does not count, as the judge watches it.
    """
    open_ = ", ".join(name for name, holds in found.held.items() if not holds and name != "memory")
    if not open_:
        return ""
    if psutil.MACOS:
        why = "Seatbelt does not hold on this Mac."
    elif found.held["files"]:
        why = "It needs the system's package libseccomp2, and a kernel that allows seccomp."
    elif found.readable_secrets and has_landlock():
        why = f"Move {found.readable_secrets[0]} out of the folders that hold libraries."
    elif found.readable_secrets in ([], [outside]):
        why = "It needs Linux with Landlock (5.13 or later), or to be started as root."
    else:
        why = (
            f"{NO_LANDLOCK}, and every user can read {found.readable_secrets[0]}. "
            "Run `chmod go-rwx` on one of the folders that hold it."
        )
    return f"The sandbox leaves these unprotected: {open_}. {why}"
