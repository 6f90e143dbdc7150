"""Grades on a Dask cluster. Scheduling and retries are Dask's, and no files are shared."""

import copy
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from .. import __version__
from .._errors import Ungradable, UserError
from .._judge.result import fault_result, make_result
from .._model.result_json import from_json
from .._model.results import holds, note
from .._sources import Source
from .._submissions.submission import files_under
from .._submissions.unpack import unpack
from . import cluster_worker
from .cluster_client import Cluster, Died, Pending
from .cluster_judge import Contents
from .graders import Files, Finished, Grader

# Written out, since a worker with another version may lack any function of ours.
_VERSION = "__import__('autograder').__version__"


@contextmanager
def cluster_grader(source: Source, address: str, sandbox: bool) -> Iterator[Grader]:
    bundle = {name: path.read_bytes() for name, path in source.bundle.items()}
    key = f"autograder-{uuid.uuid4().hex}"
    kind, name = source.origin["kind"], source.assignment.name
    job = cluster_worker.Job(key, __version__, kind, name, bundle, sandbox)
    with closing(Cluster(address)) as cluster:
        _check_versions(cluster)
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


def _check_versions(cluster: Cluster) -> None:
    cluster.result(cluster.start(cluster.client.wait_for_workers, 1))
    versions = cluster.result(cluster.start(cluster.client.run, eval, _VERSION, on_error="return"))
    for worker, version in versions.items():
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
