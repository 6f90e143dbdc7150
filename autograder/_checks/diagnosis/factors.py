"""The factors by which a result, a term or an argument is often off."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..findings import Finding

_ROWS = "the number of rows"


class Factor(NamedTuple):
    """A factor by which results are often off, such as n, with the words for it."""

    name: str
    of: Callable[[int, int], float]
    """Its value for data of n rows and d columns."""
    result: str
    """The wording for a result that is multiplied by it."""
    argument: str = ""
    """The wording for such an argument. Where it is empty, arguments are not tried with it."""


_SIGN = Factor("sign", lambda n, d: -1.0, "has the wrong sign", "had the opposite sign")
_PLAIN = [
    _SIGN,
    Factor("times_2", lambda n, d: 2.0, "is twice as large as it should be", "were doubled"),
    Factor("over_2", lambda n, d: 0.5, "is half of what it should be", "were halved"),
    Factor("percent", lambda n, d: 100.0, "is in percent: 100 times too large"),
    Factor("log_2", lambda n, d: 1 / math.log(2), "is scaled as if its logarithm were to base 2"),
    Factor(
        "log_10", lambda n, d: 1 / math.log(10), "is scaled as if its logarithm were to base 10"
    ),
]
BY_ROWS = [
    Factor(
        "times_n",
        lambda n, d: n,
        "is n times too large, as from a sum in place of a mean",
        f"were multiplied by {_ROWS}, as when a sum and a mean are mixed up",
    ),
    Factor(
        "over_n",
        lambda n, d: 1 / n,
        "is n times too small, as from a mean in place of a sum",
        f"were divided by {_ROWS}, as when a sum and a mean are mixed up",
    ),
    Factor("times_n_minus_1", lambda n, d: n - 1, "is n - 1 times too large"),
    Factor("over_n_minus_1", lambda n, d: 1 / (n - 1), "is n - 1 times too small"),
    Factor(
        "n_minus_1_for_n",
        lambda n, d: n / (n - 1),
        "is divided by n - 1 instead of n",
        "were multiplied by n / (n - 1), as when n and n - 1 are mixed up",
    ),
    Factor(
        "n_for_n_minus_1",
        lambda n, d: (n - 1) / n,
        "is divided by n instead of n - 1",
        "were multiplied by (n - 1) / n, as when n and n - 1 are mixed up",
    ),
    Factor("n_plus_1_for_n", lambda n, d: n / (n + 1), "is divided by n + 1 instead of n"),
    Factor(
        "root_of_n_minus_1_for_n",
        lambda n, d: math.sqrt(n / (n - 1)),
        "is too large by a factor of sqrt(n / (n - 1))",
    ),
    Factor(
        "root_of_n_for_n_minus_1",
        lambda n, d: math.sqrt((n - 1) / n),
        "is too small by a factor of sqrt(n / (n - 1))",
    ),
    Factor("times_root_n", lambda n, d: math.sqrt(n), "is sqrt(n) times too large"),
    Factor("over_root_n", lambda n, d: 1 / math.sqrt(n), "is sqrt(n) times too small"),
    Factor(
        "times_2n", lambda n, d: 2 * n, "is 2n times too large", f"were multiplied by twice {_ROWS}"
    ),
    Factor(
        "over_2n",
        lambda n, d: 1 / (2 * n),
        "is 2n times too small",
        f"were divided by twice {_ROWS}",
    ),
    Factor("times_n_squared", lambda n, d: n * n, "is multiplied by n instead of divided by it"),
    Factor(
        "times_half_n",
        lambda n, d: n / 2,
        "is n/2 times too large",
        f"were multiplied by half {_ROWS}",
    ),
    Factor(
        "over_half_n", lambda n, d: 2 / n, "is n/2 times too small", f"were divided by half {_ROWS}"
    ),
]
_BY_COLUMNS = [
    Factor("times_d", lambda n, d: d, "is too large by a factor of the number of columns"),
    Factor("over_d", lambda n, d: 1 / d, "is too small by a factor of the number of columns"),
    Factor(
        "d_for_n", lambda n, d: n / d, f"is divided by the number of columns instead of {_ROWS}"
    ),
]
FACTORS = [*_PLAIN, *BY_ROWS, *_BY_COLUMNS]
COMMON_FACTORS = frozenset(
    {"sign", "times_2", "over_2", "times_n", "over_n", "over_2n", "times_2n", "times_half_n"}
)
"""The factors by which one course's conventions differ from another's."""

_EXTRA = Finding("times_argument", "has one factor of `{argument}` too many")
_LACKING = Finding("over_argument", "lacks a factor of `{argument}`")
_OVER_TABLE = Finding(
    "over_n_and_columns",
    f"is divided by {_ROWS} and by the number of columns of `{{argument}}`, as when a mean is "
    "taken over a whole table",
)
_NEGATED = Finding("sign_and", "has the wrong sign, and {also}")


def named_factors(arguments: Mapping[str, Any], n: int, d: int) -> dict[Finding, float]:
    """The single factors, and each of them with the wrong sign too."""
    factors = single_factors(arguments, n, d)
    scales = [(how, value) for how, value in factors.items() if how.name != _SIGN.name]
    return factors | {_NEGATED.having(also=how): -value for how, value in scales}


def single_factors(arguments: Mapping[str, Any], n: int, d: int) -> dict[Finding, float]:
    """Each factor's value on one case, by what is said of a result that is multiplied by it."""
    factors = {Finding(each.name, each.result): each.of(n, d) for each in _PLAIN}
    if n:
        for each in BY_ROWS:
            factors[Finding(each.name, f"{each.result} (n is {_ROWS})")] = _value(each, n, d)
    factors |= {Finding(each.name, each.result): each.of(n, d) for each in _BY_COLUMNS if d}
    for name, value in arguments.items():
        if isinstance(value, float) and value:
            factors[_EXTRA.having(argument=name)] = value
            factors[_LACKING.having(argument=name)] = 1 / value
        elif n and getattr(value, "ndim", 0) == 2 and value.size:
            factors[_OVER_TABLE.having(argument=name)] = 1 / (n * value.shape[1])
    return factors


def _value(factor: Factor, n: int, d: int) -> float:
    try:
        return factor.of(n, d)
    except ZeroDivisionError:  # n - 1, for one row
        return math.nan
