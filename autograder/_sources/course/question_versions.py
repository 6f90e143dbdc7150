"""A digest of each question, by which a regrade knows the questions that a change has touched.

It is taken from the loaded question: its points, checks, cases and mistakes, the source of their
functions, and all that those functions name. So a changed helper shows in each question that uses
it. Whatever cannot be followed counts as the whole course, which costs a needless regrade and never
a stale score.
"""

import ast
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from ..._authoring import assignment as authoring
from ..._authoring.excerpt import code_that_makes
from ..._authoring.homework import Homework, released_cells
from ..._authoring.model import CodeQuestion
from ..._authoring.runner import is_course_module
from ..._checks.source.names import Definition, first_line
from ..._checks.values import is_tensor
from ..._model.assignment import QuestionVersion

# Each of these can reach a part of the course without naming it.
_REFLECTION = {"globals", "eval", "exec", "modules", "import_module", "__import__", "__globals__"}
_DECLARERS = (authoring.Assignment, authoring.Question)
_PYTHONS_OWN = {"__dict__", "__weakref__", "__firstlineno__", "_abc_impl"}
_PYTHONS_OWN |= {"__dataclass_fields__", "__dataclass_params__"}


class _CannotFollow(Exception):
    """The code may depend on any part of the course."""


def question_versions(
    homework: Homework, versions: Mapping[str, str], files: Mapping[str, str]
) -> dict[str, QuestionVersion]:
    """`versions` are the assignment's, and `files` the digests of the course's files."""
    questions, code = homework.autograded, _CourseCode()
    # Drawing one question's cases may change what another's functions read, so all come first.
    cases = {
        name: [(case.arguments, case.expected) for case in question.cases]
        for name, question in questions.items()
    }

    def digest(value: Any) -> str:
        try:
            return _Digester(code).digest(value)
        except Exception:  # An object may refuse to be pickled in any way.
            return _Digester(code).digest(dict(versions))

    modules = _own_modules(homework)
    shared = [
        {key: it for key, it in versions.items() if key not in ("assignment", "reference")},
        {name: it for name, it in files.items() if homework.course / name not in modules},
        replace(homework.settings, late=None),
        [(it.name, it.is_variable, it.forbid) for it in questions.values()],
        homework.has_tables,
        [list(_side_effects(code.tree(str(path)), modules[path])) for path in sorted(modules)],
    ]
    of_all = digest(shared)
    # Written answers are found by the cells around them, which state every question's points.
    handout = digest([of_all, [cell.source for cell in released_cells(homework)]])
    written = {name: QuestionVersion(whole=handout, reference="") for name in homework.by_staff}
    return written | {
        name: QuestionVersion(
            whole=digest([of_all, cases[name], _declared(question)]),
            reference=digest(question.reference),
        )
        for name, question in questions.items()
    }


def _declared(question: CodeQuestion) -> list[Any]:
    """What the course says of a question, less the line numbers."""
    path = question.defined_in
    return [
        question.points,
        question.reference,
        question.builds_on,
        [question.earlier[name].reference for name in sorted(question.answers_needed)],
        [replace(check, origin="") for check in question.declared],
        [replace(mistake, origin="") for mistake in question.mistakes],
        question.right_answers,
        question.terms,
        path and code_that_makes(question.name, path, question.earlier),
    ]


def _own_modules(homework: Homework) -> dict[Path, ModuleType]:
    """The course's modules that only the judge runs. Any other file counts by its bytes."""
    given = {*homework.public_data.values(), *homework.shipped.values()}
    own = (homework.imported & set(homework.files.values())) - given
    loaded = [module for name, module in sys.modules.items() if is_course_module(name)]
    by_path = {Path(getattr(module, "__file__", None) or ""): module for module in loaded}
    return {path: module for path, module in by_path.items() if path in own}


def _side_effects(node: ast.AST, module: ModuleType) -> Iterator[tuple[str, Any]]:
    """What a module does to libraries as it loads, as by `np.seterr(...)`, or may by `set_up()`."""
    for statement in ast.iter_child_nodes(node):
        match statement:
            case ast.Expr(ast.Call(target)) | ast.Assign([ast.Attribute(target)]):
                pass
            case ast.Assign([ast.Subscript(target)]):
                pass
            case _:
                if not isinstance(statement, Definition | ast.expr):
                    yield from _side_effects(statement, module)
                continue
        while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
            target = target.func if isinstance(target, ast.Call) else target.value
        root = vars(module).get(getattr(target, "id", ""))
        if isinstance(root, ModuleType) or callable(root):
            yield ast.dump(statement), dict(_globals_read(statement, vars(module)))


