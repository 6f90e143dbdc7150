"""Keeps an opening's clocks still while it waits, so that its forks all see the same time pass."""

import contextlib
import time
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType

_NAMES = [
    f"{clock}{unit}"
    for clock in ("time", "monotonic", "perf_counter", "process_time")
    for unit in ("", "_ns")
]


class Clocks:
    """Make it before any cell runs, since a cell may keep a clock under a name of its own."""

    def __init__(self) -> None:
        # The others stand for chance, and `chance.paused` stops them.
        real = {name: getattr(time, name) for name in _NAMES}
        self._real = {name: it for name, it in real.items() if isinstance(it, BuiltinFunctionType)}
        self._skipped: dict[str, float] = dict.fromkeys(self._real, 0)
        vars(time).update({name: self._reader(name) for name in self._real})

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        before = {name: read() for name, read in self._real.items()}
        yield
        self._skipped = {name: read() - before[name] for name, read in self._real.items()}

    def _reader(self, name: str) -> Callable[[], float]:
        return lambda: self._real[name]() - self._skipped[name]
