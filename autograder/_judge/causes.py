"""The causes for which an answer goes to a person, each with what staff can do about it."""

from .._checks.findings import Finding
from .._protocol.messages import Lack

_MODULE = Finding(
    "missing_module", "The module `{name}` is not installed here, and was not handed in."
)
_NAME = Finding("missing_name", "The libraries here have no `{name}`, as another version may.")
_UNNAMED = Finding("missing_import", "A module, or a name in a library, is missing here.")
_VERSION = Finding(
    "library_version",
    "Another version of NumPy or pandas may allow this, as with `float` of a one-element array.",
)
_SYNTAX = Finding("newer_syntax", "The syntax may need a newer Python than the one here.")
_REFUSED = Finding("refused", "The sandbox refused something that the code asked for.")
_FILE = Finding("missing_file", "The code needs a file that was not handed in.")
LIMIT = Finding("limit", "The code ran into a limit on time, memory or disk.")
SKIPPED = Finding("skipped", "The answer depends on a cell that grading skips.")
PASSED_THERE = Finding(
    "passed_there", "The saved outputs show the public checks passing, and here they fail."
)
NOT_RUN = Finding("not_run", "Code for an answer is there, but it was not run.")
UNREAD_FILE = Finding("unread_file", "An answer is missing, and a file could not be read.")
CHANGED_LATER = Finding(
    "changed_later", "A variable lost points, and has another value elsewhere in the notebook."
)
OTHER_FILE = Finding("other_file", "Another of the student's files has a different answer.")
CLOSE_CHOICE = Finding("close_choice", "The choice between a student's files was close.")
FORBIDDEN_SOURCE = Finding(
    "forbidden_source", "A variable is computed from data that {module} made, which is forbidden."
)
FORBIDDEN_IN_HELPER = Finding(
    "forbidden_in_helper", "An answer may not use {module}, but calls another answer that does."
)
AFTER_WRONG_OBJECT = Finding(
    "after_wrong_object",
    "A variable is made from `{name}`, which lost points. Nothing can stand in for an object, so "
    "one mistake may be charged twice.",
)
FITS_OWN_FORWARD = Finding(
    "fits_own_forward",
    "A backward pass fails, but it is the gradient of the student's own forward pass.",
)
OWN_CACHE = Finding(
    "own_cache",
    "An answer takes what `{name}` gives, which lost points. It cannot use the course's in its "
    "place, so one mistake may be charged twice.",
)
CHANGED_BY_HANDOUT = Finding(
    "changed_by_handout",
    "The handout's own code changes a variable after its check cell, and the earlier value was "
    "graded.",
)
CHANGED_FILE = Finding(
    "changed_file", "An answer uses code that the student put in {path}, which grading replaces."
)
NO_ANSWER_FILE = Finding("no_answer_file", "The file {path} was not handed in.")
TIED = Finding(
    "tied", "A ranking is wrong only in its last place, where the answer may have broken a tie."
)
CHAINED_ASSIGNMENT = Finding(
    "chained_assignment", "The code may change a column in a way that pandas 3 ignores."
)
OTHER_FORM = Finding(
    "other_form", "A variable has the right contents, but lost points for its order or its index."
)
NUMPYS_SPELLING = Finding(
    "numpys_spelling",
    "The value is right, but NumPy prints it in another way than the test expects, as with "
    "`np.True_` for `True`.",
)
TESTED_AT_THE_END = Finding(
    "tested_at_the_end",
    "The check cell did not run, so the answer was tested at the end, after it was set "
    "again{place}.",
)
COMMAND = Finding("command", "The answer may need a shell command or `%timeit`, which are not run.")

_WITHOUT_A_NAME = {
    "module": _UNNAMED,
    "name": _UNNAMED,
    "version": _VERSION,
    "syntax": _SYNTAX,
    "refused": _REFUSED,
    "file": _FILE,
    "limit": LIMIT,
    "disk": LIMIT,
}
INSTALLABLE = {each.name for each in (_MODULE, _NAME, _UNNAMED)}
"""Installing a package may end these, so they are tried again on every run."""

_DECIDE = "give each named question its points, with a reason, in `autograder mark`."
_FIRST_STEPS = {
    _MODULE.name: "If students may use it, install it and grade again.",
    _UNNAMED.name: "If students may use it, install it and grade again.",
    _NAME.name: "Grade again with a version that has it.",
    _VERSION.name: "Grade again with the students' versions.",
    CHAINED_ASSIGNMENT.name: "Grade again with the students' version of pandas.",
    TIED.name: "If the handout leaves ties open, use data with no tie there and grade again.",
    _SYNTAX.name: "Grade again with the students' version of Python.",
    LIMIT.name: "If it is only slow or large, grade again with a higher limit: `Limits` in a "
    "course's assignment.py, or --limit with an otter zip.",
    NO_ANSWER_FILE.name: "Ask the student for the zip that the hand-in cell makes.",
    CHANGED_BY_HANDOUT.name: "If the later value is meant, give `variable` the earlier one.",
    OTHER_FILE.name: "To grade the other file, name it after the student and give it to `grade`.",
}
# These hold no points back.
_FOR_NOTICES = {
    CLOSE_CHOICE.name: "No autograded answer lost points by it, and these grades are not held "
    "back.",
    CHANGED_LATER.name: "The score stands. If the other value should count, override it in "
    "`autograder mark`.",
    OTHER_FORM.name: "The score stands. If the handout does not ask for that order or index, set "
    "this mistake's cost to 0 on the Code page of `autograder mark`.",
    NUMPYS_SPELLING.name: "The score stands, as under otter. To give the points, set this "
    "mistake's cost to 0 on the Code page of `autograder mark`, or grade with the NumPy that made "
    "the tests.",
    TESTED_AT_THE_END.name: "The score stands, as under otter. If the earlier value is right, "
    "override the score in `autograder mark`.",
}


def missing_module(name: str) -> Finding:
    return _MODULE.having(name=name)


def missing_name(name: str) -> Finding:
    return _NAME.having(name=name)


def lacking(lack: Lack, name: str) -> Finding | None:
    if name and lack in ("module", "name"):
        return missing_module(name) if lack == "module" else missing_name(name)
    return _WITHOUT_A_NAME.get(lack)


def advice(cause: Finding) -> str:
    if cause.name in _FOR_NOTICES:
        return _FOR_NOTICES[cause.name]
    first = _FIRST_STEPS.get(cause.name)
    return f"{first} Otherwise, {_DECIDE}" if first else f"Read the code, and {_DECIDE}"
