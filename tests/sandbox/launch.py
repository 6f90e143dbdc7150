"""Runs a command as on another machine: `launch.py USER new|old|bare COMMAND...`.

An old kernel has neither Landlock nor namespaces. On a bare one, root cannot change user either.
"""

import errno
import os
import sys

import pyseccomp

user, kernel, *command = sys.argv[1:]
if kernel != "new":
    missing = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in ["landlock_create_ruleset", "unshare", "setns"] + ["setresuid"] * (
        kernel == "bare"
    ):
        missing.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
    missing.load()
if int(user) != os.geteuid():
    os.setgroups([])
    os.setgid(int(user))
    os.setuid(int(user))
os.execv(command[0], command)
