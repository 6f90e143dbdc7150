"""Runs the command as if every file lay in WSL's /mnt/c: `on_a_windows_drive.py ARGUMENT...`.

There, a Landlock rule holds only while some process has its path open. Here, a rule is left out
unless the process that restricts itself, or the server that forked it, still has.
"""

import contextlib
import os
from collections import defaultdict
from pathlib import Path

from landlockpy import Ruleset


def open_paths():
    for pid in (os.getpid(), os.getppid()):
        # Once under Landlock, a process cannot see its parent's.
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                yield os.readlink(descriptor)


def in_the_server():
    allow_path, restrict, asked = Ruleset.allow_path, Ruleset.restrict, defaultdict(list)

    def restrict_to_what_is_open(rules):
        still_open = set(open_paths())
        for path, access in asked[rules]:
            if os.path.realpath(path) in still_open:
                with contextlib.suppress(OSError):
                    allow_path(rules, path, access)
        restrict(rules)

    Ruleset.allow_path = lambda rules, *rule: asked[rules].append(rule)
    Ruleset.restrict = restrict_to_what_is_open


if __name__ == "__main__":
    from autograder._cli import main
    from autograder._judge import warm

    set_up = f"import runpy; runpy.run_path({__file__!r})['in_the_server'](); "
    warm._BOOT = warm._BOOT.replace("main(*arguments)", set_up + "main(*arguments)")
    main()
