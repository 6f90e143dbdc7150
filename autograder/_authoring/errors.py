"""Turns a fault in a course file into a message that names the file and the question."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from .._errors import UserError
from .folders import COURSE_FOLDERS
from .runner import TooLong


class CourseError(UserError):
    """A fault in a course, whose message already names the file."""


def is_course_module(name: object) -> bool:
    return str(name).partition(".")[0] in COURSE_FOLDERS


def last_course_line(frames: list[tuple[FrameType, int]]) -> str:
    """The innermost line that an instructor wrote. `frames` runs from the outermost."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in frames
        if is_course_module(frame.f_globals.get("__name__"))
    ]
    return places[-1] if places else ""


def calling_line() -> str:
    return last_course_line(list(traceback.walk_stack(inspect.currentframe()))[::-1])


def name_of(function: object) -> str:
    return f"`{getattr(function, '__name__', type(function).__name__)}`"


@contextmanager
def must_end(what: str) -> Iterator[None]:
    """Say what did not end, and at which of the course's lines it was stopped."""
    try:
        yield
    except TooLong as error:
        frames = list(traceback.walk_tb(getattr(error.__cause__, "__traceback__", None)))
        inside = [f for f, _ in frames if is_course_module(f.f_globals.get("__name__"))]
        functions = dict.fromkeys(f"`{frame.f_code.co_name}`" for frame in inside)
        path = ", then ".join(name for name in functions if name != "`<module>`")
        place = last_course_line(frames) + (f", inside {path}" if path else "")
        stopped = f" It was stopped at {place}." if inside else ""
        raise UserError(
            f"{what} {error}.{stopped} Look for a loop that never ends, or raise "
            "`Limits(call_seconds=...)` above that time."
        ) from None


@contextmanager
def course_errors(origin: str, question: str = "") -> Iterator[None]:
    """Turn any exception into a `CourseError`, placed at `origin` if it is at no course line."""
    try:
        yield
    except CourseError:
        raise
    except (Exception, SystemExit) as error:
        place = last_course_line(list(traceback.walk_tb(error.__traceback__))) or origin
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}. Mend that line."
        if isinstance(error, SyntaxError):
            place, cause = f"{error.filename}, line {error.lineno}", f"SyntaxError: {error.msg}."
        if isinstance(error, UserError):
            cause = str(error)
        raise CourseError(": ".join(filter(None, [place, question, cause]))) from None
