"""Sets. A list or an array that repeats no item is as good as one."""

from collections.abc import Callable, Iterable
from typing import Any

from ...findings import Finding, Mismatch
from ..table import (
    Convert,
    Kind,
    Remarks,
    Writer,
    alike,
    digest,
    identical,
    items_of,
    literal,
    plain,
    show,
    wrong_type,
)
from ..tolerance import Tolerance

LACKS_MEMBERS = Finding("lacks_members", "The set lacks some of its items.")
EXTRA_MEMBERS = Finding("extra_members", "The set holds items that do not belong.")
_OTHER_MEMBERS = Finding("other_members", "The set lacks some items, and holds wrong ones.")
_REPEATS = Finding("repeated_members", "It repeats items, and a set is wanted.")
_MOST_SHOWN = 30


class Sets(Kind):
    tag = "set"
    noun = "a set"

    def claims(self, cls: type) -> bool:
        return issubclass(cls, set | frozenset)

    def copy(self, value: Any, other: Convert) -> Any:
        made = frozenset if isinstance(value, frozenset) else set
        return made(plain(item, other) for item in value)

    def parts(self, value: Any) -> Iterable[Any]:
        return value

    def pack(self, value: Any, writer: Writer) -> list[Any]:
        return [isinstance(value, frozenset), *map(writer.pack, _sorted(value))]

    def unpack(self, content: list[Any], take: Callable[[int], memoryview]) -> Any:
        return (frozenset if content[0] is True else set)(content[1:])

    def conform(self, got: Any, expected: Any, remarks: Remarks) -> Any:
        if isinstance(got, set | frozenset):
            return got
        try:
            members = set(items := items_of(got))  # type: ignore[arg-type]
        except TypeError:
            raise wrong_type(got, expected) from None
        if len(members) < len(items or ()):
            raise Mismatch(_REPEATS, f"got: {show(got)}")
        return members

    def compare(self, got: Any, expected: Any, tolerance: Tolerance) -> float:
        lacking, extra = _sorted(expected - got), _sorted(got - expected)
        # Computed fractions are seldom exactly equal.
        if len(lacking) == len(extra) and all(
            alike(one, two, tolerance) for one, two in zip(extra, lacking, strict=True)
        ):
            return 0.0
        finding = _OTHER_MEMBERS if lacking and extra else EXTRA_MEMBERS if extra else LACKS_MEMBERS
        said = {"missing": lacking, "not expected": extra}
        raise Mismatch(finding, "\n".join(f"{k}: {show(v)}" for k, v in said.items() if v))

    def alike(self, first: Any, second: Any, tolerance: Tolerance) -> bool:
        return self.would_pass(first, second, tolerance)

    def identical(self, first: Any, second: Any) -> bool:
        return identical(_sorted(first), _sorted(second))

    def show(self, value: Any) -> str:
        return "{" + ", ".join(map(show, _sorted(value)[:_MOST_SHOWN])) + "}" if value else "set()"

    def digest(self, value: Any) -> bytes:
        return b"{" + b",".join(sorted(map(digest, value))) + b"}"

    def literal(self, value: Any, imports: set[str]) -> str:
        items = ", ".join(literal(item, imports) for item in _sorted(value))
        return (
            f"{{{items}}}" if items and type(value) is set else f"{type(value).__name__}([{items}])"
        )


def _sorted(members: Iterable[Any]) -> list[Any]:
    """In an order that is the same in every process, as a set's own is not."""
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=digest)
