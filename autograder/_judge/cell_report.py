"""Reads what a student's process says about its cells. Any of it may be a lie, or nonsense."""

import builtins
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._checks.outcomes import Raised
from .process import Lost

DECLINED = "Shell commands and installs are not run"
_KINDS = {"LinAlgError", *(name for name in vars(builtins) if name[0].isupper())}
_LONGEST_CODE = 8000
_MOST_NOTES = 8


@dataclass(frozen=True)
class Finding:
    """About one question's name."""

    defined: bool
    answered: bool
    fault: str
    """What kept its definition from running."""
    lacks: str
    """A name that it uses and that a failed statement was to bind."""
    code: str
    calls: list[str]
    forbidden: str | None
    tips: list[str]
    """Where to look, if it fails."""


class Sources:
    """Lines are quoted from the judge's own copy, so the process cannot smuggle text into them."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._sources = sources

    def __contains__(self, place: str) -> bool:
        return place in self._sources

    def lines(self, place: str, first: int, last: int) -> str:
        return "\n".join(self._sources.get(place, "").split("\n")[max(first, 1) - 1 : last])

    def place(self, place: str, line: int) -> str:
        text = self.lines(place, line, line).strip()[:160]
        return f"in {place}, line {line}: `{text}`" if text else ""

    def raised(self, kind: str, message: str, place: str, line: int) -> Raised:
        return Raised(
            kind if kind in _KINDS else "Exception", _text(message), self.place(place, line)
        )

    def fault(self, kind: str, message: str, place: str, line: int) -> str:
        """Only for faults from before any hidden input was sent, since it shows the message."""
        if kind == "fatal":
            return f"it was stopped {self.place(place, line)}"
        raised = self.raised(kind, message, place, line)
        return f"{raised.summary} ({raised.message})" if raised.message else raised.summary


def read_report(
    report: Any, sources: Sources, plan: dict[str, Any]
) -> tuple[dict[str, Finding], list[str]]:
    try:
        findings = {
            name: _finding(report["answers"][name], sources, plan) for name in plan["questions"]
        }
        notes = [_note(fault, sources) for fault in report["faults"] if fault[0] != "fatal"]
        declined = [place for place in plan["cells"] if place in report["declined"]]
    except (TypeError, ValueError, LookupError, AttributeError):
        raise Lost("nonsense") from None
    notes = list(dict.fromkeys(notes))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = ["More cells raised errors."]
    if declined:
        notes.append(f"{DECLINED}: {', '.join(declined[:10])}.")
    return findings, notes


def _finding(said: Any, sources: Sources, plan: dict[str, Any]) -> Finding:
    lacks = [
        f"It needs `{_text(name)}`, which was never defined: {sources.fault(*fault)}"
        for name, fault in said["lacks"].items()
    ]
    blocks = dict.fromkeys(sources.lines(*span).rstrip() for span in said["code"][:20])
    tips = [
        f"It reads the notebook's variable `{_text(name)}`, which the checks' data does not change."
        for name in said["reads"][:3]
    ]
    if (place := said["redefined_in"]) in sources:
        tips.append(f"It is defined more than once. The last one, in {place}, counts.")
    return Finding(
        tips=tips,
        defined=said["defined"] is True,
        answered=said["answered"] is True,
        fault=sources.fault(*said["fault"]) if said["fault"] else "",
        lacks=lacks[0] if lacks else "",
        code="\n\n".join(blocks)[:_LONGEST_CODE],
        calls=[name for name in plan["questions"] if name in said["calls"]],
        forbidden=next((name for name in plan["forbid"] if name == said["forbidden"]), None),
    )


def _note(fault: Any, sources: Sources) -> str:
    kind, message, place, line, caller = fault
    cell = caller if caller != place and caller in sources else "that cell"
    rest = f"Only imports and definitions ran after it in {cell}."
    causes = {"SystemExit": "The code exits", "EOFError": "The code asks for input"}
    if kind in causes:
        return f"{causes[kind]} {sources.place(place, line)}. That was skipped. {rest}"
    return f"{sources.fault(kind, message, place, line)}. {rest}"


def _text(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text[:500]).strip()
