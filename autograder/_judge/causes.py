"""The causes for which an answer goes to a person, each with what staff can do about it."""

from .._checks.findings import Finding
from .._checks.kernel.plan import Lack


def _hold(name: str, wording: str, first_step: str = "") -> Finding:
    """Declare a cause that keeps points back until staff decide.

    `first_step` may spare them that.
    """
    decide = "give each named question its points, with a reason, in the marking app."
    advice = f"{first_step} Otherwise, {decide}" if first_step else f"Read the code, and {decide}"
    return Finding(name, wording).but(effect="hold", advice=advice)


def _notice(name: str, wording: str, advice: str) -> Finding:
    """Declare a cause that staff are told of, while the score stands."""
    return Finding(name, wording).but(audience="staff", advice=advice)


MISSING_MODULE = _hold(
    "missing_module",
    "The module `{name}` is not installed here, and was not handed in.",
    first_step="If students may use it, install it and grade again.",
)
OFF_THE_PATH = _hold(
    "off_the_path",
    "The module `{name}` was handed in, but its folder is not on the import path here.",
)
MISSING_NAME = _hold(
    "missing_name",
    "The libraries here have no `{name}`, as another version may.",
    first_step="Grade again with a version that has it.",
)
_UNNAMED = _hold(
    "missing_import",
    "A module, or a name in a library, is missing here.",
    first_step="If students may use it, install it and grade again.",
)
_VERSION = _hold(
    "library_version",
    "Another version of NumPy or pandas may allow this, as with `float` of a one-element array.",
    first_step="Grade again with the students' versions.",
)
_SYNTAX = _hold(
    "newer_syntax",
    "The syntax may need a newer Python than the one here.",
    first_step="Grade again with the students' version of Python.",
)
_REFUSED = _hold("refused", "The sandbox refused something that the code asked for.")
FILE = _hold("missing_file", "The code needs a file that was not handed in.")
LIMIT = _hold(
    "limit",
    "The code ran into a limit on time, memory or disk.",
    first_step="If it is only slow or large, grade again with a higher limit: `Limits` in a "
    "course's assignment.py, or else `autograder grade --limit`.",
)
SKIPPED = _hold("skipped", "The answer depends on a cell that grading skips.")
PASSED_THERE = _hold(
    "passed_there", "The saved outputs show the public checks passing, and here they fail."
)
NOT_RUN = _hold("not_run", "Code for an answer is there, but it was not run.")
UNREAD_FILE = _hold("unread_file", "An answer is missing, and a file could not be read.")
OTHER_FILE = _hold(
    "other_file",
    "Another of the student's files has a different answer.",
    first_step="To grade the other file, name it after the student and give it to `grade`.",
)
FORBIDDEN_SOURCE = _hold(
    "forbidden_source", "A variable is computed from data that {module} made, which is forbidden."
)
FORBIDDEN_IN_HELPER = _hold(
    "forbidden_in_helper", "An answer may not use {module}, but calls another answer that does."
)
AFTER_WRONG_OBJECT = _hold(
    "after_wrong_object",
    "A variable is made from `{name}`, which lost points. Nothing can stand in for an object, so "
    "one mistake may be charged twice.",
)
FITS_OWN_FORWARD = _hold(
    "fits_own_forward",
    "A backward pass fails, but it is the gradient of the student's own forward pass.",
)
OWN_CACHE = _hold(
    "own_cache",
    "An answer takes what `{name}` gives, which lost points. It cannot use the course's in its "
    "place, so one mistake may be charged twice.",
)
CHANGED_BY_HANDOUT = _hold(
    "changed_by_handout",
    "The handout's own code changes a variable after its check cell, and the earlier value was "
    "graded.",
    first_step="If the later value is meant, give `variable` the earlier one.",
)
CHANGED_FILE = _hold(
    "changed_file", "An answer uses code that the student put in {path}, which grading replaces."
)
NO_ANSWER_FILE = _hold(
    "no_answer_file",
    "The file {path} was not handed in.",
    first_step="Ask the student for the zip that the hand-in cell makes.",
)
TIED = _hold(
    "tied",
    "A ranking is wrong only in its last place, where the answer may have broken a tie.",
    first_step="If the handout leaves ties open, use data with no tie there and grade again.",
)
OTHER_ARRANGEMENT = _hold(
    "other_arrangement",
    "An answer differs from the reference only by {ways}, which the question may leave open.",
    first_step="If the handout leaves that open, give the check `up_to` and grade again.",
)
CHAINED_ASSIGNMENT = _hold(
    "chained_assignment",
    "The code may change a column in a way that pandas 3 ignores.",
    first_step="Grade again with the students' version of pandas.",
)
AFTER_AN_ERROR = _hold(
    "after_an_error", "Code that the answer needs was not run, since it follows an unrelated error."
)
CHANGED_OBJECT = _hold(
    "changed_object", "An object that the answer uses is changed after the answer's check cell."
)
ADDED_LATER = _hold(
    "added_later",
    "The notebook lacks the question `{name}`, as an earlier release of the handout may.",
    first_step="Ask for the work again, or drop the question on the marking app's Code page.",
)
CORRECTED_LATER = _hold(
    "corrected_later",
    "The notebook's given text or code is not the handout's. It may be from an earlier release.",
)
TAMPERING = _hold(
    "tampering", "The notebook replaces something that a test relies on, so the pass may be false."
)
RESULTS_DIFFER = _hold(
    "results_differ",
    "The tests of `{question}` pass, but `{name}` comes out otherwise than in the solution.",
    first_step="If it is right in another way, keep the tests' points for the whole group.",
)
TYPED_IN = _hold(
    "typed_in",
    "The tests of `{question}` pass, but `{name}` seems to have their values typed into it.",
)
COMMAND = _hold("command", "The answer may need a shell command or `%timeit`, which are not run.")

CHANGED_LATER = _notice(
    "changed_later",
    "A variable lost points, and has another value elsewhere in the notebook.",
    advice="The score stands. If the other value should count, override it in the marking app.",
)
CLOSE_CHOICE = _notice(
    "close_choice",
    "The choice between a student's files was close.",
    advice="No autograded answer lost points by it, and these grades are not held back.",
)
OTHER_FORM = _notice(
    "other_form",
    "A variable has the right contents, but lost points for its order or its index.",
    advice="The score stands. If the handout does not ask for that order or index, set this "
    "mistake's cost to 0 on the marking app's Code page.",
)
TESTED_AT_THE_END = _notice(
    "tested_at_the_end",
    "The check cell did not run, so the answer was tested at the end, after it was set "
    "again{place}.",
    advice="The score stands, as under otter. If the earlier value is right, override the score in "
    "the marking app.",
)

_WITHOUT_A_NAME = {
    "module": _UNNAMED,
    "name": _UNNAMED,
    "version": _VERSION,
    "syntax": _SYNTAX,
    "refused": _REFUSED,
    "file": FILE,
    "limit": LIMIT,
    "disk": LIMIT,
}
INSTALLABLE = {each.name for each in (MISSING_MODULE, MISSING_NAME, _UNNAMED)}
"""Installing a package may end these, so they are tried again on every run."""


def lacking(lack: Lack, name: str) -> Finding | None:
    """The cause to report for something that this machine lacked, by name if it is known."""
    if name and lack in ("module", "name"):
        return (MISSING_MODULE if lack == "module" else MISSING_NAME).having(name=name)
    return _WITHOUT_A_NAME.get(lack)
