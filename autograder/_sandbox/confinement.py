"""Shuts a freshly forked process in: resource limits, and then its platform's sandbox."""

import contextlib
import resource
import sys
from collections.abc import Sequence
from pathlib import Path

import psutil

from .._protocol.messages import Confine
from .linux import LinuxSandbox
from .seatbelt import Seatbelt

_SANDBOXES: dict[str, type[LinuxSandbox | Seatbelt]] = {"linux": LinuxSandbox, "darwin": Seatbelt}


class Confinement:
    """Prepared once in the warm server, and applied in each fork."""

    def __init__(self, hidden: Sequence[Path], root: Path, enabled: bool) -> None:
        """`root` holds every process's own folder."""
        kind = _SANDBOXES.get(sys.platform) if enabled else None
        self._sandbox = kind(hidden, root) if kind else None
        self._address_space = psutil.Process().memory_info().vms

    def begin(self) -> None:
        if self._sandbox:
            self._sandbox.begin()

    def apply(self, request: Confine) -> None:
        """Raises OSError where the system refuses the sandbox. No student's code may then run."""
        for limit, value in (
            (resource.RLIMIT_AS, self._address_space + request.memory_bytes),
            (resource.RLIMIT_FSIZE, request.file_bytes),
            (resource.RLIMIT_CPU, request.processor_seconds),
            (resource.RLIMIT_NOFILE, 128),
            (resource.RLIMIT_CORE, 0),
        ):
            # macOS refuses some. The probe reports it, and the judge watches as well.
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))
        if self._sandbox:
            self._sandbox.enter(request.scratch)
