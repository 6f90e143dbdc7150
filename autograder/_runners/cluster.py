"""Grades on a Dask cluster. Scheduling and retries are Dask's, and no files are shared."""

import asyncio
import concurrent.futures
import copy
import inspect
import logging
import tempfile
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from .. import __version__
from .._errors import Ungradable, UserError
from .._judge.result import fault_result, make_result
from .._model.result_json import from_json
from .._model.results import holds, note
from .._sources import Source
from .._submissions.files import files_under
from .._submissions.unpack import unpack
from . import cluster_worker
from .cluster_judge import Contents
from .cluster_worker import PATIENCE_SECONDS, JudgeDied
from .graders import Files, Finished, Grader

Pending = concurrent.futures.Future[Any]
_CARRY_ON = "Results so far are kept: run this command again to carry on."


class Died(UserError):
    """A task ended its judge or several workers, or was there when something else did."""


class Cluster:
    """A connection to a Dask cluster on which no wait outlasts the cluster. Dask's own waits do."""

    def __init__(self, address: str, way_on: str = _CARRY_ON) -> None:
        """`way_on` ends the message of each failure."""
        try:
            import distributed
        except ImportError:
            raise UserError(
                '--scheduler needs Dask. In the checkout, run `pip install ".[cluster]"`.'
            ) from None
        # These log a lost cluster with tracebacks, which would bury the message.
        for name in list(logging.root.manager.loggerDict):  # Some have a level of their own.
            if name.startswith(("distributed", "asyncio", "tornado")):
                logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address, self._way_on = address, way_on
        try:
            self.client: Any = distributed.Client(
                address, timeout=PATIENCE_SECONDS, set_as_default=False
            )
        except (OSError, ValueError):
            raise UserError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
            ) from None

    def close(self) -> None:
        with suppress(Exception):
            self.client.close(timeout=2)

    def start(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Pending:
        """Begin a call of the client on its own loop, where it gives something to await."""

        async def awaited() -> Any:
            return await call(*arguments, **options)

        return asyncio.run_coroutine_threadsafe(awaited(), self.client.loop.asyncio_loop)

    def submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Pending:
        """Run a task on the cluster. It counts as done only once its result is here.

        A worker may die holding a finished one.
        """
        return self.start(
            lambda: self.client.gather(
                self.client.submit(function, *arguments, pure=False, **options)
            )
        )

    def hold(self, function: Callable[..., Any], *arguments: Any, key: str) -> Any:
        """A Dask future, whose result stays on the cluster for other tasks to use."""

        async def submitted() -> Any:
            return self.client.submit(function, *arguments, key=key)

        return self.result(self.start(submitted))

    def first_done(self, among: Collection[Pending]) -> Pending:
        heard, since = None, time.monotonic()
        while not (done := concurrent.futures.wait(among, 1, "FIRST_COMPLETED").done):
            beats = {worker["last_seen"] for worker in self.workers().values()}
            if heard is not None and beats - heard:
                since = time.monotonic()
            elif time.monotonic() - since > PATIENCE_SECONDS:
                raise UserError(
                    f"The cluster has had no workers for {PATIENCE_SECONDS} s: none is running and "
                    f"answering. Start one with `dask worker {self._address}`. {self._way_on}"
                )
            heard = beats
        return done.pop()

    def result(self, pending: Pending) -> Any:
        import distributed

        self.first_done([pending])
        try:
            return pending.result()
        except UserError:
            raise
        except (distributed.KilledWorker, JudgeDied):
            raise Died(f"Workers keep dying. See their logs for why. {self._way_on}") from None
        except (asyncio.CancelledError, concurrent.futures.CancelledError):
            raise self._lost() from None
        except Exception as error:
            self.workers()  # A lost scheduler shows as errors of many kinds.
            raise UserError(
                f"The cluster failed ({error!r}). See its workers' logs. {self._way_on}"
            ) from None

    def workers(self) -> dict[str, dict[str, Any]]:
        """The workers that take tasks, by address."""
        # Newer versions of Dask list only a few unless asked, and older ones cannot be asked.
        can_ask = "n_workers" in inspect.signature(self.client.scheduler_info).parameters
        everyone = {"n_workers": -1} if can_ask else {}
        if self.client.status != "running":
            raise self._lost()
        asked = self.start(lambda: self.client.scheduler.identity(**everyone))
        try:
            workers = asked.result(PATIENCE_SECONDS)["workers"]
        except Exception:
            raise self._lost() from None
        return {address: each for address, each in workers.items() if each["status"] == "running"}

    def _lost(self) -> UserError:
        return UserError(
            f"Lost the scheduler at {self._address}. Check the network, or start it and its "
            f"workers again. {self._way_on}"
        )


# Written out, since a worker with another version may lack any function of ours.
_VERSION = "__import__('autograder').__version__"


@contextmanager
def cluster_grader(source: Source, address: str, sandbox: bool) -> Iterator[Grader]:
    bundle = {name: path.read_bytes() for name, path in source.bundle.items()}
    key = f"autograder-{uuid.uuid4().hex}"
    kind, name = source.origin["kind"], source.assignment.name
    job = cluster_worker.Job(key, __version__, kind, name, bundle, sandbox)
    with closing(Cluster(address)) as cluster:
        check_versions(cluster)
        # A task and not scattered data, so that Dask can make it again after a worker dies.
        # The workers keep their judges for as long as this is held.
        shared = cluster.hold(copy.copy, job, key=key)
        # A greeting moves elsewhere if its worker dies. With no worker just now, one waits.
        asked = [
            cluster.submit(cluster_worker.greet, shared, workers=[worker], allow_other_workers=True)
            for worker in cluster.workers()
        ] or [cluster.submit(cluster_worker.greet, shared)]
        greetings = [cluster.result(each) for each in asked]
        summary = "\n".join(sorted({text for text, _ in greetings}))
        yield Grader(summary, partial(_grade_all, cluster, source, shared, greetings[0][1]))


def check_versions(cluster: Cluster, workers: list[str] | None = None) -> None:
    """Of these workers, or else of all. It waits until there is one."""
    cluster.result(cluster.start(cluster.client.wait_for_workers, 1))
    asked = cluster.start(cluster.client.run, eval, _VERSION, workers=workers, on_error="return")
    for worker, version in cluster.result(asked).items():
        # An OSError means that the worker has just gone.
        if version != __version__ and not isinstance(version, OSError):
            has = f"version {version}" if isinstance(version, str) else "no autograder"
            raise UserError(
                f"The worker at {worker} has {has}. Install version {__version__} there."
            )


def _grade_all(
    cluster: Cluster,
    source: Source,
    shared: Any,
    protections: dict[str, bool],
    batch: Sequence[Files],
) -> Iterator[Finished]:
    waiting = enumerate(batch)
    places: dict[Pending, tuple[int, list[str]]] = {}
    window = 4 * max(1, sum(worker["nthreads"] for worker in cluster.workers().values()))
    while True:
        # Only a few submissions are in memory at a time.
        while len(places) < window and (following := next(waiting, None)):
            try:
                contents, notes = _unpacked(following[1], source)
            except Ungradable as cause:
                yield following[0], make_result(source.assignment, protections, str(cause)), {}
                continue
            places[cluster.submit(cluster_worker.grade, shared, contents)] = following[0], notes
        if not places:
            return
        index, notes = places.pop(done := cluster.first_done(places))
        try:
            record, figures = cluster.result(done)
            result = from_json(record)
        except Died:
            # It counts against the submission only if the cluster can still give a judge.
            cluster.result(cluster.submit(cluster_worker.greet, shared))
            result, figures = fault_result(source.assignment, protections), {}
        after_holds = len(holds(result))
        result["findings"][after_holds:after_holds] = map(note, notes)
        yield index, result, figures


def _unpacked(files: Files, source: Source) -> tuple[Contents, list[str]]:
    """Here, so that nothing past the limits is ever sent."""
    with tempfile.TemporaryDirectory() as folder:
        notes = unpack(files, Path(folder), source.limits)
        return [(file.name, file.path.read_bytes()) for file in files_under(Path(folder))], notes
