"""What the runners share: an engine behind its sandbox, and the shape of a batch grader."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .._judge.protections import NoSandbox
from .._judge.warm import WarmServer
from .._model.results import Earlier, Result
from .._sources import Source
from .._submissions.files import SubmittedFile

if TYPE_CHECKING:
    from .._judge.engine import Engine

Files = Sequence[SubmittedFile]
Finished = tuple[int, Result, dict[str, bytes]]
"""A submission's position in the batch, its result and its figures."""


@dataclass(frozen=True)
class Grader:
    """Grades a batch of submissions, on this machine or on a cluster."""

    protections: str
    grade: Callable[[Sequence[Files]], Iterator[Finished]]
    engine: "Engine | None" = None
    """The one that the workers fork from, if they do."""
    regrade: Callable[[Sequence[Files], Mapping[int, Earlier]], Iterator[Finished]] | None = None
    """As `grade`, given the stored results of some, by their position in the batch."""

    def grade_solution(self, files: Files) -> Result:
        """Workers then start with all that the judge has worked out on the way."""
        if self.engine:
            return self.engine.grade(files).result
        ((_, result, _),) = self.grade([files])
        return result


@contextmanager
def open_engine(
    source: Source,
    sandbox: bool,
    way_out: str,
    hidden: Sequence[Path] = (),
    secrets: Sequence[Path] = (),
    most_memory_mb: float = float("inf"),
    server: WarmServer | None = None,
) -> Iterator["Engine"]:
    """Start an engine, and its server unless that is given.

    `hidden` is kept from students even inside a library folder, and the sandbox is tried on
    `secrets`. `way_out` tells a person how to go on without one.
    """
    with nullcontext(server) if server else source.start_server(sandbox, hidden) as server:
        yield start_engine(source, server, sandbox, way_out, secrets, most_memory_mb)


def start_engine(
    source: Source,
    server: WarmServer,
    sandbox: bool,
    way_out: str,
    secrets: Sequence[Path],
    most_memory_mb: float = float("inf"),
) -> "Engine":
    # Importing otter takes as long as the server's warming up, so they happen at once.
    from .._judge.engine import Engine

    try:
        engine = Engine(source, server, secrets, most_memory_mb)
        if sandbox and engine.protections.gap:
            raise NoSandbox(engine.protections.gap)
    except NoSandbox as cause:
        raise NoSandbox(f"{cause} To grade with no protection, {way_out}.") from None
    return engine
