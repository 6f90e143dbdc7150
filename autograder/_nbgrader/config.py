"""What a course's nbgrader_config.py sets. That file is a program, so it is parsed and not run."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._checks.source.names import dotted
from .._errors import UserError

FILE = "nbgrader_config.py"


@dataclass
class Config:
    """Plain data, with nbgrader's defaults."""

    begin_solution: str = "BEGIN SOLUTION"
    end_solution: str = "END SOLUTION"
    begin_hidden: str = "BEGIN HIDDEN TESTS"
    end_hidden: str = "END HIDDEN TESTS"
    begin_scheme: str = "BEGIN MARK SCHEME"
    end_scheme: str = "END MARK SCHEME"
    code_stub: str = "# YOUR CODE HERE\nraise NotImplementedError()"
    text_stub: str = "YOUR ANSWER HERE"
    header: str = ""
    footer: str = ""
    autotest: str = "AUTOTEST"
    hashed: str = "HASHED"
    autotest_file: str = "autotests.yml"
    timeout: int = 30
    """The seconds that a cell may take. 0 is no limit."""
    ignored_stderr: str = ""
    """A pattern for the warnings that cost nothing."""
    ignored_files: list[str] = field(default_factory=lambda: ["*.pyc", "feedback"])
    students_files: list[str] = field(default_factory=list)
    """The files of which the student's copy counts."""
    not_honoured: list[str] = field(default_factory=list)
    """The settings that could change a score, and have no effect here."""


_FIELDS = {
    "ClearSolutions.begin_solution_delimeter": "begin_solution",
    "ClearSolutions.end_solution_delimeter": "end_solution",
    "ClearSolutions.code_stub": "code_stub",
    "ClearSolutions.text_stub": "text_stub",
    "ClearHiddenTests.begin_test_delimeter": "begin_hidden",
    "ClearHiddenTests.end_test_delimeter": "end_hidden",
    "ClearMarkScheme.begin_mark_scheme_delimeter": "begin_scheme",
    "ClearMarkScheme.end_mark_scheme_delimeter": "end_scheme",
    "IncludeHeaderFooter.header": "header",
    "IncludeHeaderFooter.footer": "footer",
    "InstantiateTests.autotest_delimiter": "autotest",
    "InstantiateTests.hashed_delimiter": "hashed",
    "InstantiateTests.autotest_filename": "autotest_file",
    "Execute.timeout": "timeout",
    "ExecutePreprocessor.timeout": "timeout",
    "IgnorePattern.pattern": "ignored_stderr",
    "CourseDirectory.ignore": "ignored_files",
    "Autograde.exclude_overwriting": "students_files",
}
_MAY_CHANGE_SCORES = (
    *("Autograde.sanitize_preprocessors", "Autograde.autograde_preprocessors"),
    *("Autograde.pre_convert_hook", "Autograde.post_convert_hook"),
    *("GenerateAssignment.preprocessors", "GenerateAssignment.pre_convert_hook"),
    *("Execute.", "ExecutePreprocessor.", "InstantiateTests.sanitizers", "LimitOutput.max_lines"),
    *("AssignLatePenalties.", "LateSubmissionPlugin."),
    *("CourseDirectory.include", "CourseDirectory.max_file_size"),
)
_HARMLESS = ("interrupt_on_timeout", "startup_timeout", "iopub_timeout", "record_timing")
_UNKNOWN = object()


def course_of(assignment: Path) -> Path:
    """The folder that holds the configuration, or else the one above source/."""
    above = list(assignment.parents)[:3] or [assignment]
    return next((it for it in above if (it / FILE).is_file()), above[:2][-1])


def read_config(course: Path, assignment: str) -> Config:
    config = Config()
    stated = dict(_settings_in(course / FILE))
    if not stated.get("IgnorePattern.enabled"):
        stated.pop("IgnorePattern.pattern", None)
    for key, value in stated.items():
        if name := _FIELDS.get(key):
            value = _in_our_form(name, value, assignment)
            if type(value) is type(getattr(config, name)):
                setattr(config, name, value)
            else:
                config.not_honoured.append(key)
        elif key.startswith(_MAY_CHANGE_SCORES) and not key.endswith(_HARMLESS):
            config.not_honoured.append(key)
    return config


def _in_our_form(name: str, value: Any, assignment: str) -> Any:
    match name, value:
        case "code_stub", dict():
            return value.get("python", Config.code_stub)
        case "students_files", dict():
            return value.get(assignment, [])
        case "timeout", None | int() | float():
            return max(int(value or 0), 0)
    return value


def _settings_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each `c.Class.name = value`, in order. A value that only a run could tell is `_UNKNOWN`."""
    try:
        tree = ast.parse(path.read_bytes() if path.is_file() else "")
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{path} is not valid Python: {error}.") from None
    for statement in tree.body:
        for node in ast.walk(statement):
            match node:
                case ast.Assign([target, *_], value) if node is statement:
                    found = dotted(target), _literal(value)
                case ast.Assign([target, *_]) | ast.AugAssign(target):
                    found = dotted(target), _UNKNOWN
                case ast.Call(ast.Attribute(target)):  # such as `append`
                    found = dotted(target), _UNKNOWN
                case _:
                    continue
            if found[0].count(".") == 2:
                yield found[0].partition(".")[2], found[1]


def _literal(node: ast.expr) -> Any:
    try:
        match node:
            case ast.Call(ast.Name("dict"), [], keywords):
                return {it.arg: ast.literal_eval(it.value) for it in keywords}
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _UNKNOWN
