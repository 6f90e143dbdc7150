"""Every message between the judge and a student's process.

The usual exchange has three round trips: `RunCells`, a `Batch` with every public case, and a
`Batch` with every hidden one. The judge believes nothing in a reply but its types.
"""

import signal
from typing import Any, Literal, NamedTuple

from .._checks.source.outline import HandoutFacts, Role

STOP_SIGNAL = signal.SIGUSR2
"""Asks the process to give up the statement that is running. It replies `GaveUp`, or ends."""

# From the judge


class Confine(NamedTuple):
    """Comes first, and has no reply."""

    scratch: str
    folder: str
    memory_bytes: int
    file_bytes: int
    processor_seconds: int


class Probe(NamedTuple):
    """Try what the sandbox should prevent. The reply is `Probed`."""

    secrets: list[str]
    outside: str
    port: int
    judge: int
    memory_bytes: int


class RunCells(NamedTuple):
    """The replies are `Reached` and `GaveUp`, and then `CellsRan`. It holds no check."""

    cells: dict[str, str]
    modules: dict[str, str]
    handout: HandoutFacts
    experiments: dict[str, list[str]]
    """Unchanged experiments, with the names that each binds. One runs only if it is needed."""
    fatal: dict[str, list[int]]
    """By cell, the first lines of the statements that an earlier process died in."""
    definitions_only: list[str]


class RunNotebook(NamedTuple):
    """Run an otter assignment's cells as a kernel does.

    The replies are `Reached`, `CellFailed` and `Checking` along the way, and then `NotebookRan`.
    """

    cells: dict[str, str]
    checks_after: dict[str, list[str]]
    """By cell, the tests that its metadata asks for."""
    seed: int | None
    seed_variable: str
    fatal: dict[str, list[int]]


class RunDoctests(NamedTuple):
    """The source of each case's examples, and no expected text. Each case has a `CaseRan`."""

    cases: list[list[str]]


class RunTestFile(NamedTuple):
    """Call the first `cases` functions of an exception-format file. Each has a `CaseRan`."""

    source: str
    cases: int


class Batch(NamedTuple):
    """This many requests follow. All are read before any runs, since one may call the judge."""

    size: int


class CallEach(NamedTuple):
    """Call an answer on each tuple of arguments. Each call has its own reply."""

    question: str
    calls: list[tuple[Any, ...]]
    as_matrices: bool = False


class WatchSteps(NamedTuple):
    """Call an answer as `differences.py` describes, and reply with what was seen."""

    question: str
    arguments: tuple[Any, ...]
    parameters: list[Any]


class Pickled(NamedTuple):
    """The bytes of another request of the judge's. Nothing travels this way to the judge."""

    data: Any


class UseStandIns(NamedTuple):
    """Put these functions or values in place of the student's, and take out earlier ones."""

    question: str
    stand_ins: dict[str, Any]


class GetAnswer(NamedTuple):
    question: str


class Operate(NamedTuple):
    """Use one of the answer's objects, as `_checks/objects.py` describes."""

    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    parcels: list[tuple[Any, Any]]
    """The judge's objects among those, of which the answer gets copies."""


class Tracked(NamedTuple):
    """The judge's function returned tensors that a backward pass may go through."""

    value: Any
    graph: Any


class CallbackRaised(NamedTuple):
    """The judge's function raised an exception."""

    reason: str


# From either side


class Returned(NamedTuple):
    value: Any
    changed_arguments: bool = False
    converted: bool = False


# From the student's process


class Call(NamedTuple):
    """Call a function that the judge holds."""

    target: Any
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Started(NamedTuple):
    pid: int


class NotConfined(NamedTuple):
    """The system refused the sandbox, so the process ends without running anything."""

    reason: str


class Probed(NamedTuple):
    held: dict[str, bool]
    readable_secrets: list[str]
    reads_libraries: bool


class Reached(NamedTuple):
    """A statement is about to run, so a hang can be placed. Line 0 is the cell's parsing."""

    cell: str
    line: int


class GaveUp(NamedTuple):
    """The process goes on as if this statement were listed as fatal."""

    cell: str
    line: int


Lack = Literal["", "module", "name", "version", "syntax", "refused", "file", "limit", "disk"]
"""What this machine may lack, and the student's had."""


class Failed(NamedTuple):
    """An exception, at the innermost line of the student's own code."""

    kind: str
    message: str
    where: str
    line: int
    lack: Lack = ""
    lacking: str = ""
    """The name of the module, or the name in a library."""


class TooLarge(NamedTuple):
    """The value is past the limit of a message."""


class CellsRan(NamedTuple):
    """What ran and what failed. A statement is known by its cell and its position there."""

    ran: list[tuple[str, int, dict[str, Role]]]
    """In order, each with the names that it bound."""
    failed: list[tuple[str, int, Failed | None]]
    """None stands for a statement that was skipped as fatal."""
    declined: list[str]
    """The cells that hold a shell command or an install."""
    changed: list[str]
    """The variables that changed after their last check cell."""


class CellFailed(NamedTuple):
    """The statement that was last reached raised this, and the rest of its cell did not run."""

    failed: Failed


class Checking(NamedTuple):
    """The notebook calls `grader.check`. The judge sends that test, or `CallbackRaised`."""

    test: str


class Printed(NamedTuple):
    """What one doctest example, or one test function, did."""

    text: str
    error: str
    """The exception as a traceback ends with it."""
    failed: Failed | None
    test_line: int = 0


class CaseRan(NamedTuple):
    examples: list[Printed]


class NotebookRan(NamedTuple):
    declined: list[str]


FOR_THE_SANDBOX = (
    *(Confine, Probe, RunCells, Batch, CallEach, WatchSteps, UseStandIns, GetAnswer, Operate),
    *(Pickled, CallbackRaised, Returned, Tracked, RunNotebook, RunDoctests, RunTestFile),
)
FOR_THE_JUDGE = (
    *(Call, Returned, Started, Probed, Reached, Failed, TooLarge, CellsRan),
    *(CellFailed, Checking, CaseRan, NotebookRan, NotConfined, GaveUp),
)
