"""Makes all that code takes for chance the same on every run, so one submission has one score."""

import contextlib
import os
import random
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

from ..local import seed_chance

_entropy = random.Random(0)
_seed, _real_time, _real_time_ns = random.Random.seed, time.time, time.time_ns


class _Clock:
    """A seed taken from the clock is chance too. So the first readings after a reset are fixed.

    Code that waits for the clock reads it often or for long, and then sees real time pass.
    """

    _FIXED_READINGS, _FIXED_SECONDS = 50, 0.5

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._readings, self._first = count(), 0.0

    def skip(self, seconds: float) -> None:
        self._first += seconds if self._first else 0

    def time(self) -> float:
        readings, self._first = next(self._readings), self._first or _real_time()
        passed = _real_time() - self._first
        is_fixed = readings < self._FIXED_READINGS and passed < self._FIXED_SECONDS
        return 1.8e9 + 1e-5 * min(readings, self._FIXED_READINGS) + (0 if is_fixed else passed)


_clock = _Clock()


def replace_sources_of_chance() -> None:
    """NumPy's unseeded generators, `secrets` and `uuid` all draw on `urandom`."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        _seed(self, _entropy.getrandbits(64) if a is None else a, version)

    os.urandom = random._urandom = _entropy.randbytes  # type: ignore[attr-defined, assignment]
    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = random._inst.seed  # type: ignore[attr-defined]
    time.time, time.time_ns = _clock.time, lambda: int(_clock.time() * 1e9)


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """No time passes and nothing is drawn in the block, although a fork reseeds `random`."""
    began, states = _real_time(), (random.getstate(), _entropy.getstate())
    yield
    _clock.skip(_real_time() - began)
    random.setstate(states[0])
    _entropy.setstate(states[1])


def use_the_real_clock() -> None:
    time.time, time.time_ns = _real_time, _real_time_ns


def reseed(seed: int = 0) -> None:
    _seed(_entropy, seed)
    _clock.reset()
    seed_chance(seed)
