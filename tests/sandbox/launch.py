"""Runs a command as on another machine: `launch.py USER KERNEL COMMAND...`."""

import errno
import os
import sys

import pyseccomp

LANDLOCK_AND_NAMESPACES = [("landlock_create_ruleset",), ("unshare",), ("setns",)]
SECCOMP = [("seccomp",), ("prctl", pyseccomp.Arg(0, pyseccomp.EQ, 22))]
# Each has its error, and the calls that fail with it.
KERNELS = {
    "old": (errno.ENOSYS, LANDLOCK_AND_NAMESPACES),
    "container": (errno.EPERM, LANDLOCK_AND_NAMESPACES),
    "bare": (errno.ENOSYS, [*LANDLOCK_AND_NAMESPACES, ("setresuid",)]),
    "no seccomp": (errno.EINVAL, SECCOMP),
    "old, no seccomp": (errno.ENOSYS, LANDLOCK_AND_NAMESPACES + SECCOMP),
}

user, kernel, *command = sys.argv[1:]
if kernel != "new":
    error, calls = KERNELS[kernel]
    missing = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in calls:
        missing.add_rule(pyseccomp.ERRNO(error), *call)
    missing.load()
if int(user) != os.geteuid():
    os.setgroups([])
    os.setgid(int(user))
    os.setuid(int(user))
os.execv(command[0], command)
