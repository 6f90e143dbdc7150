"""term.toml, which holds a term's policy: reading it, and changing it without losing a comment."""

import difflib
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .._errors import Faults, UserError
from .._model.term import Accommodation, AssignmentPolicy, Policy
from .._sheets import to_number
from .._times import in_zone, read_typed_time

POLICY_FILE = "term.toml"
TEMPLATE = """\
# The term's policy. Edit it here, or on the Policy page of `autograder mark`.
# Each line below is an example, and counts only without its "#".
#
# slip_days = 3               # late days that cost a student nothing, for the whole term
# drop_lowest = 1             # how many of each student's lowest scores are left out
# zone = "Europe/Berlin"      # of the due times below
# percent_per_day = 10        # what any other late day costs
# scored_attempts = 2         # on the server: attempts a day whose hidden scores a student may see
# regrade_days = 7            # on the server: how long after publication they may ask for a regrade
#
# [assignments.hw1]
# due = "2031-02-03 23:59"
# weight = 2                  # without it, 1
#
# [accommodations."4217"]     # by the student's id or email
# days = 2                    # each of their due times is this much later
# slip_days = 1               # on top of everybody's
"""

_LATE = {"percent_per_day": 100, "cap_percent": 100, "grace_minutes": math.inf}
"""The numbers of a late policy, each with its highest value."""
_FOR_ALL = (*_LATE, "zone", "max_slip_days", "scored_attempts", "regrade_days")
_OF_AN_ASSIGNMENT = ("due", "weight", "droppable", *_FOR_ALL)
_AT_THE_TOP = (
    "slip_days",
    "drop_lowest",
    "assignments",
    "accommodations",
    *_FOR_ALL,
)


class _Table:
    """One table of the file. A faulty value adds to `faults`, and reads as if it were absent."""

    def __init__(
        self, place: str, values: object, keys: Sequence[str] | None, faults: Faults
    ) -> None:
        self._place, self.faults = place, faults
        self.values: Mapping[str, Any] = values if isinstance(values, dict) else {}
        if not isinstance(values, dict):
            self.fault(f"this must be a table, with the heading [{place}] above its lines.")
        if keys:
            for key in self.values:
                if key not in keys:
                    self.fault(f"there is no setting {key!r}. {_advice(key, keys)}")

    def fault(self, message: str) -> None:
        self.faults.append(f"{POLICY_FILE}{f', [{self._place}]' if self._place else ''}: {message}")

    def tables(self, key: str, keys: Sequence[str]) -> dict[str, "_Table"]:
        outer = _Table(key, self.values.get(key, {}), None, self.faults)
        return {
            name: _Table(f"{key}.{name}", values, keys, self.faults)
            for name, values in outer.values.items()
        }

    def number(self, key: str, most: float = math.inf) -> float | None:
        if key not in self.values:
            return None
        number = to_number(str(self.values[key]))
        if number is not None and 0 <= number <= most:
            return number
        end = f"to {most:g}" if most < math.inf else "upwards"
        self.fault(f"{key} must be a number from 0 {end}, not {self.values[key]!r}.")
        return None

    def count(self, key: str) -> int | None:
        number = self.number(key, 366)
        if number is not None and number % 1:
            self.fault(f"{key} must be a whole number, not {number:g}.")
        return None if number is None else int(number)

    def zone(self) -> str:
        if not (typed := str(self.values.get("zone", "")).strip()):
            return ""
        known = _zones().get(typed.lower(), "")
        if not known:
            self.fault(f'the zone {typed!r} is unknown. Give a name such as "Europe/Berlin".')
        return known


@lru_cache(maxsize=1)
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _advice(key: str, keys: Sequence[str]) -> str:
    if key in _AT_THE_TOP:
        return "For the whole term, put its line above the first [heading]."
    if key in _OF_AN_ASSIGNMENT:
        return "Put its line under a heading such as [assignments.hw1]."
    if near := difflib.get_close_matches(key.lower(), keys, 1):
        return f"Did you mean {near[0]}?"
    said = f"These are known: {', '.join(keys)}."
    if "assignments" in keys:
        said += " An assignment's heading is written [assignments.hw1]."
    return said


