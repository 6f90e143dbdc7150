"""Programs that some tests need and that pip cannot install."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest


def program(*names):
    """The path of the first that is installed. Without any, the test skips, or fails in CI."""
    # An ordinary user's PATH on Debian lacks the folder that servers are in.
    folders = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    for name in names:
        if path := shutil.which(name, path=folders):
            return path
    give_up = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
    give_up(f"{names[0]} is not installed.")


@contextmanager
def running(command, **options):
    """A process that has ended when the block does."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
