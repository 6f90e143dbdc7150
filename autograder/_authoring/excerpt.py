"""Copies a course's function, class or variable out as source that stands on its own."""

import ast
import inspect
import math
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from textwrap import dedent
from types import ModuleType
from typing import Any

from .._checks.source.names import Definition, Import, Names, first_line, last_line
from .._checks.source.slicer import slice_of
from .._checks.source.statements import Statement, split
from .._checks.values import copied, is_plain, literal, walk
from .._checks.values.table import NoLiteral
from .._errors import UserError
from .runner import is_course_module

_Edit = tuple[int, int, str]
_DECLARATIONS = re.compile(r"\.(mistake|right_answer|check|satisfies)\b")
_MOST_SPELLED = 2000
"""In entries. Whatever edits an excerpt would have to parse a larger constant for each edit."""


def source_of(value: Any, imports: set[str] | None = None) -> str:
    """Exact source for a plain value. The import lines that it needs go into `imports`."""
    try:
        return literal(value, imports)
    except NoLiteral as kind:
        raise UserError(
            f"a {kind} cannot be copied into a notebook. Use plain values, modules, and functions "
            "or classes written with `def` or `class`."
        ) from None


class Excerpt:
    """One definition, after the imports, constants and helpers that it needs.

    `provided` names the objects that the notebook defines elsewhere, and `reserved` the names that
    a helper must not take. Annotations are dropped; comments are kept.

    Large constants, such as a data set, stay out of the source. Run it among `values()`, or call
    `spell_out` first.
    """

    def __init__(
        self,
        target: Any,
        name: str,
        provided: Mapping[Any, str] | None = None,
        reserved: frozenset[str] = frozenset(),
    ) -> None:
        self.imports: set[str] = set()
        self.modules: set[str] = set()
        """The modules from which something was copied."""
        self.used: set[str] = set()
        """The names under which it uses what is provided or already copied."""
        self._names = {id(item): known for item, known in (provided or {}).items()}
        self._reserved = {name, *reserved}
        self._blocks: list[str] = []
        self.large: dict[str, Any] = {}
        """The constants that the source leaves out, by name."""
        self._copy(target, name)

    def values(self) -> dict[str, Any]:
        """Copies of the large constants, since an edited answer may change them."""
        return {name: copied(value) for name, value in self.large.items()}

    def spell_out(self, but: Collection[str] = ()) -> None:
        """Put the large constants into the source."""
        for name in [each for each in self.large if each not in but]:
            self._blocks.insert(0, f"{name} = {source_of(self.large.pop(name), self.imports)}")

    @property
    def body(self) -> str:
        return "\n\n\n".join(dict.fromkeys(self._blocks))

    def source(self, imported: frozenset[str] = frozenset()) -> str:
        return "\n".join([*sorted(self.imports - imported), "", "", self.body]).strip()

    def _copy(self, target: Any, name: str) -> None:
        self._names[id(target)] = name
        self.modules.add(target.__module__)
        text, scope = _definition(target)
        node = ast.parse(text).body[0]
        assert isinstance(node, Definition)
        node.decorator_list = [
            d for d in node.decorator_list if not _DECLARATIONS.search(ast.unparse(d))
        ]
        data = text.encode()
        offsets = _Offsets(data)
        edits = [*_annotation_edits(node, offsets), *self._name_edits(node, scope, offsets)]
        for start, end, replacement in sorted(edits, reverse=True):
            data = data[:start] + replacement.encode() + data[end:]
        kept = [f"@{ast.unparse(decorator)}" for decorator in node.decorator_list]
        code = "\n".join([*kept, *data.decode().split("\n")[node.lineno - 1 :]])
        self._blocks.append(re.sub(rf"\b(def|class) {node.name}\b", rf"\1 {name}", code, count=1))

    def _name_edits(
        self, node: ast.AST, scope: dict[str, Any], offsets: "_Offsets"
    ) -> Iterator[_Edit]:
        free = Names(node).reads & scope.keys()
        pending = [node]
        while pending:
            current = pending.pop()
            value = _resolved(current, free, scope)
            if value is _UNKNOWN:
                pending.extend(ast.iter_child_nodes(current))
                continue
            spelled = current.id if isinstance(current, ast.Name) else current.attr  # type: ignore[attr-defined]
            name = self._provide(value, spelled)
            if name != ast.unparse(current):
                yield offsets.start(current), offsets.end(current), name

    def _provide(self, value: Any, name: str) -> str:
        """Make `value` available, and return its name."""
        if isinstance(value, ModuleType):
            if is_course_module(value.__name__):
                raise UserError(f"`{name}` is used as a whole. Use its functions one by one.")
            alias = "" if value.__name__ == name else f" as {name}"
            self.imports.add(f"import {value.__name__}{alias}")
        elif _is_large(value):
            self.large[name] = value
        elif not callable(value):
            self._blocks.append(f"{name} = {source_of(value, self.imports)}")
        elif id(value) in self._names:
            self.used.add(self._names[id(value)])
            return self._names[id(value)]
        elif is_course_module(home := getattr(value, "__module__", "numpy")):
            while name in self._reserved:
                name = f"_{name}"
            self._reserved.add(name)
            self._copy(value, name)
        else:
            alias = "" if value.__name__ == name else f" as {name}"
            self.imports.add(f"from {home} import {value.__name__}{alias}")
        return name