@lru_cache(maxsize=4)
def read_policy(text: str) -> Policy:
    """Parse the text of term.toml. One error names every faulty setting."""
    faults = Faults()
    top = _Table("", _document(text).unwrap(), _AT_THE_TOP, faults)
    zone, usual = top.zone(), _for_assignment(top, AssignmentPolicy())
    assignments = {}
    for name, table in top.tables("assignments", _OF_AN_ASSIGNMENT).items():
        if name.lower() in assignments:
            table.fault("another table has this name, in other letter case. Keep one.")
        assignments[name.lower()] = _for_assignment(table, usual, _due(table, zone, top))
    accommodations = {
        id: Accommodation(table.number("days", 366) or 0, table.count("slip_days") or 0)
        for id, table in top.tables("accommodations", ("days", "slip_days")).items()
    }
    policy = Policy(
        top.count("slip_days") or 0,
        top.count("drop_lowest") or 0,
        zone,
        usual,
        assignments,
        accommodations,
    )
    faults.raise_any()
    return policy


def _for_assignment(
    table: _Table, usual: AssignmentPolicy, due: Mapping[str, str] | None = None
) -> AssignmentPolicy:
    numbers = {key: table.number(key, most) for key, most in _LATE.items()}
    late = {key: number for key, number in numbers.items() if number is not None}
    weight, most = table.number("weight"), table.count("max_slip_days")
    scored, regrade_days = table.count("scored_attempts"), table.number("regrade_days", 366)
    if not isinstance(droppable := table.values.get("droppable", True), bool):
        table.fault(f"droppable must be true or false, not {droppable!r}.")
    return AssignmentPolicy(
        usual.weight if weight is None else weight,
        bool(droppable),
        usual.max_slip_days if most is None else most,
        {**usual.late, **late, **(due or {})},
        usual.scored_attempts if scored is None else scored,
        usual.regrade_days if regrade_days is None else regrade_days,
    )


def _due(table: _Table, terms_zone: str, top: _Table) -> dict[str, str]:
    """The `due` and the `zone` of a late policy, if the table has a due time."""
    zone = table.zone() or terms_zone
    if "due" not in table.values:
        return {}
    try:
        due = read_typed_time(str(table.values["due"]))
    except UserError as error:
        table.fault(f'{error} Write it as due = "2031-02-03 23:59".')
        return {}
    if not zone and not due.tzinfo:
        if "zone" not in {*table.values, *top.values}:
            table.fault('the due time needs a zone. Put one at the top, as zone = "Europe/Berlin".')
        return {}
    zone = zone or "UTC"
    return {"due": f"{in_zone(due, ZoneInfo(zone)):%Y-%m-%d %H:%M}", "zone": zone}


def _document(text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except TOMLKitError as error:
        place, lines = POLICY_FILE, text.split("\n")
        if 0 < (line := getattr(error, "line", 0)) <= len(lines):
            place += f", line {line} ({lines[line - 1].strip()[:60]})"
        raise UserError(
            f"{place} cannot be read. Write each setting once, on its own line, as slip_days = 3. "
            'Put text and times in straight quotes, as due = "2031-02-03 23:59" or '
            '[accommodations."ida@example.edu"]. Write true and false in lower case.'
        ) from None


def edited(text: str, changes: Mapping[tuple[str, ...], object]) -> str:
    """The text with these settings, each given by its path. None removes one."""
    document, meant = _document(text), typed_settings(text)
    _apply(changes, meant, lambda is_outer: {})
    with suppress(ValueError, TOMLKitError, UserError):
        _apply(changes, document, lambda is_outer: tomlkit.table(is_super_table=is_outer))
        # Beside dotted keys, a new heading can swallow the lines below it.
        if typed_settings(new := tomlkit.dumps(document)) == meant:
            return new
    raise UserError(
        f"{POLICY_FILE} has dotted keys or braces, which this page cannot change safely. Make the "
        "change in the file, or give each table a heading there, such as [assignments.hw1]."
    )


def _apply(
    changes: Mapping[tuple[str, ...], object], top: Any, new_table: Callable[[bool], Any]
) -> None:
    """Set or remove each setting in the table `top`. A table that is left empty is removed."""
    for (*tables, key), value in changes.items():
        trail = [top]
        for name in tables:
            trail.append(trail[-1].setdefault(name, new_table(len(trail) == 1)))
        if value is None:
            trail[-1].pop(key, None)
        else:
            trail[-1][key] = value
        for depth in reversed(range(len(tables))):
            if not trail[depth][tables[depth]]:
                del trail[depth][tables[depth]]


def typed_settings(text: str) -> dict[str, Any]:
    """The settings as they stand in the file, for a form."""
    return _document(text).unwrap()
