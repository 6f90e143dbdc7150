"""What the outline says of one answer: its code, and what it calls, reads and imports."""

import ast
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .names import Definition, Import, is_stub, unused_parameters
from .outline import Outline, Reach
from .statements import Statement


@dataclass(frozen=True)
class AnswerOutline:
    outline: Outline
    name: str

    @property
    def is_defined(self) -> bool:
        return self.name in self.outline.latest

    @cached_property
    def is_answered(self) -> bool:
        return self.outline.is_answered(self.name)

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
        return [s for name, s in reached if name == self.name or isinstance(s.node, Definition)]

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
        binding = self.outline.binding(self.name)
        node = binding.statements[-1].node if binding else None
        return unused_parameters(node) if isinstance(node, ast.FunctionDef) else []

    @property
    def redefinition(self) -> Statement | None:
        """The definition that counts, if it replaced another that was more than a stub."""
        ran = (statement for statement, roles in self.outline.ran if self.name in roles)
        written = [s for s in ran if isinstance(s.node, Definition) and not is_stub(s.node)]
        binding = self.outline.binding(self.name)
        return (
            written[-1] if written[1:] and binding and written[-1] in binding.statements else None
        )

    @cached_property
    def forbidden(self) -> str | None:
        """A forbidden module that its code uses. Data that such a module made does not count."""
        return self._forbidden_in(self._reach) and self._forbidden_in(self._code_reach)

    @property
    def forbidden_source(self) -> str | None:
        """For a variable, a forbidden module that made data which it is computed from.

        Only a person can tell whether the module merely split the data, or did the work.
        """
        if not self._is_variable or self.forbidden or not self._forbidden_in(self._reach):
            return None
        own = self.outline.reach(self.name, through_data=lambda s: not self.outline.is_given(s))
        return self._forbidden_in(own)

    @property
    def _is_variable(self) -> bool:
        return self.name in self.outline.handout.variables

    @cached_property
    def _reach(self) -> Reach:
        return self.outline.reach(self.name)

    @cached_property
    def _code_reach(self) -> Reach:
        return self.outline.reach(self.name, through_data=lambda statement: False)

    def _forbidden_in(self, reach: Reach) -> str | None:
        for module in self.outline.handout.forbid:
            if any(f"{path}.".startswith(f"{module}.") for path in reach.libraries):
                return module
        return None
