"""One question of an otter assignment: its points, what the student reads, and any doubt."""

import hashlib
from collections.abc import Iterator
from functools import cached_property

from ..._checks.findings import Finding
from ..._checks.source.names import Import
from ..._checks.source.statements import Statement
from ..._otter.readers import add_up
from ..._otter.suite import Suite
from ..._protocol.messages import Failed
from ..._store.records import CheckResult, QuestionResult
from .. import causes
from ..cell_report import LONGEST_CODE, Sources
from ..doubts import has_no_way_out, passed_in_saved_outputs
from ..result import cause_record
from .commands import gives_one_of, may_make_files
from .plan import OtterPlanner
from .reach import Reach, is_blank
from .session import OtterSession, Stop
from .verdicts import Verdict, verdicts

_CELL_FAILED = Finding("cell_failed", "Code that it needs did not run, because of {error}{place}.")
_CELL_STOPPED = Finding("cell_stopped", "Code that it needs {how}{place}.")
_TEST_STOPPED = Finding("test_stopped", "When it was tested, the code {how}.")


class OtterQuestion:
    def __init__(
        self,
        suite: Suite,
        session: OtterSession,
        reach: Reach,
        sources: Sources,
        planner: OtterPlanner,
    ) -> None:
        self._suite, self._session, self._reach, self._sources = suite, session, reach, sources
        self._run = session.runs[suite.name]
        self._verdicts = list(verdicts(suite, self._run))
        self._is_right = all(verdict.passed for verdict in self._verdicts)
        self._answer = reach.answer(suite.reads, self._run.at)
        self._given, self._has_check_cell = planner.given, suite.stem in planner.checked
        self._own_files = suite.files.difference(planner.asked.released)

    def result(self, shows_hidden: bool) -> QuestionResult:
        suite, cause = self._suite, self._cause
        checks = [self._check(*each, shows_hidden) for each in enumerate(self._verdicts)]
        score = add_up(suite.test, [verdict.passed for verdict in self._verdicts])
        is_whole = suite.test.all_or_nothing and any(each["passed"] for each in checks)
        pattern = "It earns points only if every check passes." * (is_whole and not self._is_right)
        lines = ["All checks passed." * self._is_right, cause.sentence() if cause else "", pattern]
        for check in checks:
            if check["message"]:
                kind = "Public" if check["public"] else "Hidden"
                verdict = "passed" if check["passed"] else "failed"
                lines.append(f"{kind} check {verdict} ({check['name']}): {check['message']}")
        cells = dict.fromkeys(self._session.plan.cells[each.where] for each in self._answer)
        outputs = ascii([verdict.output for verdict in self._verdicts]).encode()
        return {
            "score": score,
            "max_score": suite.points,
            "message": "\n".join(filter(None, lines)) if self._is_answered else "Not answered.",
            "diagnosis": cause.sentence() if cause else None,
            "cause": cause_record(cause) if cause else None,
            "deductions": [],
            "pattern": pattern * self._is_answered,
            "answered": self._is_answered,
            "checks": checks,
            "follow_through": [],
            "remarks": [],
            "code": "\n\n".join(source.strip("\n") for source in cells)[:LONGEST_CODE],
            "outputs": None if self._is_right else hashlib.sha256(outputs).hexdigest()[:12],
        }

    def doubts(self) -> Iterator[tuple[Finding, str]]:
        """Why the answer may be right although it failed, the surest first, and where to look."""
        work, run = self._session.work, self._run
        if self._is_right:
            return
        if self._is_answered:
            for command in self._commands():
                yield causes.COMMAND.at(self._sources.place(command.where, command.first)), ""
            for failed in self._failures:
                if (lack := self._sources.lack(failed, True)) and not self._was_never_made(failed):
                    yield lack, ""
            for where, stop in self._stops:
                if lack := stop.failed and self._sources.lack(stop.failed, True):
                    yield lack, ""
                elif stop.loss and not self._is_endless(where):
                    yield causes.LIMIT.at(self._sources.place(where, stop.line)), ""
            was_wrong = not all(verdict.passed for verdict in self._verdicts[: len(run.cases)])
            if run.halt and not (was_wrong or self._is_endless()):
                yield causes.LIMIT, _TEST_STOPPED.having(how=run.halt).sentence()
        for name in sorted(self._suite.reads & work.other_answers.keys()):
            yield (
                causes.OTHER_FILE,
                f"{work.name} was graded, and {work.other_answers[name]} was not.",
            )
        if not self._is_answered and work.unread:
            yield causes.UNREAD_FILE, f"Open {work.unread[0]}."
        cases = zip(self._suite.test.test_cases, self._verdicts, strict=True)
        if any(not (case.hidden or verdict.passed) for case, verdict in cases):
            if passed_in_saved_outputs(work, self._suite.name, self._suite.stem):
                yield causes.PASSED_THERE, ""

    def _commands(self) -> Iterator[Statement]:
        """The commands that were not run, and may be why it fails."""
        read = self._suite.reads.union(*(each.names.reads for each in self._needs))
        failures = [*self._failures, *(stop.failed for _, stop in self._stops if stop.failed)]
        lacks_a_file = any(it.lack == "file" for it in failures)
        for each in reversed(self._reach.before(self._run.at)):
            is_source = each in self._needs and gives_one_of(each, read)
            if is_source or ((lacks_a_file or each in self._writers) and may_make_files(each)):
                yield each

    def _was_never_made(self, failed: Failed) -> bool:
        """Whether the test lacks the student's own file, which no code got as far as writing."""
        is_tests_own = failed.lack == "file" and not failed.where and bool(self._own_files)
        return is_tests_own and (not self._writers or bool(self._stops))

    def _check(self, index: int, verdict: Verdict, shows_hidden: bool) -> CheckResult:
        case = self._suite.test.test_cases[index]
        lines = [case.success_message if verdict.passed else case.failure_message]
        if verdict.passed:
            pass
        elif index >= len(self._run.cases):
            lines.append("It was stopped." if index == len(self._run.cases) else "It was not run.")
        elif shows_hidden or not case.hidden:
            lines.append(verdict.shown)
        else:
            kinds = [self._sources.raised(failed).kind for failed in verdict.failures]
            is_wrong = kinds[:1] in ([], ["AssertionError"])
            lines.append("The result is not as expected." if is_wrong else f"It raised {kinds[0]}.")
        return {
            "name": str(case.name),
            "public": not case.hidden,
            "points": round(float(case.points), 5),
            "passed": verdict.passed,
            "message": "\n".join(str(line) for line in lines if line),
        }

    @cached_property
    def _is_answered(self) -> bool:
        """What cannot be told counts as answered, so that its checks are shown."""
        if self._is_right or not self._answer:
            return True
        blanks = [each for each in self._answer if is_blank(each)]
        own = [each for each in self._answer if each.fingerprint not in self._given]
        return not blanks or bool(own if self._given else len(blanks) < len(self._answer))

    @cached_property
    def _needs(self) -> list[Statement]:
        return self._reach.needs(self._suite.reads, self._writers, self._run.at)

    @cached_property
    def _writers(self) -> list[Statement]:
        return self._reach.naming(self._own_files, self._run.at)

    @cached_property
    def _failures(self) -> list[Failed]:
        return [failed for verdict in self._verdicts for failed in verdict.failures]

    def _set_again(self) -> Statement | None:
        """What may have replaced the answer, where its check cell did not run."""
        if self._run.at or not self._has_check_cell:
            return None
        for name in sorted(self._suite.reads):
            setting = [each for each in self._reach.before(None) if name in each.binds]
            if len({each.where for each in setting}) > 1 and not isinstance(
                setting[-1].node, Import
            ):
                if not self._given or setting[-1].fingerprint in self._given:
                    return setting[-1]
        return None

    @cached_property
    def _stops(self) -> list[tuple[str, Stop]]:
        """The cells that ended before a statement that it needs, the first first."""
        if not self._session.stops:
            return []
        found = {
            each.where: stop for each in self._needs if (stop := self._reach.stop_before(each))
        }
        return list(found.items())[::-1]

    def _is_endless(self, cell: str = "") -> bool:
        return has_no_way_out([*self._needs, *self._reach.in_cell(cell)])

    @cached_property
    def _cause(self) -> Finding | None:
        if self._is_right or not self._is_answered:
            return None
        if all(each.passed or each.is_numpys_spelling for each in self._verdicts):
            return causes.NUMPYS_SPELLING
        if self._run.halt:
            return _TEST_STOPPED.having(how=self._run.halt)
        for where, stop in self._stops:
            if stop.failed:
                return self._sources.explained(stop.failed, _CELL_FAILED)
            return _CELL_STOPPED.having(how=stop.loss).at(self._sources.place(where, stop.line))
        if later := self._set_again():
            return causes.TESTED_AT_THE_END.at(self._sources.place(later.where, later.first))
        return None
