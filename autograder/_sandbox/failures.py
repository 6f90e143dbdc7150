"""Describes an exception for the judge."""

import ast
import os
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._checks.outcomes import builtin_kind
from .._protocol.messages import Failed
from .lacks import converts_many_numbers, is_out_of_memory, lack_behind


def describe(
    error: BaseException,
    namespace: Mapping[str, Any],
    folder: str,
    is_own: Callable[[str], bool],
    code_in: Callable[[str], Iterable[ast.stmt]],
) -> Failed:
    """`is_own` knows the student's cells and files by name, and `code_in` has their statements."""
    where, line, innermost = "", 0, None
    for frame, number in traceback.walk_tb(error.__traceback__):
        if is_own(name := frame.f_code.co_filename.removeprefix(folder + os.sep)):
            where, line, innermost = name, number, frame
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
        lack, lacking = lack_behind(error, namespace)
        if (
            lack == "version"
            and "read-only" not in message
            and innermost
            and converts_many_numbers(code_in(where), innermost, line)
        ):
            lack = ""
    except Exception:
        message, lack, lacking = "", "", ""
    message = str(message).replace(folder + os.sep, "")[:500]
    kind = "MemoryError" if is_out_of_memory(error) else builtin_kind(error)
    return Failed(kind, message, where, line or 0, lack, str(lacking)[:100])
