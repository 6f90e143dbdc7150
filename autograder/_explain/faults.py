"""The kinds of fault that an edit can mend, each with what a student is told of it.

A sentence says only what its edit has shown, and never quotes the reference.
"""

from typing import Any, NamedTuple

from .._checks.findings import Finding
from .code import Splice


class Fault(NamedTuple):
    """A kind of programming mistake, with the sentence that tells a student of it."""

    name: str
    said: str
    is_trifle: bool = False
    """Whether it is a matter of writing, and shows nothing of what the student understands."""

    @property
    def finding(self) -> Finding:
        return Finding(self.name, self.said + "{place}.")

    @property
    def note(self) -> str:
        """The sentence as it stands under the marked code."""
        return self.said.replace("the code", "this") + "."


class Edit(NamedTuple):
    """One change to one function."""

    fault: Fault
    site: Any
    """The node that the student is shown."""
    splices: tuple[Splice, ...]
    rarity: float
    """How seldom it is the repair, from 0. The likeliest edits are tried first."""


FAULTS: dict[str, Fault] = {}


def _fault(name: str, said: str, is_trifle: bool = False) -> Fault:
    FAULTS[name] = Fault(name, said, is_trifle)
    return FAULTS[name]


MISSPELT = _fault("misspelt", "A name is misspelt or not defined", is_trifle=True)
NOT_WHOLE = _fault("not_whole", "A fraction stands where a whole number is needed", is_trifle=True)
NOT_RETURNED = _fault("not_returned", "The result is computed but not returned", is_trifle=True)
NOT_KEPT = _fault("not_kept", "A value is computed but not kept", is_trifle=True)
WRONG_TYPE = _fault("type_of_value", "A value has the wrong type", is_trifle=True)
CALL = _fault("call_brackets", "The brackets of a call are wrong", is_trifle=True)
EPSILON = _fault("epsilon", "An epsilon is in the wrong place", is_trifle=True)
BRACKETS = _fault("brackets", "The brackets are in the wrong place")
OPERATOR = _fault("operator", "An operator is the wrong one")
COMPARISON = _fault("comparison", "A condition is wrong")
SIGN = _fault("wrong_sign", "A sign is wrong")
ORDER = _fault("swapped", "Two things are the wrong way round")
NAME = _fault("wrong_name", "The wrong variable is used")
CONSTANT = _fault("wrong_constant", "A constant is wrong")
OFF_BY_ONE = _fault("one_off", "A number is off by one")
FACTOR = _fault("factor", "A value is off by a factor")
AXIS = _fault("axis", "An array's axes are handled wrongly")
RANGE = _fault("wrong_range", "A slice takes the wrong entries")
FUNCTION = _fault("wrong_function", "The wrong function is called")
ARGUMENTS = _fault("wrong_arguments", "A call has the wrong arguments")
SHARED = _fault("shared_value", "A value is shared or changed in place, where a copy is needed")
UPDATE = _fault("update", "Replacing a value and building on it are mixed up")
EXTRA_OPERATION = _fault("extra_operation", "An operation does not belong")
MISSING_OPERATION = _fault("missing_operation", "An expression is incomplete")
EXPRESSION = _fault("wrong_expression", "An expression computes the wrong thing")
EXTRA_STATEMENT = _fault("extra_statement", "A statement does not belong")
MISPLACED = _fault("misplaced", "A statement runs at the wrong time, or is wrongly indented")
STATEMENT = _fault("wrong_statement", "A statement does the wrong thing")
MISSING_BEFORE = _fault("missing_step", "A step is missing before the code")
MISSING_AFTER = _fault("missing_last_step", "A step is missing after the code")
UNPLACED = _fault("unplaced", "A small change to the code would make it right")

SWAPS = (OPERATOR, COMPARISON, SIGN, FUNCTION, MISSPELT, NOT_WHOLE, AXIS, UPDATE)
"""These put one operation for its near relative, which is a slip in even the shortest answer."""
RAISING = (MISSPELT, NOT_WHOLE, WRONG_TYPE, CALL)
"""These raise an exception, which a second one on the same line may hide."""
OTHER_WORDS = (NAME, CONSTANT, ORDER)
"""These leave every operation as it is."""
REMOVALS = (EXTRA_OPERATION, EXTRA_STATEMENT, MISPLACED)
"""These may only hide a fault."""
REPLACEMENTS = (EXPRESSION, STATEMENT, EXTRA_OPERATION)
"""These discard some of the student's work."""
STATEMENTS = (STATEMENT, MISSING_BEFORE, MISSING_AFTER)
BORROWED = (EXPRESSION, MISSING_OPERATION, *STATEMENTS)
"""These may bring a piece of the reference with them."""
