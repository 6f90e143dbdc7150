"""Says which questions of a submission must be graded again after the course has changed.

The others keep their stored results. The whole must be what a fresh run would give, so this goes by
what an answer's result rests on:

- One that passes every check by itself rests on its own question alone.
- One that passes by follow-through rests on the earlier questions that it uses too.
- One that fails also rests on those that the student got wrong, since the reference stands in for
  them in a search, and on every earlier reference, which a diagnosis tries.
"""

import ast
from collections.abc import Collection
from typing import TYPE_CHECKING

from .._checks.source.answer import AnswerOutline
from .._checks.source.statements import Statement
from .._model.results import Earlier, notes

if TYPE_CHECKING:
    from .session import Session


class Reuse:
    """For a submission whose cells have just run."""

    def __init__(self, session: "Session", earlier: Earlier) -> None:
        self._earlier, self._questions = earlier, session.homework.autograded
        report, result = session.report, earlier.result
        self._code = {}
        for name in self._questions:
            self._code[name] = [AnswerOutline.at_checkpoint(report.outline, name)]
            if name in report.changed:
                self._code[name].append(AnswerOutline(report.outline, name))
        self._failed, self._not_plain = set[str](), set(report.changed)
        for name, answer in result["questions"].items():
            if not (answer["checks"] and all(check["passed"] for check in answer["checks"])):
                self._failed.add(name)
            if answer["follow_through"] or name in self._failed:
                self._not_plain.add(name)
        # Holds, notices and notes on answers are made from all the answers together.
        has_only_cell_notes = notes(result) == [*session.notes, *session.declined_notes]
        has_notices = any(finding.audience == "staff" for finding in result["findings"])
        self._is_possible = has_only_cell_notes and not (
            has_notices or self._may_keep_state() or self._uses_a_later_variable()
        )

    def to_grade(self, failing: Collection[str]) -> set[str]:
        """The questions to grade, given those of the changed ones that now fail a check."""
        if not self._is_possible:
            return set(self._questions)
        names, not_plain = list(self._questions), self._not_plain.union(failing)
        chosen = set(self._earlier.changed)
        felt_in_a_search = not_plain | self._earlier.new_references
        for at, name in enumerate(names):
            before = chosen.intersection(names[:at])
            uses_one = name in not_plain and before & self._used_by(name)
            if uses_one or (name in self._failed and before & felt_in_a_search):
                chosen.add(name)
        # Follow-through and the search need to see how these earlier answers behave.
        for at, name in reversed(list(enumerate(names))):
            if name in chosen and name in not_plain:
                chosen |= (self._failed | self._used_by(name)).intersection(names[:at])
        return chosen

    def _used_by(self, name: str) -> set[str]:
        question = self._questions[name]
        used = {*question.builds_on, *question.answers_needed}
        for code in self._code[name]:
            used |= code.calls | code.variables_used
        return used

    def _uses_a_later_variable(self) -> bool:
        return any(
            not code.variables_used.issubset(question.earlier)
            for name, question in self._questions.items()
            for code in self._code[name]
        )

    def _may_keep_state(self) -> bool:
        """Whether calling one answer may change what another returns, as through a global list."""
        statements: set[Statement] = set()
        for name, question in self._questions.items():
            for code in [] if question.is_variable else self._code[name]:
                reach = code.outline.reach(name, through_answers=True)
                statements.update(statement for _, statement in reach.statements)
        return not all(_is_stateless(statement.node) for statement in statements)


def _is_stateless(node: ast.stmt | None) -> bool:
    """Whether a statement makes nothing in which one call could leave something for the next."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Assign(_, value) | ast.AnnAssign(_, _, value):
            return _is_immutable(value)
        case ast.ClassDef(decorator_list=[]):
            return all(map(_is_stateless, node.body))
        case ast.FunctionDef(decorator_list=[]):
            defaults = [*node.args.defaults, *node.args.kw_defaults]
            return all(map(_is_immutable, defaults)) and not any(map(_writes_out, ast.walk(node)))
    return False


def _is_immutable(value: ast.expr | None) -> bool:
    """What a name in it holds is judged by that name's own statement."""
    parts = ast.walk(value) if value else ()
    kinds = ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.UnaryOp, ast.BinOp
    return all(isinstance(part, kinds) for part in parts if isinstance(part, ast.expr))


def _writes_out(node: ast.AST) -> bool:
    match node:
        case ast.Global() | ast.Name("globals" | "setattr" | "open" | "exec"):
            return True
        case ast.Attribute(owner, _, ast.Store()):
            return not (isinstance(owner, ast.Name) and owner.id == "self")
    return False
