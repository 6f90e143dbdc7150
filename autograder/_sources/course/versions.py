"""Digests of a course's files. A submission is graded again when one of them changes."""

import contextlib
import hashlib
from collections.abc import Mapping

from ... import __version__
from ..._authoring.homework import Homework
from .marking_settings import without_marking_settings


def course_versions(homework: Homework) -> dict[str, str]:
    contents = {name: path.read_bytes() for name, path in homework.files.items()}
    reference = {name: it for name, it in contents.items() if name.startswith("reference/")}
    assignment = {name: it for name, it in contents.items() if name not in reference}

    modules = {name: _module(name) for name in contents if _may_hold_settings(homework, name)}
    readers = [it for name, it in contents.items() if name.endswith(".py") and name not in modules]
    # A file that nothing imports may not parse. Every file then counts by its bytes.
    with contextlib.suppress(SyntaxError, ValueError):
        sources = {module: contents[name] for name, module in modules.items()}
        remaining = without_marking_settings(sources, readers)
        for name, module in modules.items():
            del assignment[name]
            if remaining[module]:
                assignment[name] = ascii(remaining[module]).encode()

    # A written question can hold up a result only if it counts, which `extra_credit` can decide.
    counting = [name for name, it in homework.by_staff.items() if it.points or it.extra_credit]
    assignment["written questions that count"] = ascii(counting).encode()
    return {
        "assignment": _digest(assignment),
        "reference": _digest(reference),
        "autograder": __version__,
    }


def _may_hold_settings(homework: Homework, name: str) -> bool:
    """Whether a file is the assignment's own code, or a module that assignments share."""
    path = homework.files[name]
    if not name.startswith("assignments/") or path.suffix != ".py":
        return False
    is_shared = path.parent == homework.course / "assignments"
    return is_shared or (path in homework.imported and path not in homework.public_data.values())


def _module(name: str) -> str:
    return name.removesuffix(".py").replace("/", ".")


def _digest(contents: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(contents):
        digest.update(name.encode() + hashlib.sha256(contents[name]).digest())
    return digest.hexdigest()[:16]
