"""The outline of a student's code: which statements make each name, and what they lead to.

The judge, the sandbox and the hand-in cell each build one, by recording the statements that ran.
"""

import ast
import builtins
import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from types import ModuleType
from typing import Any, Literal, NamedTuple

from ..values import kind_of, walk
from ..values.table import OBJECTS
from .names import Import, Names, is_stub
from .slicer import slice_of
from .statements import Statement, module_name, split

HANDOUT_IMPORTS = "the handout's imports"
"""Stands for a cell's name. They run first, so that a notebook of bare definitions has them."""
FILE_IMPORTS = "the homework's files"
"""Stands for a cell's name. It runs last, and imports the answers that live in .py files."""


class HandoutFacts(NamedTuple):
    """All that an outline needs of the assignment. Students may see it."""

    questions: list[str]
    variables: list[str]
    """The questions that ask for a value, and not for a function or a class."""
    forbid: list[str]
    imports: str
    given: list[int]
    """The fingerprints of the handout's own statements and methods, and those of its files."""
    forbid_in: dict[str, list[str]]
    """The further rules of single questions."""
    homes: dict[str, str]
    """The path of the .py file of each question that lives in one."""
    has_tables: bool
    """Whether the course uses pandas. If not, an answer's tables count as arrays."""
    experiments: list[int]
    """The checksums of the handout's cells that grading skips."""

    @property
    def file_imports(self) -> str:
        return "\n".join(f"from {module_name(path)} import {q}" for q, path in self.homes.items())


Role = Literal["function", "module", "data", "object"]
"""What a name holds. A class counts as a function, and a fitted model as an object."""

_NOTEBOOK = ""
_LONGEST_PATH = 200


def role_of(value: Any) -> Role:
    if isinstance(value, ModuleType):
        return "module"
    if callable(value):
        return "function"
    parts = islice(walk(value), 100)
    is_data = all(kind_of(part) is not OBJECTS or hasattr(type(part), "shape") for part in parts)
    return "data" if is_data else "object"


@dataclass(frozen=True)
class Binding:
    """The statements that gave a name its value, and what kind of thing that value is."""

    statements: tuple[Statement, ...]
    """Several where each builds on the one before, as in `f = np.vectorize(f)`."""
    role: Role

    @property
    def is_code(self) -> bool:
        return self.role in ("function", "module")


@dataclass
class Reach:
    """The statements, names and libraries that one name leads to. `Outline.reach` finds them."""

    statements: dict[tuple[str, Statement], None] = field(default_factory=dict)
    """Each with the name by which it was reached, in order."""
    names: set[str] = field(default_factory=set)
    """The notebook's names, and those of questions wherever they are defined."""
    libraries: set[str] = field(default_factory=set)
    """The dotted path of everything imported."""


