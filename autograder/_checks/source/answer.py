"""The outline of one answer: what it calls and reads, and which `forbid` rule it breaks."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..findings import Finding
from .names import Definition, Import, Names, dotted, is_unfinished, unused_parameters
from .outline import Outline, Reach
from .statements import Statement, changed_in_place, fingerprint

LOOPS = "loops"
_REDEFINED = Finding("redefined", "`{name}` is defined {places}. The one in {last} counts.")
_REDEFINED_HELPER = Finding(
    "redefined",
    "`{name}` is defined {places}. `{user}` uses the one in {last}. Rename or delete one.",
)
STUB_METHOD = Finding("stub_method", "The method `{name}.{method}` is still a stub.")
_LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.comprehension)


def is_rule(rule: object) -> bool:
    if not isinstance(rule, str):
        return False
    return (
        rule[1:].isidentifier() if rule[:1] == "." else all(map(str.isidentifier, rule.split(".")))
    )


def in_words(rule: str) -> Finding:
    """A `forbid` rule as a student reads it. The finding's id is the rule itself."""
    if rule == LOOPS:
        return Finding(rule, "a loop or a comprehension")
    if rule.startswith("."):
        return Finding(rule, f"the method `{rule}`")
    return Finding(rule, f"the built-in `{rule}`" if hasattr(builtins, rule) else rule)


def first_broken(
    rules: Sequence[str], outline: Outline, statements: Iterable[Statement], paths: Iterable[str]
) -> Finding | None:
    """The first `forbid` rule that these statements break. `paths` are all that they import."""
    needs_code = any(rule == LOOPS or rule[0] == "." or hasattr(builtins, rule) for rule in rules)
    own = [(each, node) for each in statements if needs_code for node in _own_code(each, outline)]
    for rule in rules:
        if rule == LOOPS:
            found = any(isinstance(part, _LOOPS) for _, node in own for part in ast.walk(node))
        elif rule.startswith("."):
            found = _uses_method(rule[1:], own, outline)
        elif hasattr(builtins, rule):
            readers = (statement for statement, node in own if rule in Names(node).reads)
            is_read = any(not outline.defines(rule, statement) for statement in readers)
            found = is_read or f"builtins.{rule}" in paths
        else:
            found = any(f"{path}.".startswith(f"{rule}.") for path in paths)
        if found:
            return in_words(rule)
    return None


def _own_code(statement: Statement, outline: Outline) -> Iterator[ast.stmt]:
    """A statement's code, less the functions and methods that came with the handout."""
    if statement.node and not outline.is_given(statement):
        parts = (
            statement.node.body if isinstance(statement.node, ast.ClassDef) else [statement.node]
        )
        yield from (part for part in parts if fingerprint(part) not in outline.handout.given)


def _uses_method(name: str, own: list[tuple[Statement, ast.stmt]], outline: Outline) -> bool:
    parts = [(statement, part) for statement, node in own for part in ast.walk(node)]
    is_own_method = any(isinstance(part, Definition) and part.name == name for _, part in parts)
    for statement, part in parts:
        if isinstance(part, ast.Attribute) and part.attr == name and type(part.ctx) is ast.Load:
            root, *rest = dotted(part.value).split(".")
            # `np.sort` is a function, and `np.ndarray.sort` a method.
            is_of_a_class = bool(rest) and (rest[-1] == "ndarray" or rest[-1].istitle())
            is_function = outline.is_module(root, statement) and not is_of_a_class
            if not is_function and not (is_own_method and root == "self"):
                return True
    return False