def _is_large(value: Any) -> bool:
    return (
        is_plain(value)
        and sum(math.prod(getattr(part, "shape", ())) for part in walk(value)) > _MOST_SPELLED
    )


_UNKNOWN = object()


def _resolved(node: ast.AST, free: set[str], scope: dict[str, Any]) -> Any:
    """The object that a global name, or a course module's attribute, stands for."""
    if isinstance(node, ast.Name) and node.id in free:
        return scope[node.id]
    if isinstance(node, ast.Attribute):
        owner = _resolved(node.value, free, scope)
        if isinstance(owner, ModuleType) and is_course_module(owner.__name__):
            return getattr(owner, node.attr)
    return _UNKNOWN


def definition_of(function: Any) -> ast.stmt | None:
    """The syntax tree of a function's definition, or None where its source cannot be read."""
    try:
        return ast.parse(dedent(inspect.getsource(function))).body[0]
    except (OSError, TypeError, SyntaxError):
        return None


def _definition(target: Any) -> tuple[str, dict[str, Any]]:
    members = vars(target).values() if inspect.isclass(target) else [inspect.unwrap(target)]
    for function in filter(inspect.isfunction, members):
        code = function.__code__
        if not Path(code.co_filename).is_file():
            continue
        text = Path(code.co_filename).read_text(encoding="utf-8")
        for first, last in _spans(text).get(target.__name__, []):
            if first <= code.co_firstlineno <= last:
                cells = [cell.cell_contents for cell in function.__closure__ or ()]
                enclosed = dict(zip(code.co_freevars, cells, strict=True))
                lines = text.split("\n")[first - 1 : last]
                return dedent("\n".join(lines)), function.__globals__ | enclosed
    name = getattr(target, "__name__", type(target).__name__)
    raise UserError(f"`{name}` is copied into notebooks, so write it with `def` or `class`.")


@lru_cache(maxsize=32)
def _spans(text: str) -> dict[str, list[tuple[int, int]]]:
    spans: dict[str, list[tuple[int, int]]] = {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, Definition):
            spans.setdefault(node.name, []).append((first_line(node), last_line(node)))
    return spans


class _Offsets:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._lines = [0, 0, *(match.end() for match in re.finditer(b"\n", data))]

    def start(self, node: Any) -> int:
        return self._lines[node.lineno] + node.col_offset

    def end(self, node: Any) -> int:
        return self._lines[node.end_lineno] + node.end_col_offset


def _annotation_edits(root: ast.AST, offsets: _Offsets) -> Iterator[_Edit]:
    """The edits that remove annotations from the source.

    It also takes them out of the tree, so that their names are not copied.
    """
    for node in ast.walk(root):
        if isinstance(node, ast.arg) and node.annotation:
            yield offsets.start(node), offsets.end(node), node.arg
            node.annotation = None
        elif isinstance(node, ast.FunctionDef) and node.returns:
            arrow = offsets.data.rindex(b"->", 0, offsets.start(node.returns))
            yield len(offsets.data[:arrow].rstrip()), offsets.end(node.returns), ""
            node.returns = None
        elif isinstance(node, ast.AnnAssign):
            yield (
                offsets.end(node.target),
                offsets.end(node.annotation),
                "" if node.value else ": object",
            )
            node.annotation = ast.Constant(None)


def file_that_makes(name: str, value: Any) -> Path | None:
    """The course's module in which the value stands under the variable's name."""
    modules = [module for key, module in sys.modules.items() if is_course_module(key)]
    modules.sort(key=lambda module: not module.__name__.startswith("reference"))
    for module in modules:
        if vars(module).get(name, ...) is value and module.__file__:
            path = Path(module.__file__)
            made = (s for s in _statements(path) if name in s.binds)
            if not all(isinstance(each.node, Import) for each in made):
                return path
    return None


def is_made_by(code: Collection[ast.stmt], name: str, value: Any) -> bool:
    """Whether `code` has every statement with which the course's module makes a variable."""
    path, given = file_that_makes(name, value), set(map(ast.dump, code))
    own = [it.node for it in _statements(path) if name in it.binds | it.changes] if path else []
    return bool(own) and all(node and ast.dump(node) in given for node in own)


def code_that_makes(name: str, path: Path, provided: Collection[str]) -> str | None:
    """The code in a module that computes a variable, back to the names the notebook provides.

    None where there is none, or it needs the course's own files, which a notebook lacks.
    """
    statements = _statements(path)
    if not any(name in each.binds for each in statements):
        return None
    last = max(at for at, each in enumerate(statements) if name in each.binds | each.changes)
    chosen, needed, _ = slice_of(statements[: last + 1], [name], stop_at=set(provided) - {name})
    paths = (path for each in chosen for path in each.imported)
    is_relative = any(isinstance(s.node, ast.ImportFrom) and s.node.level for s in chosen)
    if "__file__" in needed or is_relative or any(map(is_course_module, paths)):
        return None
    lines = path.read_text(encoding="utf-8").split("\n")
    blocks = ("\n".join(lines[s.first - 1 : s.last]) for s in statements if s in chosen)
    return "\n".join(dict.fromkeys(blocks))


def _statements(path: Path) -> list[Statement]:
    return split(path.name, path.read_text(encoding="utf-8"), str)
