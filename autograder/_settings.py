"""Limits on what grading may use, and an assignment's late policy."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from ._errors import UserError

MEGABYTE = 2**20
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
} | {"CUDA_VISIBLE_DEVICES": ""}
"""For the environment. One submission is one core's work. No pool or GPU would survive a fork."""
RARELY = 20_000
"""For the garbage collector, whose default has it search the libraries again and again."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one submission may use. Time spent waiting for a busy processor is not counted."""

    cell_seconds: float = 10
    """For one cell. Past it, only the cell's imports and definitions run."""
    call_seconds: float = 5
    """For one call. Past it, the question fails, and goes to review if it may only be slow."""
    submission_seconds: float = 120
    """For the whole submission. Cells may use half. Past it, the result needs review."""
    memory_mb: float = 1024
    """Beyond what the assignment's libraries take. Past it, the question goes to review."""
    notebook_mb: float = 100
    """A larger notebook needs review."""
    unpacked_mb: float = 500
    """A larger submission needs review. Its scratch folder may grow to twice this."""
    unpacked_entries: int = 10_000
    """The same, for the number of files."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, int | float) or not value > 0:
                raise UserError(f"The limit {field.name} is {value!r}. Give a positive number.")


@dataclass(frozen=True, kw_only=True)
class LatePolicy:
    """Each started day past the due time costs `percent_per_day` of the raw score.

    Work within `grace_minutes` of the due time is on time.
    """

    due: str
    """The due time. In term.toml, a date alone means 23:59."""
    zone: str
    """The time zone of `due`, such as "Europe/Berlin"."""
    grace_minutes: float = 0
    """Work that is no later than this is on time."""
    percent_per_day: float = 10
    """What each started day after the due time costs, as a percentage of the score."""
    cap_percent: float = 100
    """The most that lateness can cost."""

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.zone)
        except (KeyError, ValueError, TypeError, OSError):
            raise UserError(
                f"The time zone {self.zone!r} is unknown. Give a name such as 'Europe/Berlin'."
            ) from None
        try:
            datetime.strptime(self.due, "%Y-%m-%d %H:%M")
        except (ValueError, TypeError):
            raise UserError(
                f"The due time {self.due!r} is not readable. Write it as '2031-02-03 23:59'."
            ) from None
        if min(self.grace_minutes, self.percent_per_day, self.cap_percent) < 0:
            raise UserError("A late policy's numbers cannot be negative.")
        if self.cap_percent > 100:
            raise UserError("A late policy's cap_percent is at most 100.")

    @property
    def _due_at(self) -> datetime:
        return _moment(self.due, self.zone)


@lru_cache(maxsize=256)
def _moment(time: str, zone: str) -> datetime:
    return datetime.strptime(time, "%Y-%m-%d %H:%M").replace(tzinfo=ZoneInfo(zone))
