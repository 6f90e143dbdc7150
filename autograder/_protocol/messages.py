"""Every message between the judge and a student's process.

The usual exchange has three round trips: `RunCells`, a `Batch` with every public case, and a
`Batch` with every hidden one. The judge believes nothing in a reply but its types.
"""

import signal
from typing import Any, NamedTuple

from .._checks.kernel.plan import CellsRan, Failed, GaveUp, Reached, RunCells

STOP_SIGNAL = signal.SIGUSR2
"""Asks the process to give up the statement that is running. It replies `GaveUp`, or ends."""

STEPS = "<steps>"

# From the judge


class Confine(NamedTuple):
    """Comes first, and has no reply."""

    scratch: str
    folder: str
    memory_bytes: int
    file_bytes: int
    processor_seconds: int
    copies: str
    """The folder of the files that all processes share. It may read them, but not list them."""
    linked: list[str]
    """The names of the files in its own folder that are links to those."""
    forks: bool
    """Whether it will be an opening, and so must be able to fork and to confine its forks."""


class Open(NamedTuple):
    """Run the handout's opening cells, and then fork on request. Each has an `OpeningCellRan`."""

    plan: RunCells
    keeps_settings: bool
    tool: str
    """As in `RunNotebook`, with the options. It is empty for a course's own assignment."""
    options: dict[str, Any]


class Probe(NamedTuple):
    """Try what the sandbox should prevent. The reply is `Probed`."""

    secrets: list[str]
    outside: str
    port: int
    judge: int
    memory_bytes: int


class RunNotebook(NamedTuple):
    """Run an adopted assignment's cells. The replies are those of `RunCells`, and `Checking`."""

    tool: str
    """Whose tests will follow: a key of `TOOLS` in `_sandbox/student.py`."""
    plan: RunCells
    checks_after: dict[str, list[str]]
    """By cell, the tests to ask for once it has run."""
    options: dict[str, Any]
    """Whatever else that tool's runner must know."""
    restarts: list[str]
    """The cells that begin a further notebook, which knows none of the names before them."""
    chance: int = 0
    """Seeds the generators that the code leaves unseeded."""


class Watch(NamedTuple):
    """What to record while a test runs."""

    variables: list[str]
    """The names whose values to send, as they stand before it."""
    sites: list[str] | None
    """The test's calls whose results to send. None is every call of the submission's own code,
    with its arguments."""
    lists_functions: bool = False
    """Whether to say which of the submission's functions ran."""


class RunTest(NamedTuple):
    """Run one question's tests, of another tool. Each case has a `CaseRan`."""

    cases: list[list[str]]
    """What the runner needs of each case, such as its examples' source, but no expected text."""
    source: str = ""
    """Code that all the cases share."""
    relies_on: list[str] = []  # noqa: RUF012
    """The paths that it calls, such as `np.isclose`, and that the notebook must leave alone."""
    watch: Watch | None = None


class Try(NamedTuple):
    """Run the patched steps and then one test case or call, and undo both. A `CaseRan` replies."""

    copies: list[str]
    """The names whose values they may change in place."""
    test: RunTest | None
    call: tuple[str, str, tuple[Any, ...], dict[str, Any]] | None
    """A function's file, which is empty in a notebook, then its name and its arguments."""


class Batch(NamedTuple):
    """This many requests follow. All are read before any runs, since one may call the judge."""

    size: int


class CallEach(NamedTuple):
    """Call an answer on each tuple of arguments. Each call has its own reply."""

    question: str
    at_end: bool
    """Whether the names are as they stand at the end, and not at the answer's checkpoint."""
    calls: list[tuple[Any, ...]]
    as_matrices: bool = False


class WatchSteps(NamedTuple):
    """Call an answer as `differences.py` describes, and say whether it takes differences."""

    question: str
    at_end: bool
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
    """Asks for a question's answer itself, so that a check can use it as an object."""

    question: str
    at_end: bool


class Operate(NamedTuple):
    """Use one of the answer's objects, as `_checks/objects.py` describes."""

    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    parcels: list[tuple[Any, Any]]
    """The judge's objects among those, of which the answer gets copies."""


