"""The checks that a variable comes with. The public ones tell nothing of the right value."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .findings import Finding, Mismatch
from .values import as_numbers, is_table, items_of, kind_of, show
from .values.frames import has_no_labels

TYPE_CHECK, OPTIONS_CHECK, ANSWERED_CHECK = "its type", "its options", "it is answered"


def _is_sequence(value: Any) -> bool:
    return items_of(value) is not None


def _is_series(value: Any) -> bool:
    return is_table(value) and value.shape[1:] in ((), (1,))


# Each takes all that the comparison would, or a right answer would lose points here.
_FORMS: dict[str, Callable[[Any], bool]] = {
    "a DataFrame": lambda value: is_table(value) and value.ndim == 2,
    "a DataFrame of one column": lambda value: is_table(value) or _is_sequence(value),
    "a DataFrame of numbers": lambda value: is_table(value) or as_numbers(value) is not None,
    "a Series with its labels": lambda value: _is_series(value) or isinstance(value, dict),
    "a Series": lambda value: _is_series(value) or isinstance(value, dict) or _is_sequence(value),
    "a dict": lambda value: isinstance(value, dict) or _is_series(value),
    "a set": lambda value: isinstance(value, set | frozenset) or _is_sequence(value),
    "a list of strings": lambda value: (
        _is_sequence(value) and all(type(item) is str for item in items_of(value) or ())
    ),
    "a list": lambda value: _is_sequence(value) or as_numbers(value) is not None,
    "a tuple": lambda value: _is_sequence(value) or as_numbers(value) is not None,
    "a sparse matrix": lambda value: hasattr(value, "tocoo") or as_numbers(value) is not None,
}


@dataclass(frozen=True)
class IsAnswered:
    """The public check of a question that has no other. An unanswered one never reaches it."""

    def __call__(self, answer: Any) -> None:
        pass


@dataclass(frozen=True)
class HasForm:
    """A variable's public check, which tests its type and size but not its value."""

    form: str
    size: int = 0
    """How many numbers it holds, where it is nothing but numbers."""

    @classmethod
    def of(cls, value: Any) -> "HasForm":
        if is_table(value):
            return cls(_form_of_table(value))
        if (numbers := as_numbers(value)) is not None and numbers.size:
            many = "a number" if numbers.size == 1 else f"{numbers.size} numbers"
            return cls("True or False" if isinstance(value, bool) else many, numbers.size)
        form = kind_of(value).describe(value)
        return cls("a list" if form not in _FORMS and _is_sequence(value) else form)

    def __call__(self, answer: Callable[[], Any]) -> None:
        value = answer()
        if self.size:
            numbers = as_numbers(kind_of(value).dense(value, self.size))
            fits = numbers is not None and numbers.size == self.size
        elif self.form in _FORMS:
            fits = _FORMS[self.form](value)
        else:
            fits = kind_of(value).describe(value) == self.form
        assert fits, f"It should be {self.form}."


def _form_of_table(table: Any) -> str:
    if table.ndim == 1:
        return "a Series" if has_no_labels(table) else "a Series with its labels"
    if table.shape[1] == 1:
        return "a DataFrame of one column"
    is_bare = has_no_labels(table) and has_no_labels(table.iloc[:0].T)
    return "a DataFrame of numbers" if is_bare else "a DataFrame"


@dataclass(frozen=True)
class Choice:
    """A multiple-choice question. Case, spaces and order do not count."""

    options: tuple[str, ...]
    takes_several: bool

    def __call__(self, answer: Callable[[], Any]) -> None:
        self.chosen(answer)

    def chosen(self, answer: Callable[[], Any]) -> int:
        """The chosen options as one number. Raises a Mismatch for anything but the options."""
        given, known = answer(), list(map(option_key, self.options))
        items = given if isinstance(given, set | frozenset) else items_of(given)
        if items is None and isinstance(given, str) and option_key(given) not in known:
            are_letters = all(len(option) == 1 for option in known)
            items = re.findall(r"[^,;\s]" if are_letters else r"[^,;]+", given)
        keys = {option_key(item) for item in ([given] if items is None else items)}
        if not keys <= set(known) or not (self.takes_several or len(keys) == 1):
            wanted = _SOME_OPTIONS if self.takes_several else _ONE_OPTION
            listed = ", ".join(map(repr, self.options))
            raise Mismatch(wanted.having(options=listed), f"got: {show(given)}")
        return sum(2 ** known.index(key) for key in keys)


_ONE_OPTION = Finding("not_an_option", "It should be exactly one of {options}.")
_SOME_OPTIONS = Finding("not_options", "It should be a list of some of {options}.")


def option_key(option: Any) -> str:
    return " ".join((option if isinstance(option, str) else show(option)).split()).casefold()
