"""Starts a process for each request of the judge's. The warm server and an opening both do so."""

import contextlib
import os
import select
import signal
import socket
from collections.abc import Collection

CHANNEL = 3
"""The descriptor on which a student's process talks to the judge."""
_MOST_DESCRIPTORS = 4096


def fork_on_request(requests: socket.socket, lifeline: int | None = None) -> int | None:
    """Fork for each descriptor that arrives. Each fork returns here, with its descriptor.

    The first process returns None once `requests` or `lifeline` is closed, and ends its forks.
    """
    children: set[int] = set()
    watched: list[socket.socket | int] = [requests] if lifeline is None else [requests, lifeline]
    try:
        while lifeline not in select.select(watched, [], [])[0]:
            if not (descriptors := socket.recv_fds(requests, 1, 1)[1]):
                break
            with contextlib.suppress(OSError):
                os.write(descriptors[0], b"+")  # The judge may now close its copy.
            with contextlib.suppress(ChildProcessError):
                while finished := os.waitpid(-1, os.WNOHANG)[0]:
                    children.discard(finished)
            if (child := os.fork()) == 0:
                children.clear()
                requests.detach()
                # Not a session of its own: Linux would give each an equal share of the processor.
                with contextlib.suppress(OSError):
                    os.setpgid(0, 0)
                return descriptors[0]
            children.add(child)
            os.close(descriptors[0])
    finally:
        requests.close()  # The judge then knows why the forks have ended.
        for child in children:
            for kill in (os.kill, os.killpg):
                with contextlib.suppress(OSError):
                    kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return None


def keep_only(channel: int, others: Collection[int] = ()) -> None:
    """Make this descriptor the `CHANNEL`, and close the rest. Landlock would leave them usable."""
    os.dup2(channel, CHANNEL)
    first = CHANNEL + 1
    for kept in [*sorted(others), _MOST_DESCRIPTORS]:
        os.closerange(first, kept)
        first = kept + 1
