"""The system calls that student code may make. All the rest fail with EPERM."""

import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from typing import Any

_ALLOWED = """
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
# Landlock does not cover these. They report success, so that `shutil.copy` works, and do nothing.
_IGNORED = "chmod fchmod fchmodat"
_CLONE_THREAD = 0x10000
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER, _INSTRUCTION_BYTES = 22, 38, 2, 8
_OWN_PID = 0x7EDCBA98
"""Stands for the process's id. No process has it, and no other part of the filter spells it."""
_WORD = struct.Struct("I")


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class SyscallPolicy:
    def __init__(self) -> None:
        try:
            import pyseccomp
        except (RuntimeError, OSError):  # no libseccomp: the probe reports what that leaves open
            self._filter: Any = None
            return
        self._seccomp = pyseccomp
        self._filter = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
        for name in _ALLOWED.split():
            self._add(name)
        for name in _IGNORED.split():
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