@dataclass(frozen=True)
class AnswerOutline:
    """What can be read off one answer's code: what it defines, calls, reads and must not use.

    `name` is the question's, and `outline` is that of the whole notebook.
    """

    outline: Outline
    name: str
    at_end: bool = True
    """Whether `outline` has the names as they end up, and not as at the answer's checkpoint."""

    @classmethod
    def at_checkpoint(cls, outline: Outline, name: str) -> "AnswerOutline":
        return cls(outline.seen_by(name), name, at_end=False)

    @property
    def is_defined(self) -> bool:
        return self.name in self.outline.latest

    @cached_property
    def is_answered(self) -> bool:
        return self.outline.is_answered(self.name)

    @property
    def is_untouched(self) -> bool:
        """Whether the answer is still the handout's scaffolding, with no helper added."""
        own = [s for s in self.statements if not self.outline.is_given(s)]
        return not own and self._definition is not None and self._definition.is_definition

    @property
    def has_a_typed_value(self) -> bool:
        """Whether it is a variable that is made from no other variable, as `2 / 3` is."""
        reads = ((name, each) for each in self._inputs for name in each.names.reads)
        data = (name for name, each in reads if not self.outline.is_module(name, each))
        return self._is_variable and all(hasattr(builtins, name) for name in data)

    @cached_property
    def failed_definition(self) -> Statement | None:
        """The statement that would have answered it, had it run."""
        failed = [each for each in self.outline.failed if self.name in each.binds]
        return failed[-1] if failed and not self.is_answered else None

    @property
    def statements(self) -> list[Statement]:
        """The student's own helpers, and then the answer."""
        if self.failed_definition:
            return [self.failed_definition]
        reached = sorted(self._reach.statements, key=lambda each: (each[0] == self.name, each[0]))
        shown = [s for name, s in reached if name == self.name or isinstance(s.node, Definition)]
        shown = [
            each for each in shown if not (self.is_in_a_file and isinstance(each.node, Import))
        ]
        # A table is seldom made in one statement.
        steps = [s for s in reversed(self._inputs) if not self.outline.is_given(s) and s.node]
        return list(dict.fromkeys([*(s for s in shown if s not in steps), *steps]))

    @property
    def names(self) -> list[str]:
        """The notebook's names that it or its helpers use, but for other questions."""
        return sorted(self._reach.names.difference(self.outline.handout.questions))

    @property
    def calls(self) -> set[str]:
        """The other questions whose answers it may depend on."""
        others = set(self.outline.handout.questions) - {self.name}
        if self._is_variable and self._reach.names != {self.name}:
            # A loop may fill the list that it is computed from, and no binding shows that.
            return others
        return others & self.outline.reach(self.name, through_answers=True).names

    @property
    def variables_used(self) -> set[str]:
        """For a variable, the other variables that it is computed from."""
        reads = set().union(*(each.names.reads for each in self._inputs))
        return reads.intersection(self.outline.handout.variables) - {self.name}

    @property
    def undefined(self) -> dict[str, Any]:
        """The names that it needs and that a failed statement was to bind, each with why."""
        return {
            name: why
            for statement, why in self.outline.failed.items()
            for name in self.names
            if name in statement.binds and name not in self.outline.latest
        }

    @property
    def variables_read(self) -> list[str]:
        """The notebook's variables that a function reads, where it should use its arguments."""
        names = sorted(self._code_reach.names.difference(self.outline.handout.questions))
        bindings = {name: self.outline.binding(name) for name in names if not self._is_variable}
        return [
            name
            for name, binding in bindings.items()
            # What is imported, such as `np.c_` or `math.pi`, is no data of the notebook's.
            if binding
            and not binding.is_code
            and not isinstance(binding.statements[-1].node, Import)
        ]

    @property
    def draws_random_numbers(self) -> bool:
        return any("random" in path.split(".")[:2] for path in self._code_reach.libraries)

    @property
    def unused_parameters(self) -> list[str]:
        node = self._definition and self._definition.node
        return unused_parameters(node) if isinstance(node, ast.FunctionDef) else []

    @property
    def lacks_a_return(self) -> bool:
        """Whether it is a plain function in which no `return` has a value."""
        node = self._definition and self._definition.node
        if not isinstance(node, ast.FunctionDef):
            return False
        return not any(isinstance(part, ast.Return) and part.value for part in ast.walk(node))

    def changed_after_check(self, with_data: bool = False) -> dict[str, Statement]:
        """The objects, classes and own modules that it uses, and that are changed in place later.

        No checkpoint can undo that. The answer itself is among them, if it is an object.
        `with_data` adds plain data, for an answer whose checkpoint has put none back.
        """
        outline, check = self.outline, self.outline.checkpoint(self.name)
        if not (check and self.name in check.checked):
            return {}
        ran = [statement for statement, _ in outline.ran]
        found = {}
        for statement in ran[ran.index(check) :]:
            for name in self._code_reach.names.intersection(changed_in_place(statement)):
                if (binding := outline.binding(name)) and (with_data or binding.role != "data"):
                    if all(
                        map(
                            outline.in_own_module,
                            binding.statements[-1].names.imports.get(name, []),
                        )
                    ):
                        found[name] = statement
        return found

    def oversights(self) -> Iterator[Finding]:
        """Tips on functions that are defined twice, and on methods that are still stubs."""
        outline = self.outline
        reached = {name: it for name, it in self._code_reach.statements if it.is_definition}
        for name, last in reached.items():
            if last.where in outline.modules:
                every = outline.modules.makers(last.where, name)
            else:
                every = [statement for statement, roles in outline.ran if name in roles]
            written = [it for it in every if it.is_definition and not outline.is_blank(name, it)]
            if len(written) > 1:
                places = ", and ".join(f"in {each.place}" for each in written[-3:])
                is_one_cell = all(each.where == last.where for each in written)
                finding = _REDEFINED if name == self.name else _REDEFINED_HELPER
                counting = f"line {last.first}" if is_one_cell else last.where
                yield finding.having(name=name, places=places, last=counting, user=self.name)
            if name == self.name and isinstance(last.node, ast.ClassDef) and self.is_answered:
                # A later statement may set one, as `Model.fit = fit` does.
                later = [it.node for it in self.statements if it.node and name in it.changes]
                for method in filter(is_unfinished, last.node.body):
                    if not any(repr(method.name) in ast.dump(each) for each in later):
                        yield STUB_METHOD.having(name=name, method=method.name)

    @cached_property
    def forbidden(self) -> Finding | None:
        """What its code uses that is forbidden. Data that such a thing made does not count."""
        if not self._rules:
            return None
        changes = (each for each in self._inputs if self.name in each.changes)
        return self._broken(self._rules, self._code_reach, changes)

    @property
    def forbidden_source(self) -> Finding | None:
        """For a variable, something forbidden that made data which it is computed from.

        Only a person can tell whether that merely split the data, or did the work.
        """
        if not self._is_variable or not self._rules or self.forbidden:
            return None
        own = self.outline.reach(self.name, through_data=lambda s: not self.outline.is_given(s))
        return self._broken(self._rules, own, self._inputs)

    @property
    def forbidden_in_helper(self) -> Finding | None:
        """What this question forbids, in another answer that it calls and that may do the work."""
        rules = self.outline.handout.forbid_in.get(self.name)
        if not rules or self.forbidden or self._is_variable:
            return None
        return self._broken(
            rules, self.outline.reach(self.name, through_answers=True, through_data=lambda _: False)
        )

    @property
    def is_in_a_file(self) -> bool:
        binding = self.outline.binding(self.name)
        is_in_cell = binding and self._definition is binding.statements[-1]
        return self.name in self.outline.handout.homes and not is_in_cell

    @property
    def _definition(self) -> Statement | None:
        binding = self.outline.binding(self.name)
        return self.outline.definition(self.name, binding.statements[-1]) if binding else None

    @property
    def _rules(self) -> list[str]:
        return [*self.outline.handout.forbid, *self.outline.handout.forbid_in.get(self.name, [])]

    @cached_property
    def _inputs(self) -> list[Statement]:
        return self.outline.inputs(self.name) if self._is_variable else []

    @property
    def _is_variable(self) -> bool:
        return self.name in self.outline.handout.variables

    @cached_property
    def _reach(self) -> Reach:
        return self.outline.reach(self.name)

    @cached_property
    def _code_reach(self) -> Reach:
        return self.outline.reach(self.name, through_data=lambda statement: False)

    def _broken(
        self, rules: list[str], reach: Reach, more: Iterable[Statement] = ()
    ) -> Finding | None:
        statements = [*(statement for _, statement in reach.statements), *more]
        return first_broken(rules, self.outline, statements, reach.libraries)
