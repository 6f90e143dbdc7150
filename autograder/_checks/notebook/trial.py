"""The process in which the hand-in cell tries the zip. `afresh.py` starts it and watches its time.

It runs the cells with the grader's own runner, then the public checks, and reports what it finds.
"""

import ast
import contextlib
import errno
import linecache
import os
import pickle
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ..findings import Finding
from ..kernel.chance import replace_sources_of_chance
from ..kernel.runner import Notebook
from ..kernel.shell import make_shell, silence, skip_printing
from ..local import LocalAnswer
from ..outcomes import Calls, Outcome
from ..source.answer import AnswerOutline
from ..source.names import is_stub
from ..source.outline import role_of
from ..source.slicer import slice_of
from ..source.statements import module_name
from ..values import plain
from .afresh import Calling, CheckingQuestion, TrialRequest, TriedQuestion
from .live import Answers, public_checks
from .manifest import HOME, LIBRARY, read_manifest
from .versions import unpromised

_NOT_ANSWERED = Finding("not_answered", "`{question}` is not answered.")
_STUB = Finding("stub", "`{question}` is still a stub.")
_FAILS = Finding("fails", "`{question}` fails its public checks. {cause}")
_RAISED = Finding("raised", "`{question}` needs code that ends in {error} in {where}: {message}")
_STOPPED = Finding(
    "stopped",
    "`{question}` needs the statement in {where}, which crashed or did not finish in the grader's "
    "{seconds:g} s.",
)
_COMMAND = Finding("command", "`{question}` needs the command in {where}, which the grader skips.")
_READS_VARIABLE = Finding(
    "reads_variable",
    "`{question}` reads the notebook's variable `{name}`. Hidden checks pass their own data, of "
    "other sizes, so it should use its arguments alone.",
)
_CHANGED_LATER = Finding(
    "changed_later",
    "`{question}` counts as it stood at its last check cell, but a later cell changes it. If you "
    "mean the later value, put a check cell below that.",
)
_CHANGED_OBJECT = Finding(
    "changed_object",
    "`{question}` uses `{name}`, which {where} changes after the check cell. The grader finds it "
    "as it ends up.",
)
_FORBIDDEN_IN_HELPER = Finding(
    "forbidden_in_helper",
    "`{question}` may not use {module}, but calls another answer that does. Staff will decide "
    "whether that is allowed.",
)
_FORBIDDEN_SOURCE = Finding(
    "forbidden_source",
    "`{question}` is computed from data that {module} made, and {module} is forbidden in answers. "
    "Staff will decide whether that is allowed.",
)
_UNPROMISED = Finding(
    "unpromised",
    "`{question}` uses `{module}`, which is not among the packages that you may import. "
    "The grader may not have it.",
)

Tell = Callable[[Any], None]


