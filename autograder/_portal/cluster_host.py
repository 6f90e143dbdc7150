"""A Dask worker's side of `serve --scheduler`: it keeps a `LocalJudge`, and works it on request.

As for `grade`, a judge lasts only while the scheduler holds its key, and the scheduler drops that
when the server's connection ends.
"""

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from .._errors import UserError
from .._runners.cluster_judge import Contents, write_contents
from .._runners.cluster_worker import wait_while_needed
from .judge import DamagedZip, Greeting, LocalJudge, LocalWorker, Setup, WorkerReply

_threads = ThreadPoolExecutor(1000, "autograder")
"""Each attempt under way has one that waits for it. They are made as they are needed."""


class HostRequest(NamedTuple):
    """What the server asks of a judge on a Dask worker."""

    key: str
    """The judge's."""
    action: str
    """A method of `_Host`, or "start"."""
    arguments: tuple[Any, ...]


class HostReply(NamedTuple):
    """A Dask worker's answer to a `HostRequest`."""

    value: Any
    """An exception is for the server to raise. Here Dask would log it, with a student's files."""
    free_mb: float = 0


class _Host:
    """One judge. Its attempts are known by numbers that the server gives them."""

    def __init__(self, setup: Setup) -> None:
        self.judge, self._setup = LocalJudge(setup.bundle), setup
        self._workers: dict[int, LocalWorker] = {}

    def greet(self, bundle: Contents) -> Greeting:
        folder = write_contents(bundle, self.judge.scratch / "course")
        # This machine may share the server's disk.
        secrets = [path for path in self._setup.secrets if os.path.exists(path)]
        self.judge.set_up(self._setup._replace(folder=folder, secrets=secrets))
        return self.judge.greeting

    def take_worker(self, number: int) -> None:
        if (worker := self.judge.take_worker()) is None:
            raise EOFError
        self._workers[number] = worker

    def begin(self, number: int, content: bytes, only_preview: bool) -> None:
        (path := self.judge.scratch / f"{number}.zip").write_bytes(content)
        self._workers[number].begin(path, only_preview)

    def receive(self, number: int) -> WorkerReply:
        return self._workers[number].receive()

    def stop(self, number: int) -> None:
        self._workers[number].stop()

    def give_back(self, number: int, is_spent: bool, most_idle: int) -> None:
        worker = self._workers.pop(number)
        worker.is_spent |= is_spent
        worker.give_back(most_idle)
        (self.judge.scratch / f"{number}.zip").unlink(missing_ok=True)


# A host's watching thread keeps it here until its judge has ended.
_hosts: WeakValueDictionary[str, _Host] = WeakValueDictionary()


async def answer(request: HostRequest, dask_worker: Any) -> HostReply:
    """Dask runs this beside its tasks, so a preview waits for none of them."""
    return await asyncio.wrap_future(_threads.submit(_answer, request, dask_worker))


def _answer(request: HostRequest, dask_worker: Any) -> HostReply:
    key, action, arguments = request
    try:
        if action == "start":
            setup, bundle = arguments
            if earlier := _hosts.get(key):  # The server had given this worker up.
                earlier.judge.close()
            host = _hosts[key] = _Host(setup)
            threading.Thread(target=_watch, args=(key, host, dask_worker), daemon=True).start()
            return HostReply(host.greet(bundle), host.judge.free_mb)
        host = _hosts[key]
        return HostReply(getattr(host, action)(*arguments), host.judge.free_mb)
    except KeyError:  # The judge has ended, or the attempt has.
        return HostReply(EOFError())
    except (DamagedZip, UserError, EOFError, OSError) as error:
        return HostReply(error)


def _watch(key: str, host: _Host, dask_worker: Any) -> None:
    wait_while_needed(dask_worker, key, lambda: host.judge.is_alive)
    host.judge.close()
