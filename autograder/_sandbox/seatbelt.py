"""Confinement on macOS, with Seatbelt. It has never run on a Mac, so nothing takes it on trust.

A refusal ends the process. On each run the probe shows whether the profile holds, and the graded
solution whether it is too strict. Chromium and Nix use the same call, and also deny by default.
"""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._protocol.messages import Confine
from .readable import library_folders, secrets_in

_SYSTEM_FILES = (
    "/System/Library",
    "/System/Volumes/Preboot/Cryptexes/OS",
    "/Library/Fonts",
    "/usr/lib",
    "/usr/share/locale",
    "/private/var/db/timezone",
    "/opt/homebrew/Cellar",
    "/usr/local/Cellar",
    "/dev/urandom",
    "/dev/zero",
)
# The last rule that matches wins. Paths are parameters, so none can be read as a rule.
_PROFILE = """\
(version 1)
(deny default (with no-log))
; The default leaves these open. The first shows other processes' environments.
(deny process-info* file-link)
(allow process-info* signal (target self))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name "kern.version") (sysctl-name "kern.hostname")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.maxfilesperproc"))
; Libraries look up the user. OpenMP, and so PyTorch, aborts unless it can register its process.
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow ipc-posix-shm* (ipc-posix-name (param "OPENMP")))
(allow file-read-metadata)
(allow file-read* file-write-data (literal "/dev/null"))
{paths}
(allow file-read* file-write* (subpath (param "SCRATCH")))
; A link could lead the judge elsewhere, and a flag could keep it from tidying up.
(deny file-write-create (vnode-type SYMLINK))
(deny file-write-flags)
"""


class Seatbelt:
    """The macOS sandbox. Its profile is made once, and each process enters it."""

    def __init__(self, hidden: Sequence[Path], root: Path) -> None:
        of_python = (Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
        libraries = library_folders([*of_python, *map(Path, _SYSTEM_FILES)])
        self._paths: dict[str, Path] = {}
        rules = []
        for verb, paths in (("allow", libraries), ("deny", secrets_in(libraries, [*hidden, root]))):
            for path in paths:
                self._paths[name := f"PATH_{len(self._paths)}"] = path
                rules.append(f'({verb} file-read* (subpath (param "{name}")))')
        self._profile = _PROFILE.format(paths="\n".join(rules)).encode()
        self._system = _system_library()

    def begin(self) -> None:
        """Seatbelt confines a process only once, which must wait for its folder."""

    def enter(self, request: Confine) -> None:
        openmp = Path(f"/__KMP_REGISTERED_LIB_{os.getpid()}")
        self._system.shm_unlink(bytes(openmp))  # An earlier process with this id may have left it.
        named = self._paths | {"SCRATCH": Path(request.scratch).resolve(), "OPENMP": openmp}
        words = [os.fsencode(word) for pair in named.items() for word in pair]
        parameters = (ctypes.c_char_p * (len(words) + 1))(*words, None)
        error = ctypes.c_char_p()
        if not (start := getattr(self._system, "sandbox_init_with_parameters", None)):
            raise OSError("this system has no Seatbelt")
        if start(self._profile, ctypes.c_uint64(0), parameters, ctypes.byref(error)):
            said = (error.value or b"no reason").decode(errors="replace").strip()
            raise OSError(f"Seatbelt refused the profile: {said}")


def _system_library() -> Any:
    """Every process on macOS has loaded it."""
    return ctypes.CDLL(None)
