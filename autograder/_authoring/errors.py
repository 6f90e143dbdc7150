"""Turns a fault in a course file into a message that names the file and the question."""

import inspect
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from .._errors import UserError

COURSE_PACKAGES = ("reference", "assignments")


class CourseError(UserError):
    """Its message already names the file."""


def is_course_module(name: object) -> bool:
    return str(name).partition(".")[0] in COURSE_PACKAGES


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


@contextmanager
def blaming(origin: str, question: str = "") -> Iterator[None]:
    """`origin` is the place to name where the fault itself passes through no course file."""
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
