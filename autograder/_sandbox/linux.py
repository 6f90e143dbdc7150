"""Confinement on Linux: Landlock or another user for the files, and seccomp for the rest."""

import contextlib
import ctypes
import errno
import fcntl
import os
import pwd
import re
import resource
import socket
import struct
import tempfile
import termios
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from .._protocol.messages import Confine
from .readable import library_folders, secrets_in

NO_LANDLOCK = "Landlock is missing from this kernel or forbidden by its container"
_OWN_MAP = "/proc/self/maps"  # scikit-learn finds its thread pools here.
_OPENMP = re.compile(r"lib(omp|iomp5)\b")
_SYSTEM_FILES = (
    "/dev/urandom",
    "/dev/zero",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
    "/usr/share/fonts",
    "/usr/share/zoneinfo",
)
READABLE_IN_PROC = (_OWN_MAP, "/proc/cpuinfo")
_SHARED_MEMORY = "/dev/shm"


def has_landlock() -> bool:
    try:
        import landlockpy

        return landlockpy.supported()
    except (ImportError, OSError):  # This is not Linux, or a container forbids the call.
        return False


class LinuxSandbox:
    """Landlock allows only what all of a process's rulesets allow.

    Cutting secrets out of a library folder takes hundreds of rules, so one ruleset does that for
    every process. A second, of a few rules, keeps each process to its own part of `root`.
    The probe refuses a `root` that lies among the libraries.

    An opening is allowed what its forks need to confine themselves, and they then narrow that.
    """

    def __init__(self, hidden: Sequence[Path], root: Path) -> None:
        import landlockpy

        self._has_landlock = has_landlock()
        self._syscalls = {forks: SyscallPolicy(forks) for forks in (False, True)}
        loaded = _shared_libraries()
        self._openmp = [ctypes.CDLL(str(path)) for path in loaded if _OPENMP.match(path.name)]
        libraries = library_folders([*(path.parent for path in loaded), *map(Path, _SYSTEM_FILES)])
        self._readable = [str(path) for path in libraries]
        self._listable = [str(path) for path in libraries if path.is_dir()]
        self._shared: Any = None
        if self._has_landlock and (secrets := secrets_in(libraries, hidden)):
            reading = landlockpy.AccessFS.READ_FILE
            # Any ruleset denies REFER unless it is named.
            moving = reading | landlockpy.AccessFS.REFER
            self._shared = landlockpy.Ruleset(
                handled_fs=moving, handled_net=landlockpy.AccessNet(0)
            )
            _, most_open = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most_open, most_open))
            for path in (path for each in libraries for path in _without(each, secrets)):
                with contextlib.suppress(OSError):
                    _allow(self._shared, path, reading)
            for name in filter(os.path.exists, ("/proc", os.devnull, _SHARED_MEMORY)):
                _allow(self._shared, name, reading)
            _allow(self._shared, root, moving)

    def begin(self) -> None:
        """Comes before the fork closes its descriptors, since the shared ruleset is one."""
        if self._shared is not None:
            self._shared.restrict()
            self._shared.close()

    def enter(self, request: Confine) -> None:
        for library in self._openmp:
            # Its first use in a process makes this file. In the sandbox it would abort instead.
            library.omp_get_max_threads()
            with contextlib.suppress(OSError):
                os.unlink(f"{_SHARED_MEMORY}/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")
        if self._has_landlock:
            self._restrict_files(request)
        elif os.geteuid() == 0:
            try:
                _become_nobody(request.scratch)
            except OSError as error:
                raise OSError(f"{NO_LANDLOCK}, and root cannot change user ({error})") from None
        self._syscalls[request.forks].apply()

    def _restrict_files(self, request: Confine) -> None:
        from landlockpy import AccessFS, Ruleset, Scope

        read_write = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
        manage = AccessFS.MAKE_DIR | AccessFS.MAKE_REG | AccessFS.REMOVE_DIR | AccessFS.REMOVE_FILE
        with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as rules:
            for path in (*self._readable, _OWN_MAP):
                with contextlib.suppress(OSError):
                    _allow(rules, path, AccessFS.READ_FILE)
            for folder in self._listable:
                _allow(rules, folder, AccessFS.READ_DIR)
            _allow(rules, os.devnull, read_write)
            if request.copies:
                _allow(rules, request.copies, AccessFS.READ_FILE)
            own = [request.scratch]
            if request.forks:
                _allow(rules, "/proc", AccessFS.READ_FILE)
                own = [os.path.dirname(request.scratch)]
                own += [_SHARED_MEMORY] if self._openmp and os.path.isdir(_SHARED_MEMORY) else []
            for folder in own:
                _allow(rules, folder, read_write | manage | AccessFS.READ_DIR | AccessFS.REFER)
            rules.restrict()


def _allow(rules: Any, path: Path | str, access: int) -> None:
    """In /proc and on WSL's Windows drives, a rule holds only while its path is open."""
    kept_open = os.open(path, os.O_PATH)
    rules.allow_path(path, access)
    if kept_open > resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2:
        os.close(kept_open)  # The process needs the other half.


def _shared_libraries() -> set[Path]:
    mapped = psutil.Process().memory_maps()  # type: ignore[attr-defined]
    return {path for path in (Path(each.path) for each in mapped) if ".so" in path.suffixes}