def _globals_read(node: ast.AST, scope: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each global that the code names. Of a course's module, only the attributes that it names."""
    value = _named(node, scope)
    if value is not _NOTHING:
        yield ast.unparse(node), value
        return
    for child in ast.iter_child_nodes(node):
        yield from _globals_read(child, scope)


_NOTHING = object()


def _named(node: ast.AST, scope: Mapping[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return scope.get(node.id, _NOTHING)
    if isinstance(node, ast.Attribute):
        owner = _named(node.value, scope)
        if isinstance(owner, ModuleType) and is_course_module(owner.__name__):
            return getattr(owner, node.attr, _NOTHING)
    return _NOTHING


def _names_in(code: CodeType) -> set[str]:
    """The globals and the attributes that it and its inner functions name."""
    inner = [_names_in(part) for part in code.co_consts if isinstance(part, CodeType)]
    return set(code.co_names).union(*inner)


def _instructions(code: CodeType) -> list[Any]:
    """A function's bytecode, which tells two lambdas on one line apart and needs no source."""
    constants = [_instructions(it) if isinstance(it, CodeType) else it for it in code.co_consts]
    return [code.co_code, code.co_names, constants]


class _CourseCode:
    """The course's files, each parsed once."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[ast.Module, list[bytes]]] = {}
        self._functions: dict[tuple[str, int], list[ast.AST]] = {}

    def tree(self, path: str) -> ast.Module:
        if path not in self._files:
            source = Path(path).read_bytes()
            self._files[path] = ast.parse(source), source.splitlines()
            for node in ast.walk(self._files[path][0]):
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                    line = node.lineno if isinstance(node, ast.Lambda) else first_line(node)
                    self._functions.setdefault((path, line), []).append(node)
        return self._files[path][0]

    def describe(self, function: FunctionType) -> list[Any]:
        """A function's text, and the values of the globals that it reads."""
        code, names = function.__code__, _names_in(function.__code__)
        if names & _REFLECTION:
            raise _CannotFollow
        scope = {name: it for name, it in function.__globals__.items() if name in names}
        if not Path(code.co_filename).is_file():  # It is generated, as a dataclass's methods are.
            return [scope]
        self.tree(path := code.co_filename)
        described: list[Any] = []
        node: Any
        for node in self._functions[path, code.co_firstlineno]:
            if any(map(_imports_from_the_course, ast.walk(node))):
                raise _CannotFollow
            described.append(self._files[path][1][code.co_firstlineno - 1 : node.end_lineno])
            for part in node.body if isinstance(node.body, list) else [node.body]:
                described.append(dict(_globals_read(part, scope)))
        return described


def _imports_from_the_course(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom):
        return bool(node.level) or is_course_module(node.module)
    return isinstance(node, ast.Import) and any(is_course_module(it.name) for it in node.names)


class _Digester(pickle.Pickler):
    """Pickles a value into a hash, with the course's code written out. Nothing is unpickled."""

    def __init__(self, code: _CourseCode) -> None:
        self._hash, self._code = hashlib.sha256(), code
        self._seen: dict[int, tuple[int, Any]] = {}
        super().__init__(SimpleNamespace(write=self._hash.update), protocol=4)
        self.fast = True  # Equal values then give equal bytes, whether or not they are one object.

    def digest(self, value: Any) -> str:
        self.dump(value)
        return self._hash.hexdigest()[:16]

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value that pickle would only name, or would write in any order."""
        if isinstance(value, _DECLARERS):
            raise _CannotFollow
        if isinstance(value, ModuleType):
            if is_course_module(value.__name__):
                raise _CannotFollow
            return ["module", value.__name__]
        if type(value) in (set, frozenset):
            return ["set", sorted(_Digester(self._code).digest(item) for item in value)]
        if isinstance(value, property):
            return ["property", value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return [type(value), value.__func__]
        if isinstance(value, cached_property):
            return [cached_property, value.func]
        if is_tensor(value):  # Its pickle holds its address.
            return [str(value.dtype), value.requires_grad, value.detach().numpy()]
        return self._callable(value) if callable(value) else None

    def _callable(self, value: Any) -> Any:
        if id(value) in self._seen:
            return ["again", self._seen[id(value)][0]]
        described = self._describe(value)
        if described:
            self._seen[id(value)] = len(self._seen), value
        return described

    def _describe(self, value: Any) -> list[Any] | None:
        is_ours = is_course_module(getattr(value, "__module__", ""))
        if inspect.isfunction(value):
            is_written_here = is_course_module(value.__globals__.get("__name__"))
            if not (is_ours or is_written_here or "<" in value.__qualname__):
                return None
            return [
                value.__name__,
                _instructions(value.__code__),
                self._code.describe(value) if is_written_here else value.__module__,
                [cell.cell_contents for cell in value.__closure__ or ()],
                value.__defaults__,
                value.__kwdefaults__,
                vars(value),
            ]
        if is_ours and inspect.isclass(value):
            members = {key: it for key, it in vars(value).items() if key not in _PYTHONS_OWN}
            return [value.__name__, type(value), value.__bases__, members]
        wrapped = None if inspect.ismethod(value) else getattr(value, "__wrapped__", None)
        if hasattr(value, "cache_info") and wrapped and (is_ours or inspect.ismethod(wrapped)):
            return ["cached", wrapped]
        return [type(value), vars(value)] if is_ours and wrapped else None