def main() -> None:
    request: TrialRequest = pickle.load(sys.stdin.buffer)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def tell(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    trial = Trial(request, tell)
    for question in request.questions:
        tell(trial.try_answer(question))
    os._exit(0)  # A thread of the student's must not keep it alive.


class Trial:
    """Runs the notebook's cells as the grader will, and then tries each answer."""

    def __init__(self, request: TrialRequest, tell: Tell) -> None:
        """Runs the cells."""
        self.manifest, self.tell, plan = read_manifest(), tell, request.plan
        folder = Path.cwd()
        shell = make_shell(str(folder.parent))
        # As in the grader, loading the libraries is no part of any cell's time.
        for name in self.manifest.libraries:
            with contextlib.suppress(Exception):  # The cell that imports it says why.
                import_module(name)
        replace_sources_of_chance()
        silence()
        sys.excepthook = lambda *error: traceback.print_exception(*error, file=sys.__stderr__)
        skip_printing()
        _keep_to(folder.parent)
        sys.path.insert(0, str(folder))
        self.notebook = Notebook(shell, plan, tell)
        self._changed = self.notebook.run().changed

    def try_answer(self, name: str) -> TriedQuestion:
        self.tell(CheckingQuestion(name))
        outline, is_variable = self.notebook.outline, name in self.notebook.handout.variables
        tries = [AnswerOutline.at_checkpoint(outline, name)]
        if name in self._changed and not is_variable:
            tries.append(AnswerOutline(outline, name))
        checks = public_checks(name)
        reports = [(checks.run(_FreshAnswers(self, it)), it) for it in tries]
        report, code = min(reports, key=lambda each: bool(each[0].failures))
        warnings = list(self._what_did_not_run(code, is_variable or bool(report.failures)))
        if not code.is_answered or code.is_untouched:
            blank = _STUB if code.is_defined and not is_variable else _NOT_ANSWERED
            return TriedQuestion(
                name, False, warnings or [blank], "(it did not run)" if warnings else ""
            )
        texts = []
        if report.failures and not warnings:  # Code that did not run says more.
            cause = report.diagnosis.sentence() if report.diagnosis else ""
            warnings.append(_FAILS.having(cause=cause))
            texts = [it for it in report.failures.values() if it[1] and not report.failing_helpers]
        warnings += (it for it in self._what_public_checks_miss(code) if it != report.diagnosis)
        is_compared = is_variable and name not in self._changed
        value = [plain(self.notebook.namespace[name], lambda _: None)] if is_compared else []
        return TriedQuestion(
            name, not report.failures, warnings, _last_line(code), texts[:1], value
        )

    def _what_did_not_run(self, code: AnswerOutline, is_in_doubt: bool) -> Iterator[Finding]:
        """Warnings of code that an answer needs, and that failed or was skipped.

        For a function that passes, only a later definition of its own is worth a word.
        """
        notebook, failed = self.notebook, code.outline.failed
        every = [each for cell in notebook.plan.cells for each in notebook.statements(cell)]
        if check := code.outline.last_check(code.name):
            every = every[: every.index(check)]
        others = set(notebook.handout.questions).difference([code.name], notebook.handout.variables)
        made = slice_of(every, [code.name], dict(code.outline.ran), others).statements
        needed = [it for it in [*made, *code.statements] if is_in_doubt or code.name in it.binds]
        if statement := next((each for each in failed if each in needed), None):
            if why := failed[statement]:
                line = linecache.getline(why.where, why.line).strip()[:80]
                where = f"{why.where}, line {why.line} (`{line}`)"
                yield _RAISED.having(error=why.kind, where=where, message=why.message)
            else:
                yield _STOPPED.having(where=statement.place, seconds=self.manifest.cell_seconds)
        for statement in needed:
            if statement.binds and "getoutput" in statement.words:
                yield _COMMAND.having(where=statement.place)

    def _what_public_checks_miss(self, code: AnswerOutline) -> Iterator[Finding]:
        outline = code.outline
        yield from code.oversights()
        meant = self.manifest.may_read.get(code.name, [])
        for name in [each for each in code.variables_read if each not in meant]:
            # A constant is harmless, unless it stands where an argument should.
            if code.unused_parameters or not self._is_a_constant(code, name):
                yield _READS_VARIABLE.having(name=name)
        if code.name in self._changed and code.name in outline.handout.variables:
            yield _CHANGED_LATER
        for name, statement in code.changed_after_check().items():
            if name != code.name:
                yield _CHANGED_OBJECT.having(name=name, where=statement.place)
        if code.forbidden_in_helper:
            yield _FORBIDDEN_IN_HELPER.having(module=code.forbidden_in_helper)
        if code.forbidden_source:
            yield _FORBIDDEN_SOURCE.having(module=code.forbidden_source)
        elif not code.forbidden:
            reach = outline.reach(code.name, through_data=lambda each: not outline.is_given(each))
            libraries = [path for path in reach.libraries if not outline.in_own_module(path)]
            for module in unpromised(libraries, self.manifest.environment):
                yield _UNPROMISED.having(module=module)

    def _is_a_constant(self, code: AnswerOutline, name: str) -> bool:
        """Whether a variable is a constant: no array, no size of one, and no loop's leftover."""
        made = code.outline.reach(name)
        values = (self.notebook.namespace.get(each) for each in made.names)
        if any(role_of(value) == "data" and getattr(value, "ndim", 0) for value in values):
            return False
        statements = [statement for _, statement in made.statements if not statement.is_definition]
        return not any(each.loop_variables or _MEASURES & each.words for each in statements)


_MEASURES = {"len", "shape", "size"}


def _last_line(code: AnswerOutline) -> str:
    """An answer's last line, by which a student can tell whether the zip has their latest work."""
    own = [each for each in code.statements if each.node and not is_stub(each.node)]
    *earlier, last = ast.unparse(own[-1].node).split("\n") if own and own[-1].node else [""]
    return f"... {last.strip()}" if earlier else last.strip()


class _FreshAnswers(Answers):
    """The answers as the grader finds them."""

    def __init__(self, trial: Trial, code: AnswerOutline) -> None:
        super().__init__(trial.notebook.handout, trial.notebook.namespace)
        self._trial, self._code, self.outline = trial, code, code.outline
        self.modules = [module_name(path) for path in trial.notebook.plan.modules]

    def to_call(self, question: str, *arguments: Any, **options: Any) -> LocalAnswer:
        answer = _TimedAnswer(*arguments, **options)
        answer.prepare = partial(self._trial.notebook.prepare_for, question, self._code.at_end)
        answer.tell = self._trial.tell
        return answer


class _TimedAnswer(LocalAnswer):
    """An answer whose checks start from the grader's state, and whose calls are each timed."""

    prepare: Callable[[], None]
    tell: Tell

    def each(self, calls: Calls) -> list[Outcome]:
        self.prepare()
        return super().each(calls)

    def through(self, use: Callable[[Any], Any]) -> Outcome:
        self.prepare()
        return super().through(use)

    def _quietly(self, call: Callable[[], Any]) -> Any:
        self.tell(Calling())
        return super()._quietly(call)


_OF_THE_SYSTEM = ("/usr/lib", "/usr/share", "/etc", "/dev", "/proc", "/sys", "/System", "/Library")
_TAKES_A_PATH = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rename"}
_TAKES_A_PATH |= {"os.rmdir", "shutil.rmtree", "sqlite3.connect"}
_REFUSED = {"socket.getaddrinfo", "subprocess.Popen", "os.system", "os.fork", "os.exec"}


def _keep_to(scratch: Path) -> None:
    """Refuse what the grader's sandbox would: other files, the network and other programs.

    This is to show the student what they rely on. It guards against nobody.
    """
    matplotlib = sys.modules["matplotlib"]
    others = [matplotlib.get_cachedir(), os.environ.get("WINDIR"), os.devnull, *_OF_THE_SYSTEM]
    # An environment may lie inside the homework's folder, and that folder inside Python's own.
    sys.path[:] = [it for it in sys.path if "-packages" in it or not Path(it).is_relative_to(HOME)]
    folders = [scratch, LIBRARY, HOME / "tests", sys.prefix, sys.base_prefix, *sys.path, *others]
    # Links are not followed, since some installers link each package into the environment.
    allowed = [Path(os.path.abspath(folder)) for folder in folders if folder]
    allowed += [folder.resolve() for folder in allowed]
    at_home = [folder for folder in allowed if folder.is_relative_to(HOME) and folder != HOME]
    os.environ.update(HOME=str(scratch), USERPROFILE=str(scratch), TMPDIR=str(scratch))
    tempfile.tempdir = None

    def refuse(event: str, details: tuple[Any, ...]) -> None:
        if event in _REFUSED:
            raise PermissionError(errno.EPERM, "The grader allows no network and no other program")
        if event in _TAKES_A_PATH and not isinstance(details[0], int):
            path = Path(os.path.abspath(os.fsdecode(details[0] or ".")))
            if not any(map(path.is_relative_to, at_home if path.is_relative_to(HOME) else allowed)):
                raise FileNotFoundError(errno.ENOENT, "The grader has no such file", str(path))

    sys.addaudithook(refuse)
