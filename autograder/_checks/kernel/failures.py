"""Describes an exception in a student's code.

It tells an error that may come from this machine from one that the code would raise anywhere.
"""

import ast
import contextlib
import errno
import os
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from ..outcomes import builtin_kind
from ..source.names import dotted
from .plan import Failed, Lack

_LIMITS = (errno.EFBIG, errno.EMFILE, errno.ENOMEM)
# Python, NumPy and pandas mark these in no other way than by their wording.
_CHANGED_IN_A_LIBRARY = re.compile(
    r"only 0-dimensional arrays|Unable to avoid copy|Python integer .* out of bounds"
    r"|array is read-only|destination is read-only|(?i:3-dimensional vectors)"
    r"|is no longer supported|Invalid frequency.*Did you mean|Invalid value .* for dtype"
    r"|invalid error value specified|errors must be one of"
)
_NO_MEMORY = re.compile(r"failed to map segment|(?i:(can't|cannot) allocate memory)|bad_alloc")
_CONVERTERS = ("float", "int", "math")
_KEYWORD = re.compile(r"(\w+)[\w.<>]*\(\) got an unexpected keyword argument '(\w+)'")
# NumPy raises these with neither the owner nor the name set.
_REMOVED = re.compile(r"module '([\w.]+)' has no attribute '(\w+)'|`([\w.]+)` was removed")
_CANNOT_IMPORT = re.compile(r"cannot import name '(\w+)'")
# Any other attribute that an array lacks, it lacks in every version.
_OF_OTHER_ARRAYS = {"ptp", "itemset", "newbyteorder", "tostring", "mT", "device", "to_device"}
_NEWER_SYNTAX = {
    (3, 11): r"^\s*except\s*\*|\[[^\]]*(?<=[\[,]) *\*\w",
    (3, 12): r"""(?i)\b(f|rf|fr)["'].*\{|^\s*(type\s+\w+.*=|(def|class)\s+\w+\[)""",
    (3, 14): r"""(?i)(?<![\w'"])t["'].*\{|^\s*except\s+[\w.]+\s*,""",
}


def describe(
    error: BaseException,
    namespace: Mapping[str, Any],
    folder: str,
    own_code: Mapping[str, Iterable[ast.stmt]],
) -> Failed:
    """`own_code` has the student's cells and files by name, with the statements read so far."""
    where, line, innermost = "", 0, None
    for frame, number in traceback.walk_tb(error.__traceback__):
        if (name := frame.f_code.co_filename.removeprefix(folder + os.sep)) in own_code:
            where, line, innermost = name, number, frame
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
        lack, lacking = lack_behind(error, namespace)
        if (
            lack == "version"
            and "read-only" not in message
            and innermost
            and converts_many_numbers(own_code[where], innermost, line)
        ):
            lack = ""
    except Exception:
        message, lack, lacking = "", "", ""
    message = str(message).replace(folder + os.sep, "")[:500]
    kind = "MemoryError" if is_out_of_memory(error) else builtin_kind(error)
    return Failed(kind, message, where, line or 0, lack, str(lacking)[:100])


def lack_behind(error: BaseException, namespace: Mapping[str, Any]) -> tuple[Lack, str]:
    """What was lacking, with its name where it has one. A library may have wrapped the error."""
    cause: BaseException | None = error
    for _ in range(5):
        if cause is None:
            break
        if found := _lack(cause, namespace):
            return found
        cause = cause.__cause__ or cause.__context__
    undefined = error.name if isinstance(error, NameError) else None
    return "", undefined or ""


def is_out_of_memory(error: BaseException) -> bool:
    """The loader of shared libraries and PyTorch say so only in their messages."""
    is_library = isinstance(error, ImportError | OSError | RuntimeError) and error.args
    return isinstance(error, MemoryError) or bool(is_library and _NO_MEMORY.search(str(error)))


def _lack(error: BaseException, namespace: Mapping[str, Any]) -> tuple[Lack, str] | None:
    said = str(error)
    if is_out_of_memory(error):
        return "limit", ""
    match error:
        case ModuleNotFoundError():
            return "module", error.name or ""
        case ImportError():
            name = _CANNOT_IMPORT.match(said)
            return "name", ".".join(filter(None, [error.name, name and name[1]]))
        case AttributeError() if owner := _library_owner(error.obj, error.name):
            return "name", f"{owner}.{error.name}"
        case AttributeError() if removed := _REMOVED.match(said):
            return "name", ".".join(filter(None, removed.groups()))
        case TypeError() if keyword := _KEYWORD.search(said):
            is_own = getattr(namespace.get(keyword[1]), "__module__", "") == "__main__"
            return None if is_own or "<locals>" in said else ("name", f"{keyword[1]}.{keyword[2]}")
        case TypeError() | ValueError() | OverflowError() if _CHANGED_IN_A_LIBRARY.search(said):
            return "version", ""
        case KeyError(args=(int() | np.integer(),)) if _comes_from_a_series(error):
            return "version", ""
        case SyntaxError():
            newer = [pattern for v, pattern in _NEWER_SYNTAX.items() if sys.version_info < v]
            is_newer = any(re.search(pattern, (error.text or "")[:1000]) for pattern in newer)
            is_newer |= "f-string" in said and sys.version_info < (3, 12)
            return ("syntax", "") if is_newer else None
        case OSError() if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return "disk", ""
        case OSError() if error.errno in _LIMITS:
            return "limit", ""
        case FileNotFoundError():
            return "file", ""
        case OSError(errno=None) if not error.__context__:
            return "name", ""  # A library's own complaint, as of a style that it no longer has.
        case OSError() | EOFError():
            return "refused", ""
    return ("limit", "") if "can't start new thread" in said else None


def _comes_from_a_series(error: BaseException) -> bool:
    """Before pandas 3, a number that is no label of a Series was taken as a position."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "pandas.core.series" for frame, _ in frames)


def converts_many_numbers(code: Iterable[ast.AST], frame: FrameType, line: int) -> bool:
    """Whether a line takes a longer array for one number, which no NumPy allows.

    NumPy's error is the same as for one element, so the argument is worked out again.
    """
    for node in (part for statement in code for part in ast.walk(statement)):
        match node:
            case ast.Assign([ast.Subscript()], value):
                pass
            case ast.Call(function, [value, *_]) if dotted(function).split(".")[0] in _CONVERTERS:
                pass
            case _:
                continue
        if node.lineno <= line <= (node.end_lineno or 0):
            with contextlib.suppress(Exception):
                argument = compile(ast.Expression(value), "", "eval")
                if np.size(eval(argument, {**frame.f_globals, **frame.f_locals})) > 1:
                    return True
    return False


def _library_owner(owner: object, attribute: str | None) -> str:
    if isinstance(owner, ModuleType):
        return owner.__name__
    if isinstance(owner, np.ndarray | np.generic):
        return "ndarray" if attribute in _OF_OTHER_ARRAYS else ""
    kind = owner if isinstance(owner, type) else type(owner)
    home = str(getattr(sys.modules.get(kind.__module__), "__file__", ""))
    return kind.__name__ if "-packages" in home and "autograder" not in kind.__module__ else ""