class Patch(NamedTuple):
    """Give an answer's functions other code. It has no reply, and follows every verdict."""

    functions: list[tuple[str, int, str]]
    """Each one's cell or file, its first line there, and its text. A variable's has no cell,
    and statements that run at the top level have `STEPS`."""
    most_steps: int
    """How many passes its `while` loops may make."""
    most_notes: int
    """How many values of each expression to record. With 1, the work is counted too."""
    seconds: float


class GetRecorded(NamedTuple):
    """Asks what the patched code has done. The reply is `Recorded`."""


class Tracked(NamedTuple):
    """The judge's function returned tensors that a backward pass may go through."""

    value: Any
    graph: Any


class CallbackRaised(NamedTuple):
    """The judge's function raised an exception."""

    reason: str
    kind: str = "ValueError"
    """The built-in exception that the student's code gets."""


# From either side


class Returned(NamedTuple):
    """The value that a call returned."""

    value: Any
    changed_arguments: bool = False
    converted: bool = False


# From the student's process


class Call(NamedTuple):
    """Call a function that the judge holds."""

    target: Any
    """Or the name of an operation on the first argument, as `_checks/lending.py` describes."""
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Started(NamedTuple):
    """A new process's first message, sent before any student's code has run."""

    pid: int


class OpeningCellRan(NamedTuple):
    """What a cell looked for, whether it found it or not. Paths start at the opening's folder."""

    paths: list[str]
    listed: list[str]
    """The folders whose entries it listed."""
    modules: list[str]
    made: list[str]
    """The files and folders that it or an earlier cell wrote."""


class TouchedShared(NamedTuple):
    """The code needs its own copy of something that is shared, so the process ends."""


class NotConfined(NamedTuple):
    """The system refused the sandbox, so the process ends without running anything."""

    reason: str


class Probed(NamedTuple):
    """Which of the sandbox's protections held, in answer to a `Probe`."""

    held: dict[str, bool]
    readable_secrets: list[str]
    reads_libraries: bool


class TooLarge(NamedTuple):
    """The value is past the limit of a message."""


class Recorded(NamedTuple):
    """The trace of one run of edited code, for the search for a repair."""

    is_valid: bool
    """False where the code could not be compiled, so that older code ran."""
    is_late: bool
    """Whether it was stopped for its time."""
    rows: Any
    """An array with a row for each value: its function, node, fingerprint, form and sort."""
    steps: int
    """The passes that its `while` loops made."""
    passes: int
    """How often its busiest expression was worked out, if values were recorded."""
    work: int
    """If it was counted: the lines of Python that ran, and some for each large value."""
    function: int
    line: int
    """Where an exception arose. The function is -1 if none did."""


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


class Seen(NamedTuple):
    """A variable that a test reads, or a call that it made."""

    key: str
    """The variable's name, or the call's site and its number there."""
    value: Any
    """The bytes of a `Returned` message, so that one which cannot be read costs no points."""
    failed: Failed | None = None
    mark: int = 0
    """The fingerprint of the arguments."""
    arguments: Any = None
    """If they were asked for, the same bytes for the positional ones and the keywords."""
    function: tuple[str, int] = ("", 0)
    """With those, the cell or file and the first line of what was called."""


class CaseRan(NamedTuple):
    """What one of another tool's test cases printed, raised and saw."""

    examples: list[Printed]
    replaced: str
    """Something that the test relies on, and that the notebook has replaced."""
    seen: list[Seen]
    functions: list[tuple[str, int]]
    """The cell or file and the first line of each one that ran, if that was asked for."""


FOR_THE_SANDBOX = (
    *(Confine, Probe, RunCells, Batch, CallEach, WatchSteps, UseStandIns, GetAnswer, Operate),
    *(Pickled, CallbackRaised, Returned, Tracked, RunNotebook, RunTest, Try, Patch, GetRecorded),
    Open,
)
FOR_THE_JUDGE = (
    *(Call, Returned, Started, Probed, Reached, Failed, TooLarge, CellsRan),
    *(Checking, CaseRan, NotConfined, GaveUp, Recorded, OpeningCellRan, TouchedShared),
)
