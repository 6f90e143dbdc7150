"""Grades on a Dask cluster. Scheduling and retries are Dask's, and no files are shared."""

import asyncio
import concurrent.futures
import copy
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from .. import __version__
from .._errors import Ungradable, UserError
from .._judge.kinds import AnyHomework
from .._judge.result import fault_result, make_result
from .._submissions.unpack import unpack
from . import cluster_worker
from .graders import Files, Finished, Grader, files_under

_PATIENCE_SECONDS = 10
# Written out, since a worker with another version may lack any function of ours.
_VERSION = "__import__('autograder').__version__"


@contextmanager
def cluster_grader(homework: AnyHomework, address: str, sandbox: bool) -> Iterator[Grader]:
    try:
        import distributed
    except ImportError:
        raise UserError(
            '--scheduler needs Dask. In the checkout, run `pip install ".[cluster]"`.'
        ) from None
    try:
        client = distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from None
    course = {name: path.read_bytes() for name, path in homework.files.items()}
    job = cluster_worker.Job(uuid.uuid4().hex, __version__, homework.name, course, sandbox)
    with client:
        _check_versions(client, address)
        try:
            greetings = _on_every_worker(client, cluster_worker.greet, job)
            summary = "\n".join(sorted({text for text, _ in greetings}))
            yield Grader(summary, partial(_grade_all, client, homework, job, greetings[0][1]))
        except (OSError, concurrent.futures.CancelledError) as error:
            raise UserError(
                f"Lost the cluster at {address} ({error}). Run again to carry on."
            ) from None
        finally:
            with suppress(Exception):
                client.run(cluster_worker.finish, job.key, on_error="ignore")


def _check_versions(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except (TimeoutError, asyncio.TimeoutError):
        raise UserError(f"The scheduler has no workers. Run `dask worker {address}`.") from None
    for worker, version in client.run(eval, _VERSION, on_error="return").items():
        if version != __version__:
            has = f"version {version}" if isinstance(version, str) else "no autograder"
            raise UserError(
                f"The worker at {worker} has {has}. Install version {__version__} there."
            )


def _on_every_worker(client: Any, function: Any, job: cluster_worker.Job) -> list[Any]:
    futures = {
        worker: client.submit(function, job, workers=[worker], pure=False)
        for worker in client.nthreads()
    }
    for worker, future in futures.items():
        if isinstance(error := future.exception(), UserError):
            raise UserError(f"The worker at {worker}: {error}")
    return [future.result() for future in futures.values()]


def _grade_all(
    client: Any,
    homework: AnyHomework,
    job: cluster_worker.Job,
    protections: dict[str, bool],
    batch: Sequence[Files],
) -> Iterator[Finished]:
    import distributed

    # A task and not scattered data, so that Dask can make it again after a worker dies.
    shared = client.submit(copy.copy, job, pure=False)
    waiting, running = enumerate(batch), distributed.as_completed(loop=client.loop)
    places: dict[str, tuple[int, list[str]]] = {}
    window = 4 * sum(client.nthreads().values())
    while True:
        # Only a few submissions are in memory at a time.
        while len(places) < window and (following := next(waiting, None)):
            try:
                contents, notes = _unpacked(following[1], homework)
            except Ungradable as cause:
                yield following[0], make_result(homework, protections, str(cause)), {}
                continue
            future = client.submit(cluster_worker.grade, shared, contents, pure=False)
            places[future.key] = following[0], notes
            running.add(future)
        if not places:
            return
        index, notes = places.pop((future := next(running)).key)
        try:
            result, figures = future.result()
        except (distributed.KilledWorker, cluster_worker.JudgeDied):
            result, figures = fault_result(homework, protections), {}
        result["notes"][:0] = notes
        yield index, result, figures


def _unpacked(files: Files, homework: AnyHomework) -> tuple[list[tuple[str, bytes]], list[str]]:
    """Here, so that nothing past the limits is ever sent."""
    with tempfile.TemporaryDirectory() as folder:
        notes = unpack(files, Path(folder), homework.settings.limits)
        return [(file.name, file.path.read_bytes()) for file in files_under(Path(folder))], notes
