"""Lets one process run an answer and its test again and again, as the search edits the answer."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from ..._checks.kernel.chance import reseed
from ..patching import Patcher


class Trials:
    """The state that one process keeps between the tries of a search."""

    def __init__(self, namespace: dict[str, Any], is_own: Callable[[str], bool]) -> None:
        """`is_own` tells the files of the student's code."""
        self._namespace = namespace
        self.patcher = Patcher(namespace, is_own)
        self._resets: list[Callable[[], Any]] = []

    @contextlib.contextmanager
    def undone(self, copies: list[str]) -> Iterator[None]:
        """Undo a try's changes, so that each starts with the same names and random state."""
        self._resets = self._resets or _random_state()
        reseed()
        for reset in self._resets:
            reset()
        before, memo = dict(self._namespace), dict[int, Any]()
        for name in before.keys() & copies:
            if not isinstance(before[name], ModuleType):
                with contextlib.suppress(Exception):  # An open file cannot be copied, for one.
                    self._namespace[name] = deepcopy(before[name], memo)
        try:
            yield
        finally:
            self._namespace.clear()
            self._namespace.update(before)

    def run_steps(self) -> BaseException | None:
        """An error ends them, as it would end a cell, and is returned."""
        try:
            exec(self.patcher.steps or "", self._namespace)
        except (Exception, SystemExit) as error:
            return error
        return None


def _random_state() -> list[Callable[[], Any]]:
    """Functions that each put a global generator back as it is now."""
    resets: list[Callable[[], Any]] = [
        partial(np.random.set_state, np.random.get_state()),
        partial(random.setstate, random.getstate()),
    ]
    if torch := sys.modules.get("torch"):
        resets.append(partial(torch.set_rng_state, torch.get_rng_state()))
    return resets
