"""Makes `pytest`, in a course folder, run each assignment's audit with a test for each question."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ._authoring.folders import is_course
from ._errors import UserError

if TYPE_CHECKING:
    from ._audit.audit import Audit


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.match("*/assignments/*/assignment.py") and is_course(file_path.parents[2]):
        return _AssignmentFile.from_parent(parent, path=file_path)
    return None


class _AssignmentFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        # Pytest loads this plugin in every project, so the heavy imports wait until here.
        from ._authoring.homework import load_homework

        try:
            self.homework = load_homework(self.path.parents[2], self.path.parent.name)
        except UserError as error:
            raise self.CollectError(str(error)) from None
        for name in [*self.homework.autograded, "the whole release"]:
            yield _AuditItem.from_parent(self, name=name)

    @cached_property
    def audit(self) -> "Audit | UserError":
        """The assignment's audit, or its error, which may have taken a whole time limit to come."""
        from ._audit.audit import audit_homework

        try:
            return audit_homework(self.homework)
        except UserError as error:
            return error


class _AuditItem(pytest.Item):
    parent: _AssignmentFile

    def runtest(self) -> None:
        if isinstance(audit := self.parent.audit, UserError):
            raise audit
        question = next((each for each in audit.questions if each.name == self.name), None)
        if question:
            for each in question.survivors:
                warnings.warn(f"{self.name}: a mutant survives.\n{each.mutant.diff}", stacklevel=1)
        if problems := (question or audit).problems:
            raise UserError("\n\n".join(problems))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, UserError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, f"{self.path.parent.name}: {self.name}"