class Outline:
    """Which statement gave each of a notebook's names its value, and when.

    Call `record` for each statement that runs. It then tells which definition counts as each
    question's answer, and what that answer uses.
    """

    def __init__(self, handout: HandoutFacts, modules: Mapping[str, str]) -> None:
        """`modules` holds the source of the student's own .py files, by path."""
        self.handout = handout
        self.ran: list[tuple[Statement, dict[str, Role]]] = []
        self.failed: dict[Statement, Any] = {}
        """Each statement that did not run, with the caller's account of why."""
        self.latest: dict[str, Binding] = {}
        self.modules = OwnModules(modules)
        self._history: dict[str, list[tuple[int, Binding]]] = {}
        """Each name's bindings, with how many statements had then run."""
        self._kept: dict[str, Binding] = {}
        """The last answer to each question."""
        self._checked: dict[str, tuple[Statement, Binding]] = {}
        """Each variable's last check, with the answer as it stood there."""
        self._checkpoints: dict[str, int] = {}
        self._until: int | None = None

    def record(self, statement: Statement, roles: dict[str, Role]) -> list[str]:
        """Note that a statement ran and bound these names. Returns the questions it answers."""
        self.failed.pop(statement, None)
        self.ran.append((statement, roles))
        now, questions, answered = len(self.ran), self.handout.questions, []
        for name, role in roles.items():
            if statement.where == HANDOUT_IMPORTS and name in questions:
                continue
            earlier = self.latest.get(name)
            builds_on = earlier and not statement.is_definition and name in statement.names.reads
            before = earlier.statements if earlier and builds_on else ()
            self.latest[name] = binding = Binding((*before, statement), role)
            self._history.setdefault(name, []).append((now, binding))
            if name in questions and self._is_an_answer(name, binding):
                self._kept[name] = binding
                answered.append(name)
                if name not in self._checked:
                    self._checkpoints[name] = now
        for name in filter(self.is_answered, statement.checked):
            self._checkpoints[name] = now
            if name in self.handout.variables:
                self._checked[name] = statement, self._kept[name]
        if statement.is_definition:
            return answered
        if isinstance(statement.node, ast.Assign) or "setattr" in statement.names.calls:
            for name in statement.changes.intersection(self._kept):
                # A class may be given its methods afterwards.
                if isinstance((made := self._kept[name].statements)[0].node, ast.ClassDef):
                    self._kept[name] = Binding((*made, statement), "function")
                    self._checkpoints[name] = now
        return answered

    def last_check(self, name: str) -> Statement | None:
        """The `grader.check` at which a variable counts. With none, it counts as it ends up."""
        return self._checked[name][0] if name in self._checked else None

    def checkpoint(self, question: str) -> Statement | None:
        """The last check of an answer, or its definition where no check follows."""
        position = self._checkpoints.get(question)
        return self.ran[position - 1][0] if position else None

    def seen_by(self, question: str) -> "Outline":
        """This outline, with the names as they stood at a question's checkpoint."""
        view = copy.copy(self)
        view._until = self._checkpoints.get(question)
        return view

    def binding(self, name: str) -> Binding | None:
        """What an answer finds under a name. After `nll = nll(...)`, it is still the function."""
        if name in self._checked:
            return self._checked[name][1]
        if name in self.handout.questions or self._until is None or name not in self.latest:
            return self._kept.get(name) or self.latest.get(name)
        history = self._history[name]
        if earlier := [binding for position, binding in history if position <= self._until]:
            return earlier[-1]
        return None if hasattr(builtins, name) else history[0][1]

    def is_started(self, name: str) -> bool:
        """Whether a question has more than its stub, or the scaffolding that it was given."""
        made = self._kept[name].statements if name in self._kept else ()
        return not all(self.is_blank(name, each) for each in made)

    def is_answered(self, name: str) -> bool:
        """Whether a question has a definition that ran and is no stub.

        Unchanged scaffolding counts here, so that the audit sees it if it earns points.
        """
        kept = self._kept.get(name)
        made = [self.definition(name, each) for each in kept.statements] if kept else []
        return not all(is_stub(each.node) or not each.node or each in self.failed for each in made)

    def is_blank(self, name: str, statement: Statement) -> bool:
        """Whether it is a stub, or the handout's scaffolding as it was given."""
        made = self.definition(name, statement)
        return not made.node or is_stub(made.node) or (made.is_definition and self.is_given(made))

    def is_given(self, statement: Statement) -> bool:
        return statement.fingerprint in self.handout.given

    def reach(
        self,
        name: str,
        *,
        through_answers: bool = False,
        through_data: Callable[[Statement], bool] = lambda statement: True,
    ) -> Reach:
        """Follow what a name uses. `through_data` picks which statements that made data count."""
        found, seen, pending = Reach(), set(), [(_NOTEBOOK, name)]
        while pending:
            module, path = item = pending.pop()
            if item in seen or len(path) > _LONGEST_PATH:  # Aliases can go round in a circle.
                continue
            seen.add(item)
            root, dot, rest = path.partition(".")
            is_question = root in self.handout.questions
            if module == _NOTEBOOK or is_question:
                found.names.add(root)
            if is_question and root != name and not through_answers:
                continue
            makers, role = self._makers(module, root)
            for statement in makers:
                if role == "data" and root != name and not through_data(statement):
                    continue
                imported = [each + dot + rest for each in _imported_as(root, statement)]
                if len(makers) == 1 and statement.alias_of:
                    pending.append((module, statement.alias_of + dot + rest))
                elif (root, statement) not in found.statements:
                    # Data may depend on a block's conditions, but code only on its own statement.
                    for names in (
                        [statement.names] if role == "data" else statement.names_behind(root)
                    ):
                        pending += [(module, each) for each in names.paths]
                        imported += names.inner_imports
                found.statements[root, statement] = None
                found.libraries.update(imported)
                pending += filter(None, map(self.in_own_module, imported))
        return found

    def inputs(self, name: str) -> list[Statement]:
        """The statements that may have gone into a variable, back to the other questions.

        Unlike `reach`, it follows what changes a value in place, as a loop that fills a list does.
        """
        statements = [statement for statement, _ in self.ran]
        statements += [each for each in self.failed if name in each.binds]
        if check := self.last_check(name):
            statements = statements[: statements.index(check)]
        others = set(self.handout.questions) - {name}
        return slice_of(statements, [name], dict(self.ran), others).statements

    def in_own_module(self, path: str) -> tuple[str, str] | None:
        return self.modules.find(path)

    def defines(self, name: str, seen_from: Statement) -> bool:
        """Whether the student's code gives a meaning to a name that this statement reads."""
        makers, _ = self._makers(
            seen_from.where if seen_from.where in self.modules else _NOTEBOOK, name
        )
        return any(
            "builtins" not in path.split(".")
            for s in makers
            for path in _imported_as(name, s) or [""]
        )

    def is_module(self, name: str, seen_from: Statement) -> bool:
        if any(
            isinstance(n, ast.Import) and name in Names(n).binds
            for n in ast.walk(seen_from.node or ast.Pass())
        ):
            return True
        if seen_from.where in self.modules:
            return any(
                isinstance(s.node, Import) for s in self.modules.makers(seen_from.where, name)
            )
        return (binding := self.binding(name)) is not None and binding.role == "module"

    def definition(self, name: str, statement: Statement) -> Statement:
        """The statement that really defines an answer, following an import to its .py file.

        Where the file has none, it is a statement with no code.
        """
        if (home := self.handout.homes.get(name)) and any(
            map(self.in_own_module, _imported_as(name, statement))
        ):
            return (self.modules.makers(home, name) or [Statement(home, 0, 0, None)])[-1]
        return statement

    def _makers(self, module: str, name: str) -> tuple[Sequence[Statement], Role]:
        if module != _NOTEBOOK:
            return self.modules.makers(module, name), "object"
        if binding := self.binding(name):
            return binding.statements, binding.role
        return [each for each in self.failed if name in each.binds][:1], "object"

    def _is_an_answer(self, name: str, binding: Binding) -> bool:
        statement, earlier = binding.statements[-1], self._kept.get(name)
        if earlier and self.is_blank(name, statement):
            return False
        if name in self.handout.variables:
            return True
        # A library's function of the same name, imported to compare with, replaces no answer.
        if isinstance(statement.node, Import) and self.is_started(name):
            return any(map(self.in_own_module, _imported_as(name, statement)))
        return binding.role == "function"


