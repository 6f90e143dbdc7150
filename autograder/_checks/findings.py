"""A finding: something that a person is told, held as data from the check to the page."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

_MOST_NAMED = 4

Audience = Literal["student", "staff"]
Effect = Literal["inform", "deduct", "hold", "stop"]
"""`hold` keeps one student's grade back until staff decide, and `stop` keeps everybody's."""


@dataclass(frozen=True)
class Place:
    """A line of a student's code."""

    where: str
    """Such as "cell 5" or "helpers.py". In the student's own kernel, it is a function's name."""
    line: int
    code: str
    error: str = ""
    """What Python said there. It is set only where it cannot hold a hidden input."""

    def __str__(self) -> str:
        said = f" ({self.error})" if self.error else ""
        return f"in {self.where}, line {self.line}: `{self.code}`{said}"


class Finding:
    """Something that a person is told, such as the cause of a wrong answer, held as data.

    It has a name, parameters and perhaps a place. Logic compares these, and never the wording.
    `wording` is a format string over the parameters and `{place}`. A parameter is a word, a number
    or another finding. Names are stored with results, so a released one must not change.

    For example, with `UNUSED = Finding("unused_argument", "It never uses {argument}.")`, the copy
    `UNUSED.having(argument="lam")` has the id "unused_argument(lam)", and `.but(effect="deduct",
    points=3)` makes that cost points.
    """

    audience: Audience = "student"
    effect: Effect = "inform"
    points: float = 0
    """The points that it deducts."""
    student: str = ""
    """Whom it concerns, in a list for the whole class."""
    questions: tuple[str, ...] = ()
    """The questions that it concerns, or holds."""
    detail: str = ""
    """What happened in this one case. The wording is true of every case with this id."""
    advice: str = ""
    """What staff can do about it."""
    preface: str = ""
    """What is known of this one answer's code. Like the place, it is no part of the id."""

    def __init__(
        self, name: str, wording: str, place: Place | None = None, /, **parameters: Any
    ) -> None:
        self.name, self.place, self.parameters = name, place, parameters
        self._wording = wording

    def having(self, /, **parameters: Any) -> "Finding":
        """A copy with these parameters filled in."""
        return self.but(parameters=self.parameters | parameters)

    def at(self, place: Place | None) -> "Finding":
        """A copy that points at this line of the student's code."""
        return self.but(place=place)

    def but(self, **attributes: Any) -> "Finding":
        """A copy with other values for some attributes, such as `audience` or `detail`."""
        copy = object.__new__(type(self))
        copy.__dict__ = self.__dict__ | attributes
        return copy

    @property
    def id(self) -> str:
        """The name with the parameters.

        Every student with this cause shares it, on whatever line.
        """
        parameters = ", ".join(self.parameter_ids.values())
        return f"{self.name}({parameters})" if parameters else self.name

    @property
    def parameter_ids(self) -> dict[str, str]:
        return {
            key: value.id if isinstance(value, Finding) else str(value)
            for key, value in self.parameters.items()
        }

    def sentence(self, with_place: bool = True) -> str:
        """The finding as a person reads it."""
        words = {
            key: value.sentence(with_place) if isinstance(value, Finding) else value
            for key, value in self.parameters.items()
        }
        place = f" {self.place}" if self.place and with_place else ""
        said = self._wording.format(place=place, **words)
        return f"{self.preface} {said}" if self.preface and with_place else said

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Finding) and (self.id, self.place) == (other.id, other.place)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        """Source that makes it again, for a public test."""
        parameters = "".join(f", {key}={value!r}" for key, value in self.parameters.items())
        return f"Finding({self.name!r}, {self._wording!r}{parameters})"


def quoted(name: str, text: str, key: str = "") -> Finding:
    """A finding in an instructor's own words. With no `key`, the words themselves identify it."""
    wording = text.replace("{", "{{").replace("}", "}}")
    return Finding(name, wording, key=key or f"{zlib.crc32(text.encode(errors='replace')):08x}")


def joined(
    name: str, parts: list[Finding], separator: str, start: str = "", end: str = ""
) -> Finding:
    """One finding that is made of several."""
    keyed = {f"part{number}": part for number, part in enumerate(parts, 1)}
    return Finding(name, start + separator.join(f"{{{key}}}" for key in keyed) + end, **keyed)


def ordinal(index: int) -> Finding:
    words = ("first", "second", "third", "fourth", "fifth", "sixth")
    return Finding(str(index + 1), words[index] if index < len(words) else f"#{index + 1}")


def after_diagnosis(diagnosis: str | None, failure: str) -> str:
    """A failure's text below its diagnosis, which is said only once."""
    return f"{diagnosis}\n{failure}".strip() if diagnosis and diagnosis not in failure else failure


class Mismatch(AssertionError):
    """Why a check failed.

    The finding tells nothing of the input or the values, so a hidden check may show it. `detail`
    may, and so may `places`. `excess` is the error as a multiple of the tolerance.
    """

    def __init__(
        self, finding: Finding, detail: str | Callable[[], str] = "", excess: float = float("inf")
    ) -> None:
        """A detail that is slow to write, and seldom read, may be given as a function."""
        super().__init__(finding)
        self.finding, self._detail, self.excess = finding, detail, excess
        self.innermost = finding
        """What was found of the part that is wrong, where the result has several."""
        self.places: list[tuple[str, list[Any]]] = []
        """From the outside in: a noun such as "column", with labels of the expected value."""
        self.numbers: tuple[Any, Any] | None = None
        """The array that came and the expected one, where one array holds all the errors."""

    @cached_property
    def detail(self) -> str:
        return self._detail() if callable(self._detail) else self._detail

    def within(self, line: str) -> None:
        """Put a line above the detail, which says in which part of the result it lies."""
        inner = self._detail
        self._detail = lambda: f"{line}\n{inner() if callable(inner) else inner}".strip()

    def at(self, noun: str, labels: list[Any]) -> "Mismatch":
        self.places[:0] = [(noun, labels)] if labels else []
        return self

    def where(self, may_name: Callable[[Any], bool], but: str = "") -> str:
        """Where the errors lie, such as "the column `age`, in the rows `a` and `b`"."""
        said = []
        for noun, labels in self.places:
            names = [f"`{label}`" for label in labels[:_MOST_NAMED] if may_name(label)]
            if names and noun != but:
                if len(names) < len(labels):
                    names.append("others")
                *most, last = names
                said.append(
                    f"the {noun}s {', '.join(most)} and {last}" if most else f"the {noun} {last}"
                )
        return ", in ".join(said)

    def __str__(self) -> str:
        return f"{self.finding.sentence()}\n{self.detail}".strip()
