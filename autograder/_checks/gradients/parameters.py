"""The numbers that a gradient is taken in: one array, a dict or a list of them, or several."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..findings import Finding, Mismatch
from ..values import Array, as_numbers, conform, copied, is_tensor

Wrt = int | str | Sequence[int | str]
"""Arguments, each by its position or its name."""
_Path = tuple[Any, ...]

_NO_GRADIENT = Finding("no_gradient", "It gives no gradient for a parameter.")


class Parameters:
    """Each is an array with a name. Together they make one point."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any], wrt: Wrt) -> None:
        self._arguments = list(copied(tuple(arguments)))
        self._names = argument_names(function, len(arguments))
        self._takes_several = not isinstance(wrt, int | str)
        self._positions = [
            self._position(each) for each in ([wrt] if isinstance(wrt, int | str) else wrt)
        ]
        self._paths: dict[str, _Path] = {}
        self.arrays: dict[str, Array] = {}
        for position in self._positions:
            for path, array in _arrays(self._arguments[position], (position,)):
                self._paths[self._label(path)], self.arrays[self._label(path)] = path, array
        if not self.arrays:
            raise ValueError("the gradient is to be taken in an argument that holds no numbers")
        self.is_one_array = list(self._paths.values()) == [(wrt,)] and wrt == 0

    def arguments_at(self, arrays: dict[str, Array]) -> list[Any]:
        """A copy of the arguments, with these parameters changed."""
        arguments = copied(self._arguments)
        for label, array in (self.arrays | arrays).items():
            arguments = _replaced(arguments, self._paths[label], array.copy())
        for position in self._positions:
            # A list of arrays of one shape is a matrix too, and a loss may take it as one.
            if isinstance(value := arguments[position], list | tuple) and _is_matrix(value):
                arguments[position] = np.array(value)
        return arguments

    def gradients_in(self, result: Any) -> dict[str, Array]:
        """Each parameter's part of a result. Raises a Mismatch that names one with none."""
        found = {}
        for label, (position, *keys) in self._paths.items():
            if self._takes_several:
                is_named = isinstance(result, dict)
                keys.insert(
                    0, self._names[position] if is_named else self._positions.index(position)
                )
            try:
                found[label] = np.asarray(conform(_part(result, keys), self.arrays[label]))
            except Mismatch as wrong:
                raise wrong.at("parameter", [] if self.is_one_array else [label]) from None
        return found

    def picked_from(self, gradients: Any) -> Any:
        """Those that are asked for, where a backward pass gives one for each argument."""
        if not isinstance(gradients, tuple) or len(gradients) == len(self._positions):
            return gradients
        picked = tuple(gradients[at] for at in self._positions if at < len(gradients))
        return picked[0] if picked and not self._takes_several else picked

    def _position(self, argument: int | str) -> int:
        if argument not in [*self._names, *range(len(self._names))]:
            raise ValueError(f"`wrt` holds {argument!r}, but the arguments are {self._names}")
        return argument if isinstance(argument, int) else self._names.index(argument)

    def _label(self, path: _Path) -> str:
        position, *keys = path
        is_named = keys and isinstance(keys[0], str) and not self._takes_several
        name = keys.pop(0) if is_named else self._names[position]
        return name + "".join(f"[{key!r}]" for key in keys)


def argument_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Some of NumPy's functions have no signature.
        parameters = {}.values()  # type: ignore[assignment]
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return [names[at] if at < len(names) else f"argument {at + 1}" for at in range(count)]


def _arrays(value: Any, path: _Path) -> Iterator[tuple[_Path, Array]]:
    """Inside a dict or a list, a count or a word is a setting, and no parameter."""
    is_list = isinstance(value, list | tuple)
    has_arrays = is_list and any(np.ndim(p) for p in value if not isinstance(p, list | tuple))
    if isinstance(value, dict) or has_arrays or (is_list and as_numbers(value) is None):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _arrays(item, (*path, key))
    elif (numbers := as_numbers(value)) is not None:
        if len(path) == 1 or not isinstance(value, int):
            yield path, numbers.copy()


def _is_matrix(items: Any) -> bool:
    are_arrays = all(isinstance(item, np.ndarray) for item in items)
    return are_arrays and len({item.shape for item in items}) == 1


def _replaced(value: Any, path: _Path, array: Array) -> Any:
    if not path:
        return conform(array, value) if is_tensor(value) else array
    parts = value if isinstance(value, dict) else list(value)
    parts[path[0]] = _replaced(parts[path[0]], path[1:], array)
    return tuple(parts) if isinstance(value, tuple) else parts


def _part(result: Any, keys: Sequence[Any]) -> Any:
    for key in keys:
        if isinstance(result, dict) and key not in result:
            key = f"d{key}"  # The gradient of W1 is often called dW1.
        try:
            result = result[key]
        except (LookupError, TypeError):
            raise Mismatch(_NO_GRADIENT) from None
    return result