def _without(root: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a secret is allowed piece by piece."""
    inside = [path for path in hidden if path.is_relative_to(root)]
    if not inside:
        yield root
    elif root not in inside:
        for child in root.iterdir():
            # A rule on a link would allow whatever it points to.
            if not child.is_symlink():
                yield from _without(child, inside)


def _become_nobody(scratch: str) -> None:
    """A user id of its own, so that two students at once share nothing."""
    user = 20_000 + os.getpid() % 40_000
    with contextlib.suppress(KeyError):
        while pwd.getpwuid(user):
            user += 1
    for path in [Path(scratch), *Path(scratch).rglob("*")]:
        os.chown(path, user, user, follow_symlinks=False)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    resource.setrlimit(resource.RLIMIT_NPROC, (64, 64))


_ALLOWED_CALLS = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 sendfile
    getcwd chdir fchdir getdents getdents64 readlink readlinkat umask fsync fdatasync ftruncate
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap mremap munmap mprotect madvise msync mbind get_mempolicy membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending
    sigaltstack pause alarm setitimer getitimer restart_syscall
    select pselect6 poll ppoll epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    recvfrom recvmsg getsockname getsockopt shutdown
    futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu arch_prctl
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp
    uname sysinfo getrlimit getrusage getrandom wait4 exit exit_group
"""
_CALLS_OF_AN_OPENING = """
    clone setpgid kill tgkill prctl prlimit64 setrlimit
    landlock_create_ruleset landlock_add_rule landlock_restrict_self
"""
# Landlock does not cover these. They report success, so that `shutil.copy` works, and do nothing.
_IGNORED_CALLS = "chmod fchmod fchmodat"
_CLONE_THREAD = 0x10000
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER, _INSTRUCTION_BYTES = 22, 38, 2, 8
_OWN_PID = 0x7EDCBA98
"""Stands for the process's id. No process has it, and no other part of the filter spells it."""
_WORD = struct.Struct("I")


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class SyscallPolicy:
    """The system calls that student code may make. All the rest fail with EPERM."""

    def __init__(self, forks: bool) -> None:
        try:
            import pyseccomp
        except (RuntimeError, OSError):  # no libseccomp: the probe reports what that leaves open
            self._filter: Any = None
            return
        self._seccomp = pyseccomp
        self._filter = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
        for name in (_ALLOWED_CALLS + _CALLS_OF_AN_OPENING * forks).split():
            self._add(name)
        for name in _IGNORED_CALLS.split():
            self._add(name, action=pyseccomp.ERRNO(0))
        self._add("listxattr", action=pyseccomp.ERRNO(errno.ENOTSUP))
        # With no times it is `Path.touch`, which must see it fail to go on and make the file.
        keeps_times = pyseccomp.Arg(2, pyseccomp.NE, 0)
        self._filter.add_rule(pyseccomp.ERRNO(0), "utimensat", keeps_times)
        # Threads, but no processes. clone3 hides its flags, and glibc then falls back on clone.
        self._add("clone", (0, _CLONE_THREAD, _CLONE_THREAD))
        self._add("clone3", action=pyseccomp.ERRNO(errno.ENOSYS))
        # Before Linux 6.2, Landlock lets a read-only open truncate a file.
        for name, flags in (("open", 1), ("openat", 2)):
            self._add(name, (flags, os.O_TRUNC, 0))
            self._add(name, (flags, os.O_ACCMODE, os.O_WRONLY))
            self._add(name, (flags, os.O_ACCMODE, os.O_RDWR))
        # A connected pair, which asyncio needs, reaches nobody else.
        self._add("socketpair", (1, 0xF, socket.SOCK_STREAM))
        self._add("sendto", (4, None, 0))
        self._add("prlimit64", (2, None, 0))
        for command in ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL"):
            self._add("fcntl", (1, None, getattr(fcntl, command)))
        # SQLite needs locks to succeed. A real one could hold up another process, so none is taken.
        self._add("fcntl", (1, None, fcntl.F_GETLK))
        for lock in (fcntl.F_SETLK, fcntl.F_SETLKW):
            self._add("fcntl", (1, None, lock), pyseccomp.ERRNO(0))
        for request in ("FIONBIO", "FIOCLEX", "FIONCLEX", "FIONREAD"):
            self._add("ioctl", (1, None, getattr(termios, request)))
        for name in ("kill", "tgkill"):
            self._add(name, (0, None, _OWN_PID))
        with tempfile.TemporaryFile() as file:
            self._filter.export_bpf(file)
            file.seek(0)
            self._code = file.read()
        self._prctl = ctypes.CDLL(None).prctl
        number = ctypes.c_ulong
        self._prctl.argtypes = [ctypes.c_int, number, ctypes.c_void_p, number, number]

    def apply(self) -> None:
        """The filter is compiled once, and each process writes its own id into a copy."""
        if self._filter is not None:
            code = self._code.replace(_WORD.pack(_OWN_PID), _WORD.pack(os.getpid()))
            program = _Program(len(code) // _INSTRUCTION_BYTES, code)
            # The probe reports a kernel that refuses these.
            self._prctl(_SET_NO_NEW_PRIVS, 1, None, 0, 0)
            self._prctl(_SET_SECCOMP, _MODE_FILTER, ctypes.byref(program), 0, 0)

    def _add(
        self, name: str, condition: tuple[int, int | None, int] | None = None, action: Any = None
    ) -> None:
        """`condition` is an argument's position, a mask for it, and the value that it must have."""
        seccomp, arguments = self._seccomp, []
        if condition:
            position, mask, value = condition
            test = (seccomp.EQ, value) if mask is None else (seccomp.MASKED_EQ, mask, value)
            arguments.append(seccomp.Arg(position, *test))
        # An old libseccomp does not know the newest calls, and glibc then uses the older ones.
        with contextlib.suppress(OSError):
            self._filter.add_rule(seccomp.ALLOW if action is None else action, name, *arguments)
