"""What a student's code holds in place of a function or an object that stays with the judge."""

from collections.abc import Callable
from typing import Any

from .._protocol.messages import Call


class JudgesObject:
    """Stands for a function or an object of the judge's, and passes each use on to it.

    The judge decides what is allowed, in `_checks/lending.py`.
    """

    def __init__(self, call_judge: Callable[[Call], Any]) -> None:
        self._call_judge = call_judge
        self.__name__ = "function"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._call_judge(Call(self, arguments, keywords))

    def _ask(self, operation: str, *arguments: Any) -> Any:
        return self._call_judge(Call(operation, (self, *arguments), {}))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"`{name}` is out of reach, since it starts with `_`.")
        return self._ask("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or not self._ask("setattr", name, value):
            vars(self)[name] = value

    def __getitem__(self, key: Any) -> Any:
        return self._ask("getitem", key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._ask("setitem", key, value)

    def __contains__(self, item: Any) -> bool:
        return self._ask("contains", item)

    def __len__(self) -> int:
        return self._ask("len")

    def __bool__(self) -> bool:
        return self._ask("bool")

    def __iter__(self) -> Any:
        return self._ask("iter")

    def __next__(self) -> Any:
        return self._ask("next")

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self._ask("copy")
