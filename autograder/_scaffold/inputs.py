"""Finds inputs for a function: like those that its notebook used, or else guessed from names."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .._authoring.runner import run_limited
from .._checks.local import LocalAnswer
from .._checks.values import Tolerance, compare, conform, copied, identical, literal, plain

Case = tuple[Any, ...]
_PUBLIC_ROWS, _HIDDEN_ROWS = 5, 20
_MOST_GUESSES = 300


def doubled(value: Any) -> Any:
    """A function to pass for any argument that is a function."""
    return 2 * np.asarray(value)


def find_cases(
    function: Callable[..., Any], calls: Sequence[Case]
) -> tuple[list[Case], list[Case]]:
    """Public and hidden cases on which the function gives a steady, finite result."""
    rng = np.random.default_rng(0)
    seen = [plain(call, lambda item: doubled if callable(item) else item) for call in calls]
    guesses = itertools.islice(_guesses(function, rng), _MOST_GUESSES)
    for bases in itertools.chain([seen], ([guess] for guess in guesses)):
        usable = [base for base in bases if _works(function, base)]
        public = _variants(function, usable, _PUBLIC_ROWS, [], rng)[:2]
        if hidden := _variants(function, usable, _HIDDEN_ROWS, public, rng):
            return public, hidden
    return [], []


def _variants(
    function: Callable[..., Any], bases: list[Case], rows: int, taken: list[Case], rng: Any
) -> list[Case]:
    found: list[Case] = []
    for attempt, base in zip(range(12), itertools.cycle(bases)):
        # Whole numbers are often sizes, so they change only once nothing else has helped.
        candidates = (
            _varied(each, rng, attempt > 5) for each in (_cut(base, rows + attempt), base)
        )
        case = next((each for each in candidates if _works(function, each)), None)
        if case is not None and not any(identical(case, other) for other in (*taken, *found)):
            found.append(case)
        if len(found) == (4 if taken else 2):
            break
    return found


def _cut(case: Case, rows: int) -> Case:
    count = max((len(v) for v in case if isinstance(v, np.ndarray) and v.ndim), default=0)
    chosen = np.linspace(0, count - 1, min(rows, count)).astype(int)
    return tuple(
        v[chosen] if isinstance(v, np.ndarray) and v.shape[:1] == (count,) else v for v in case
    )


def _varied(value: Any, rng: Any, change_counts: bool) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(_varied(item, rng, change_counts) for item in value)
    if isinstance(value, np.ndarray) and value.ndim:
        if value.dtype.kind != "f":
            return rng.permutation(value)
        # Labels and columns of ones keep their meaning.
        is_fixed = np.isin(value, (-1, 0, 1)).all(axis=0) & np.any(value, axis=0)
        scaled = np.where(value, value, 0.1) * rng.uniform(0.7, 1, value.shape)
        rounded = np.vectorize(lambda number: float(f"{number:.3g}"), otypes=[float])(scaled)
        return np.where(is_fixed, value, rounded)
    if type(value) is float:
        return float(f"{value * rng.uniform(0.7, 1):.3g}")
    return value + int(rng.integers(1, 4)) if type(value) is int and change_counts else value


def _guesses(function: Callable[..., Any], rng: Any) -> Iterator[Case]:
    n, d = 24, 3
    kinds = {
        "matrix": rng.uniform(-2, 2, (n, d)),
        "labels": rng.permutation(np.arange(n) % 2),
        "rows": rng.uniform(0.1, 0.9, n),
        "weights": rng.uniform(-1, 1, d),
        "small": 0.1,
        "count": 3,
        "centres": rng.uniform(-2, 2, (2, d)),
        "square": np.eye(d) + 0.2,
        "function": doubled,
    }

    def likeliest_first(name: str) -> list[Any]:
        hints = {
            "matrix": name[0].isupper() or name in ("data", "points", "features"),
            "labels": name.startswith(("y", "label")),
            "weights": name.startswith(("beta", "theta", "w", "coef")),
            "count": name in ("k", "n", "degree") or name.startswith(("n_", "num", "max_", "iter")),
            "small": name.startswith(("lam", "alpha", "step", "lr", "eta", "reg", "eps", "tol")),
            "centres": name.startswith(("cent", "means")),
            "function": name.startswith(("f", "grad")),
            "rows": True,
        }
        return [kinds[kind] for kind in dict.fromkeys([*filter(hints.get, hints), *kinds])]

    required = [
        likeliest_first(parameter.name)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    ]
    ranks = itertools.islice(itertools.product(range(len(kinds)), repeat=len(required)), 100_000)
    for choice in sorted(ranks, key=sum):
        yield tuple(options[rank] for options, rank in zip(required, choice, strict=True))


def _works(function: Callable[..., Any], case: Case) -> bool:
    def twice() -> list[Any]:
        return [LocalAnswer(function).call(function, copied(case), {}) for _ in range(2)]

    try:
        first, second = run_limited(twice, seconds=1, megabytes=1024)
        literal((first, [value for value in case if value is not doubled]))
        compare(conform(first, second), second, Tolerance())
    except Exception:
        return False
    return first is not None