def _imported_as(name: str, statement: Statement) -> list[str]:
    if name in statement.binds:
        return statement.names.imports.get(name, [])
    return [f"{module}.{name}" for module in statement.whole_modules]


class OwnModules:
    """The student's own .py files, read as statements."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        """`sources` is by each file's path."""
        self._sources = sources
        self._statements: dict[str, list[Statement]] = {}
        # A notebook may have put any of its folders on the import path.
        self._paths = {
            ".".join(parts[start:]): path
            for path in sources
            for parts in [module_name(path).split(".")]
            for start in range(len(parts))
        } | {module_name(path): path for path in sources}

    def __contains__(self, path: str) -> bool:
        return path in self._sources

    def statements(self, path: str) -> list[Statement]:
        if path not in self._statements:
            self._statements[path] = split(path, self._sources.get(path, ""), str)
        return self._statements[path]

    def find(self, dotted: str) -> tuple[str, str] | None:
        """For a dotted path into one of them, its file and the rest of the path."""
        parts = dotted.split(".") if self._sources else []
        for end in range(len(parts), 0, -1):
            if path := self._paths.get(".".join(parts[:end])):
                return path, ".".join(parts[end:])
        return None

    def makers(self, path: str, name: str) -> list[Statement]:
        """The statements of a file that bind a name."""
        if found := self._binders(path, name, {path}):
            return found
        stars = [s for s in self.statements(path) if "*" in s.binds and not hasattr(builtins, name)]
        # Of several star imports from libraries, it cannot be told which gave the name.
        return stars if len(stars) == 1 else []

    def _binders(self, path: str, name: str, seen: set[str]) -> list[Statement]:
        if found := [each for each in self.statements(path) if name in each.binds]:
            return found
        for star in reversed(self.statements(path)):
            for other, _ in filter(None, map(self.find, star.whole_modules)):
                if other not in seen:
                    seen.add(other)
                    if self._binders(other, name, seen):
                        return [star]
        return []
