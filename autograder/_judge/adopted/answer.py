"""One answer to an adopted question: how its tests went, why they failed, and any doubt."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ..._adopted.suite import Suite, strings_in
from ..._checks.findings import Finding
from ..._checks.source.names import Import, has_blank
from ..._checks.source.slicer import Slice, slice_of
from ..._checks.source.statements import Statement
from ..._model.results import Block, Span
from ..._protocol.messages import Failed
from .. import causes
from ..cell_report import LONGEST_CODE, block_of
from ..doubts import Doubt, Loss, common_doubts
from ..environment import has_no_way_out, unmet_needs
from .program import Function, Program
from .session import verdicts
from .solution import Solved

CELL_FAILED = Finding(
    "cell_failed", "Code that this answer needs did not run, because of {error}{place}."
)
_CELL_STOPPED = Finding("cell_stopped", "Code that this answer needs {how}{place}.")
_TEST_STOPPED = Finding("test_stopped", "When it was tested, the code {how}.")


class AdoptedAnswer:
    """One answer to an adopted question after its tests have run: verdicts, code and cause."""

    def __init__(self, suite: Suite, program: Program, solved: Solved | None) -> None:
        """`solved` is the same question in the solution, if that is known."""
        session, self._program, self.solved = program.session, program, solved
        self.suite, self._session, self._report = suite, session, session.report
        self.sources = session.sources
        self.run = session.runs[suite.name]
        self.verdicts = verdicts(suite, self.run)
        self.is_right = all(verdict.passed for verdict in self.verdicts)
        self._given = session.planner.given
        self._own_files = suite.files.difference(session.asked.released)
        self._failures = [failed for verdict in self.verdicts for failed in verdict.failures]

    @cached_property
    def _at(self) -> Statement | None:
        """The last statement before its test, or None where that ran at the end."""
        if not (at := self.run.at):
            return None
        order = {cell: index for index, cell in enumerate(self._session.plan.cells)}
        last = order[at.cell], at.line
        before = [it for it in self._report.statements if (order[it.where], it.first) <= last]
        return before[-1] if before else None

    @cached_property
    def statements(self) -> list[Statement]:
        """The answer's own statements: those since the last check that set its test's names."""
        timeline = set(self._program.timeline(self.suite.name))  # Other notebooks do not count.
        before = [each for each in self._report.before(self._at) if each in timeline]
        others = {name for each in before for name in each.binds} - self.suite.reads
        made = slice_of(before, self.suite.reads, stop_at=others).statements
        made = [each for each in made if not isinstance(each.node, Import)]
        if made and self._at:
            checks = [at for at, it in enumerate(before[: before.index(made[0])]) if it.checked]
            made = [each for each in made if before.index(each) > max(checks, default=-1)]
        return made[::-1]

    @cached_property
    def functions(self) -> list[Function]:
        """The functions in the student's .py files that this question is about."""
        if not self._session.plan.modules:
            return []
        every = [it for it in self._program.functions(self.suite.name).values() if it.key[0]]
        if self.solved:
            return [each for each in every if each.key in (self.solved.own or self.solved.reach)]
        return [each for each in every if set(each.name.split(".")) <= self.suite.reads]

    def listing(self, also: Sequence[Function], spans: Sequence[Span]) -> tuple[str, list[Block]]:
        """The code to show for this answer, and where each part of it comes from.

        It includes the functions in `also`, and the cells that hold the `spans`.
        """
        plan, parts = self._session.plan, dict[str, Block]()
        named = {each.where for each in self.statements} | {span["where"] for span in spans}
        for where, source in plan.cells.items():
            if where in named:
                skipped = len(source) - len(source.lstrip("\n"))
                parts[source.strip("\n")] = block_of(source.strip("\n"), where, 1 + skipped)
        functions = dict.fromkeys(each for each in [*also, *self.functions] if each.key[0])
        for function in sorted(functions, key=lambda it: not _holds_any(it.alone, spans)):
            text = self.sources.code([function.alone])
            parts[text] = block_of(text, *function.place)
        return "\n\n".join(parts)[:LONGEST_CODE], list(parts.values())

    @property
    def fails_in_public(self) -> bool:
        cases = zip(self.suite.cases, self.verdicts, strict=True)
        return any(not (it.passed or case.is_hidden or it.is_in_hidden_part) for case, it in cases)

    @property
    def replaced(self) -> str:
        """The name of something that a passed test relies on and the notebook replaced, or ""."""
        passed = (it for index, it in self.run.cases.items() if self.verdicts[index].passed)
        return next((each.replaced for each in passed if each.replaced), "")

    @property
    def lacks(self) -> list[Finding]:
        """What this machine lacked while its tests ran."""
        failures = (failed for failed in self._failures if not self._was_never_made(failed))
        return [lack for failed in failures if (lack := self.sources.lack(failed))]

    def doubts(self) -> Iterator[Doubt]:
        """Why the answer may be right although it failed, the surest first."""
        session, run, lacks = self._session, self.run, self.lacks
        for writer in self._writers:
            lacks += unmet_needs(session, self._needs._replace(statements=[writer]), ())
        every = self._report.statements
        absent = (self.suite.reads & self._needs.unbound).difference(*(it.binds for it in every))
        if self.solved:  # The test sets some of its names itself.
            absent &= {name for each in self.solved.needed for name in each.binds}
        stubs = {name for each in self.statements for name in each.binds}
        stubs = stubs.difference(*(each.binds for each in every if not has_blank(each.node)))
        loss = Loss(
            question=self.suite.name,
            checked_as=self.suite.stem,
            names=self._names,
            at=[self._at],
            is_attempted=self.is_answered,
            is_absent=bool(absent) and not self.statements,
            unanswered=absent if self.is_answered else absent | stubs,
            fails_in_public=self.fails_in_public,
            lacks=lacks if self.is_answered else [],
            statements=self.statements,
            uses_a_file=bool(self.suite.files) and self.is_answered,
        )
        yield from (
            it for it in common_doubts(session, loss) if not self._spares_the_solution(it[0])
        )
        was_wrong = not all(verdict.passed for verdict in self.verdicts[: len(run.cases)])
        if run.halt and not (was_wrong or has_no_way_out(self._needs.statements)):
            yield causes.LIMIT, _TEST_STOPPED.having(how=run.halt).sentence()

    def _spares_the_solution(self, doubt: Finding) -> bool:
        """Whether a doubt is about a skipped command of the handout, which the solution does
        without.
        """
        if not (self.solved and doubt.place and doubt.name == causes.COMMAND.name):
            return False
        return (
            self.sources.line(doubt.place.where, doubt.place.line).strip()
            in self._session.planner.handout_lines
        )

    def notices(self) -> Iterator[Doubt]:
        """Notices for staff where the tool's score stands but may be unfair.

        Each comes with the words that name the question, or the part of it.
        """
        name = f"`{self.suite.name}`"
        if self.cause and self.cause.id == causes.TESTED_AT_THE_END.id:
            yield causes.TESTED_AT_THE_END, name
        traps = (each.notice for each in self.verdicts if each.notice and self.is_answered)
        for notice in dict.fromkeys(traps):
            is_whole = len(self.verdicts) == 1 or notice == self.cause
            yield notice, name if is_whole else f"part of {name} (that needs an override)"

    def _was_never_made(self, failed: Failed) -> bool:
        """Whether the test lacks the student's own file, which no code got as far as writing."""
        is_tests_own = failed.lack == "file" and not failed.where and bool(self._own_files)
        return is_tests_own and (not self._writers or bool(self._stops))

    @cached_property
    def is_answered(self) -> bool:
        """Whether the student attempted the question.

        If in doubt they did, so its checks are shown.
        """
        if self.suite.name in self._session.work.unanswered:
            return self.is_right or self.suite.score(self.verdicts) > 0
        if self.is_right:
            return True
        if not self.statements:
            return not self._is_left_blank()
        blanks = [each for each in self.statements if has_blank(each.node)]
        own = [each for each in self.statements if each.fingerprint not in self._given]
        return not blanks or bool(own if self._given else len(blanks) < len(self.statements))

    def _is_left_blank(self) -> bool:
        """Whether an answer with no statements of its own is still a stub, as in a .py file."""
        if self.functions:
            theirs = self.solved.functions if self.solved else {}
            own = [
                it
                for it in self.functions
                if it.key not in theirs or it.text != theirs[it.key].text
            ]
            return bool(own) and all(has_blank(it.node) or it.only_raises for it in own)
        stretch = self._program.stretch(self._program.timeline(self.suite.name))
        is_stub = any(has_blank(each.node) for each in stretch)
        return is_stub and not any(map(self._program.is_own, stretch))

    @cached_property
    def _writers(self) -> list[Statement]:
        """The statements that name a file which the test reads, and so may write it."""
        before = self._report.before(self._at) if self._own_files else []
        texts = {each: " ".join(strings_in(each.node)) for each in before if each.node}
        return [it for it, text in texts.items() if any(file in text for file in self._own_files)]

    @property
    def _names(self) -> set[str]:
        return self.suite.reads.union(*(each.names.reads for each in self._writers))

    @cached_property
    def _needs(self) -> Slice:
        return self._report.needs(self._names, self._at)

    def _set_again(self) -> Statement | None:
        """The handout's later statement that may have overwritten the answer before it was tested.

        That can happen only where the answer's check cell did not run.
        """
        if self.run.at or self.suite.stem not in self._session.homework.checked_in_cells:
            return None
        for name in sorted(self.suite.reads):
            setting = [each for each in self._report.statements if name in each.binds]
            if len({each.where for each in setting}) > 1:
                last = setting[-1]
                is_handouts = not self._given or last.fingerprint in self._given
                if is_handouts and not isinstance(last.node, Import):
                    return last
        return None

    @cached_property
    def _stops(self) -> list[Statement]:
        """The failures that kept code which the answer needs from running, earliest first."""
        needed = [*self._needs.statements[::-1], *self._writers]
        return list(filter(None, map(self._report.stopped_by, needed)))

    @cached_property
    def cause(self) -> Finding | None:
        if self.is_right or not self.is_answered:
            return None
        if all(traps := [each.notice for each in self.verdicts if not each.passed]):
            return traps[0]
        if self.run.halt:
            return _TEST_STOPPED.having(how=self.run.halt)
        for stop in self._stops:
            why = self._report.outline.failed[stop]
            if error := why.parameters.get("error"):
                return CELL_FAILED.having(error=error).at(why.place)
            if loss := self._session.losses.get(stop.where):
                return _CELL_STOPPED.having(how=loss).at(why.place)
        if later := self._set_again():
            return causes.TESTED_AT_THE_END.at(self.sources.place(later.where, later.first))
        return None

    @property
    def exception(self) -> Finding | None:
        """The first exception that a test met in the student's own code."""
        raised = (self.sources.raised(failed) for failed in self._failures)
        return next((each.finding for each in raised if each.place), None)


def _holds_any(statement: Statement, spans: Sequence[Span]) -> bool:
    lines = range(statement.first, statement.last + 1)
    return any(span["where"] == statement.where and span["line"] in lines for span in spans)
