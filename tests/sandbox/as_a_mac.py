"""Runs the command as far like a Mac as Linux allows: `as_a_mac.py SEATBELT ARGUMENT...`.

Every process is called running, and a stand-in takes Seatbelt's call, with its C signature.
"""

import contextlib
import ctypes
import re
import sys
from pathlib import Path
from types import SimpleNamespace

STRINGS = ctypes.POINTER(ctypes.c_char_p)
START = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_uint64, STRINGS, STRINGS)
REFUSAL = b"unbound variable: file-link"


def parameters_of(array):
    words = []
    while array[len(words)] is not None:
        words.append(array[len(words)].decode())
    return dict(zip(words[::2], words[1::2], strict=True))


def paths_in(profile, parameters, verb):
    rule = rf'\({verb} file-read\* \(subpath \(param "(\w+)"\)\)\)'
    return [Path(parameters[name]) for name in re.findall(rule, profile.decode())]


def stand_in(behaviour):
    """Where it enforces, Landlock holds the process to the paths that the profile names."""
    from landlockpy import AccessFS, Ruleset

    from autograder._sandbox.linux import SyscallPolicy, _without

    syscalls = SyscallPolicy(forks=False)

    def start(profile, flags, array, error):
        if behaviour == "refuses":
            error[0] = REFUSAL
            return -1
        if behaviour == "does nothing":
            return 0
        parameters = parameters_of(array)
        allowed, denied = (paths_in(profile, parameters, verb) for verb in ("allow", "deny"))
        with Ruleset() as rules:
            for root in allowed:
                for path in _without(root, denied):
                    rules.allow_path(path, AccessFS.READ_FILE)
                with contextlib.suppress(OSError):
                    rules.allow_path(root, AccessFS.READ_DIR)
            if behaviour != "too strict":
                rules.allow_path(parameters["SCRATCH"], rules.handled_fs)
            rules.restrict()
        if behaviour != "files only":
            syscalls.apply()
        return 0

    return SimpleNamespace(sandbox_init_with_parameters=START(start), shm_unlink=lambda _: -1)


def in_the_server(behaviour):
    from autograder._sandbox import confinement, seatbelt

    confinement._SANDBOXES["linux"] = seatbelt.Seatbelt
    if behaviour != "absent":
        library = stand_in(behaviour)
        seatbelt._system_library = lambda: library


if __name__ == "__main__":
    import psutil

    from autograder._cli import main
    from autograder._judge import process, protections, warm
    from autograder._sources import preflight

    set_up = f"import runpy; runpy.run_path({__file__!r})['in_the_server']({sys.argv.pop(1)!r}); "
    warm._BOOT = warm._BOOT.replace("main(*arguments)", set_up + "main(*arguments)")
    warm.has_landlock = lambda: False
    protections.psutil = preflight.psutil = SimpleNamespace(MACOS=True)
    psutil.Process.status = lambda _: psutil.STATUS_RUNNING
    process._LEAST_SHARE = 1 / 10
    main()
