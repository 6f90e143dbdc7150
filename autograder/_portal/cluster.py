"""One assignment's judges on a Dask cluster, one on each of its workers, as the queue's `Judge`.

An attempt is no Dask task, since a task gives no preview before its end, and cannot be slowed or
stopped. The queue decides when an attempt runs, and this sends it to the least busy worker.
"""

import concurrent.futures
import itertools
import logging
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._errors import UserError
from .._runners.cluster import Cluster, Pending, check_versions
from .._runners.cluster_worker import PATIENCE_SECONDS
from .._submissions.files import files_under
from .cluster_host import HostReply, HostRequest, answer
from .judge import Greeting, Judge, Setup, Worker, WorkerReply

_LOOK_SECONDS = 1
_RETRY_SECONDS = 60
"""After this long, a worker that could not grade is asked again."""
_WAY_ON = "Attempts are kept, and wait."
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Host:
    """The judge on one of Dask's workers."""

    cluster: Cluster
    address: str
    threads: int
    key: str
    is_ready: bool = False
    is_lost: bool = False
    free_mb: float = 0
    attempts: set[int] = field(default_factory=set)
    beat: float = 0
    heard_at: float = field(default_factory=time.monotonic)

    def send(self, action: str, *arguments: Any) -> Pending:
        request, run = HostRequest(self.key, action, arguments), self.cluster.client.run
        try:
            return self.cluster.start(run, answer, request, workers=[self.address])
        except Exception as error:  # The client is closed.
            (failed := Pending()).set_exception(error)
            return failed

    def ask(self, action: str, *arguments: Any) -> Any:
        """Make a request of the Dask worker, and wait. Raises EOFError if it is lost meanwhile."""
        pending = self.send(action, *arguments)
        while not (self.is_lost or concurrent.futures.wait([pending], _LOOK_SECONDS).done):
            pass
        try:
            reply: HostReply = pending.result(0)[self.address]
        except Exception:  # A lost worker shows as errors of many kinds.
            pending.cancel()
            self.is_lost = True
            raise EOFError from None
        if isinstance(reply.value, Exception):
            raise reply.value
        self.free_mb = reply.free_mb
        return reply.value


class ClusterWorker(Worker):
    """A grading worker on one of the cluster's machines."""

    def __init__(self, host: _Host, number: int) -> None:
        self._host, self._number = host, number

    def begin(self, path: Path, only_preview: bool) -> None:
        self._host.ask("begin", self._number, path.read_bytes(), only_preview)

    def receive(self) -> WorkerReply:
        return self._host.ask("receive", self._number)  # type: ignore[no-any-return]

    def stop(self) -> None:
        self._host.send("stop", self._number)

    def give_back(self, most_idle: int) -> None:
        host = self._host
        host.attempts.discard(self._number)
        host.send("give_back", self._number, self.is_spent, min(most_idle, host.threads))


class ClusterJudge(Judge):
    """An assignment's judge on a Dask cluster, with one `LocalJudge` on each Dask worker."""

    def __init__(self, setup: Setup, scheduler: str) -> None:
        """Start on every worker.

        Raises `UserError` unless each can grade, with every protection.
        """
        self.bundle, self._setup, self._is_closed = setup.bundle, setup, False
        self._hosts: dict[str, _Host] = {}
        self._not_before: dict[str, float] = {}
        self._key, self._numbers = f"autograder-{uuid.uuid4().hex}", itertools.count()
        self._choosing = threading.Lock()
        self._cluster = cluster = Cluster(scheduler, _WAY_ON)
        try:
            check_versions(cluster)
            # The workers keep their judges for as long as this is held.
            self._held = cluster.hold(bool, key=self._key)
            hosts = self._look()
            threading.Thread(target=self._keep_looking, daemon=True).start()
            with concurrent.futures.ThreadPoolExecutor(len(hosts) or 1) as pool:
                greetings = list(filter(None, pool.map(self._start, hosts)))
            if not greetings:
                raise UserError("The cluster has no worker that answers.")
        except BaseException:
            self.close()
            raise
        self.greeting = greetings[0]

    @property
    def _ready(self) -> list[_Host]:
        return [it for it in list(self._hosts.values()) if it.is_ready and not it.is_lost]

    @property
    def is_alive(self) -> bool:
        return bool(self._ready)

    @property
    def places(self) -> int:
        return sum(host.threads for host in self._ready)

    @property
    def free_mb(self) -> float:
        return host.free_mb if (host := self._least_busy()) else 0

    def _least_busy(self) -> _Host | None:
        return min(self._ready, key=lambda it: (len(it.attempts) + 1) / it.threads, default=None)

    def take_worker(self) -> Worker | None:
        number = next(self._numbers)
        while True:
            with self._choosing:
                if (host := self._least_busy()) is None:
                    return None
                host.attempts.add(number)
            try:
                host.ask("take_worker", number)
                return ClusterWorker(host, number)
            except (EOFError, OSError):
                host.is_lost = True

    def close(self) -> None:
        self._is_closed = True
        for host in list(self._hosts.values()):
            host.is_lost = True
        self._cluster.close()

    def _start(self, host: _Host) -> Greeting | None:
        """Send the assignment to a worker, and start its judge. None if the worker has gone."""
        bundle = [(file.name, file.path.read_bytes()) for file in files_under(self._setup.folder)]
        try:
            greeting: Greeting = host.ask("start", self._setup, bundle)
        except EOFError:
            host.is_lost = True
            return None
        except (UserError, OSError) as error:
            raise UserError(f"The worker at {host.address}: {error}") from None
        host.is_ready = True
        return greeting

    def _look(self) -> list[_Host]:
        """Note which workers are gone or silent, and return those that need a judge."""
        workers, now, new = self._cluster.workers(), time.monotonic(), []
        for address, host in list(self._hosts.items()):
            if address in workers and workers[address]["last_seen"] != host.beat:
                host.beat, host.heard_at = workers[address]["last_seen"], now
            host.is_lost |= address not in workers or now - host.heard_at > PATIENCE_SECONDS
            # One that is frozen keeps its place, until it is heard again or Dask drops it.
            if host.is_lost and (address not in workers or host.heard_at == now):
                del self._hosts[address]
        for address, worker in workers.items():
            if address not in self._hosts and self._not_before.get(address, 0) <= now:
                host = _Host(self._cluster, address, worker["nthreads"], self._key)
                new.append(self._hosts.setdefault(address, host))
        return new

    def _keep_looking(self) -> None:
        with suppress(Exception):  # Its successor says why the scheduler is lost.
            while not self._is_closed:
                time.sleep(_LOOK_SECONDS)
                for host in self._look():
                    threading.Thread(target=self._let_join, args=[host], daemon=True).start()
        self.close()

    def _let_join(self, host: _Host) -> None:
        try:
            check_versions(self._cluster, [host.address])
            self._start(host)
        except (UserError, OSError) as error:
            if not (self._is_closed or host.address in self._not_before):
                _log.error("A new worker gets no attempts at %s. %s", self._setup.name, error)
            self._not_before[host.address] = time.monotonic() + _RETRY_SECONDS
            host.is_lost = True
