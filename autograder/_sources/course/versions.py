"""Digests of a course's files. A submission is graded again when one of them changes."""

import hashlib
from collections.abc import Iterable

from ... import __version__
from ..._authoring.homework import Homework


def course_versions(homework: Homework) -> dict[str, str]:
    reference = {name for name in homework.files if name.startswith("reference/")}
    return {
        "assignment": _digest(homework, set(homework.files) - reference),
        "reference": _digest(homework, reference),
        "autograder": __version__,
    }


def _digest(homework: Homework, names: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in sorted(names):
        digest.update(name.encode() + hashlib.sha256(homework.files[name].read_bytes()).digest())
    return digest.hexdigest()[:16]
