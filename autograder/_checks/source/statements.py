"""A cell's top-level statements, and what each binds and changes.

`split` saves all of a cell that a syntax error does not touch.
"""

import ast
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from .names import Definition, Import, Names, dotted, first_line, last_line

_WRAPPING_MAGIC = re.compile(r"(?m)^[ \t]*%%(time|capture|prun)\b.*$")
_TIMED_LINE = re.compile(r"(?m)^([ \t]*(?:[\w, ]+=[ \t]*)?)%time[ \t]+(?!-)")
_RUNS_ON = re.compile(r"never closed|triple-quoted|EOF")
_STARTS_STATEMENT = re.compile(r"(?![\s#)\]}]|$|(else|elif|except|finally)\b)")
_SEEMS_TO_BIND = re.compile(r"(?m)^(?:def[ \t]+|class[ \t]+|(?=\w+[ \t]*=))(\w+)")
_BLOCKS = (ast.If, ast.Try, ast.ExceptHandler, ast.With, ast.For, ast.While)
_LONGEST_MERGE = 40
_LONGEST_REMEMBERED = 5000

Transform = Callable[[str], str]
"""Turns IPython's syntax into Python. Like IPython's own, it drops leading blank lines."""


@dataclass(eq=False)
class Statement:
    """One top-level statement of a cell or a file, with what it binds, reads and changes."""

    where: str
    """Such as "cell 5" or "helpers.py". It is the file name in tracebacks too."""
    first: int
    last: int
    node: ast.stmt | None
    """None where it has a syntax error."""
    error: SyntaxError | None = None
    seems_to_bind: set[str] = field(default_factory=set)
    index: int = 0
    """Its position in the cell, by which the judge and the sandbox both know it."""

    @property
    def place(self) -> str:
        return f"{self.where}, line {self.first}"

    @cached_property
    def names(self) -> Names:
        return Names(self.node or ast.Pass())

    @cached_property
    def binds(self) -> set[str]:
        if isinstance(self.node, Definition):
            return {self.node.name}
        return self.names.binds if self.node else self.seems_to_bind

    @cached_property
    def has_unseen_names(self) -> bool:
        """Whether it may bind names that it does not show, as star imports and magics do."""
        return not self.is_definition and ("*" in self.binds or "get_ipython" in self.names.reads)

    @cached_property
    def changes(self) -> set[str]:
        """The names whose values it may change in place, by a method or by setting a part."""
        found = set()
        for node in [] if self.is_definition else ast.walk(self.node or ast.Pass()):
            match node:
                case ast.Call(ast.Name("setattr"), [target, *_]):
                    pass
                case ast.Expr(ast.Call(ast.Attribute(target))):
                    pass
                case ast.Subscript(target, ctx=ast.Store()) | ast.Attribute(
                    target, ctx=ast.Store()
                ):
                    pass
                case _:
                    continue
            while isinstance(target, ast.Subscript | ast.Attribute):
                target = target.value
            found.add(dotted(target))
        return found - {""}

    @cached_property
    def checked(self) -> set[str]:
        """The questions for which it calls `grader.check`."""
        if self.is_definition or not any(path.endswith(".check") for path in self.names.calls):
            return set()
        return {
            str(argument.value)
            for node in ast.walk(self.node or ast.Pass())
            if isinstance(node, ast.Call) and dotted(node.func).endswith(".check")
            for argument in [*node.args, *(keyword.value for keyword in node.keywords)][:1]
            if isinstance(argument, ast.Constant)
        }

    @property
    def magic(self) -> str:
        """The name of the magic that it is, such as "run"."""
        match self.node:
            case ast.Expr(ast.Call(ast.Attribute(attr=call), [ast.Constant(str() as name), *_])):
                return name if call in ("run_line_magic", "run_cell_magic") else ""
        return ""

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Definition) or isinstance(self._assigned, ast.Lambda)

    @property
    def is_block(self) -> bool:
        """Whether it holds other statements, of which only some may run."""
        return isinstance(self.node, _BLOCKS)

    def names_behind(self, name: str) -> list[Names]:
        """The names of just those statements in a block that bind `name`."""
        pending, found = [self.node] if self.is_block else [], []
        while pending:
            if isinstance(node := pending.pop(), _BLOCKS):
                inner = ast.iter_child_nodes(node)
                pending += [n for n in inner if isinstance(n, (ast.stmt, *_BLOCKS))]  # type: ignore[misc]
            elif node and name in (names := Names(node)).binds:
                found.append(names)
        return found or [self.names]

    @cached_property
    def is_instant(self) -> bool:
        """Whether it only defines something, and so cannot be what makes a cell hang."""
        if self.is_definition or not self._assigned:
            return self.is_definition or isinstance(self.node, Import)
        slow = ast.Call | ast.comprehension
        return not any(isinstance(part, slow) for part in ast.walk(self._assigned))

    @cached_property
    def loop_variables(self) -> set[str]:
        """The targets of its `for` loops, which it sets before it reads them."""
        loops = ast.walk(self.node) if self.node and self.is_block else []
        found = {name for it in loops if isinstance(it, ast.For) for name in Names(it.target).binds}
        return found - Names(self.node.iter).reads if isinstance(self.node, ast.For) else found

    @property
    def imports_a_part(self) -> bool:
        aliases = self.node.names if isinstance(self.node, ast.Import) else []
        return any("." in alias.name and not alias.asname for alias in aliases)

    @cached_property
    def words(self) -> set[str]:
        """Every name and attribute in it."""
        nodes = ast.walk(self.node or ast.Pass())
        return {getattr(it, "id", None) or getattr(it, "attr", "") for it in nodes} - {""}

    @property
    def imported(self) -> set[str]:
        """The dotted path of all that it imports or runs, inside a function too."""
        paths = (path for paths in self.names.imports.values() for path in paths)
        return {*paths, *self.names.inner_imports, *self.whole_modules}

    @property
    def sets_a_seed(self) -> bool:
        return isinstance(self.node, ast.Expr) and any(
            path.endswith("seed") for path in self.names.calls
        )

    @property
    def awaits(self) -> bool:
        parts = ast.walk(self.node) if self.node and not self.is_definition else []
        return any(isinstance(part, ast.Await) for part in parts)

    @property
    def alias_of(self) -> str:
        """For `la = np.linalg`, the path that it gives another name."""
        return dotted(self._assigned) if self._assigned and len(self.binds) == 1 else ""

    @property
    def whole_modules(self) -> list[str]:
        """The modules of which it takes every name, by a star import or by `%run`."""
        match self.node:
            case ast.Expr(ast.Call(args=[ast.Constant("run"), ast.Constant(str() as line)])):
                return [module_name(word) for word in line.split() if not word.startswith("-")][:1]
        return self.names.imports.get("*", [])

    @cached_property
    def unparsed(self) -> str:
        """The statement's code with no comments, as `ast.unparse` lays it out."""
        return ast.unparse(self.node or ast.Pass())

    @cached_property
    def fingerprint(self) -> int:
        return fingerprint(self.node or ast.Pass())

    @property
    def _assigned(self) -> ast.expr | None:
        return self.node.value if isinstance(self.node, ast.Assign | ast.AnnAssign) else None


def fingerprint(node: ast.AST) -> int:
    """A checksum of a statement that ignores layout and comments."""
    try:
        return zlib.crc32(ast.unparse(node).encode(errors="replace"))
    except (RecursionError, ValueError):  # too deep or too long to be the handout's
        return 0


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".").strip(".")


def seemingly_bound(text: str) -> list[str]:
    """The names that unindented lines seem to bind, for text that may not parse."""
    return _SEEMS_TO_BIND.findall(text)


def without_magics(source: str) -> str:
    """A transform that reads each magic or shell line as `pass`."""
    return re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", re.sub(r"\A\s*\n", "", source))


def split(where: str, source: str, transform: Transform) -> list[Statement]:
    """A cell's statements. Short cells are remembered, since a class shares most of them."""
    return (_remembered if len(source) <= _LONGEST_REMEMBERED else _split)(where, source, transform)


def _split(where: str, source: str, transform: Transform) -> list[Statement]:
    if "%" in source:
        source = _TIMED_LINE.sub(r"\1", _WRAPPING_MAGIC.sub("", source))
    try:
        statements = _parsed(where, source, transform, 0)
    except SyntaxError:
        statements = list(_salvaged(where, source.split("\n"), transform))
    for index, statement in enumerate(statements):
        statement.index = index
    return statements


_remembered = lru_cache(maxsize=256)(_split)


def _parsed(where: str, source: str, transform: Transform, offset: int) -> list[Statement]:
    try:
        tree = _tree(source)
    except SyntaxError as error:
        try:
            python = transform(source)
        except Exception:
            raise error from None
        tree = _tree(python)
        offset += source[: len(source) - len(source.lstrip())].count("\n")
    if offset:
        ast.increment_lineno(tree, offset)
    return [Statement(where, first_line(node), last_line(node), node) for node in tree.body]


def _tree(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "too complex to read") from None


def _salvaged(where: str, lines: list[str], transform: Transform) -> Iterator[Statement]:
    starts = sorted({0, *(i for i, line in enumerate(lines) if _STARTS_STATEMENT.match(line))})
    bounds, done = [*starts, len(lines)], 0
    for index, (start, end) in enumerate(pairwise(bounds)):
        if start < done:
            continue
        # A string, a bracket or a decorator may run on past the next unindented line.
        broken = None
        for stop in bounds[index + 1 : index + 1 + _LONGEST_MERGE]:
            text = "\n".join(lines[start:stop])
            try:
                yield from _parsed(where, text, transform if stop == end else str, start)
                broken, done = None, stop
                break
            except SyntaxError as error:
                if stop == end:
                    error.lineno = start + min(error.lineno or 1, end - start)
                    names = set(seemingly_bound(text.lstrip())[:1])
                    broken = Statement(where, start + 1, end, None, error, names)
                # Trying to go on from each line of a pasted log would take minutes.
                last = next((line for line in lines[start:stop][::-1] if line.strip()), "")
                is_open = last.startswith("@") or last.endswith("\\")
                if not (is_open or _RUNS_ON.search(error.msg)):
                    break
        if broken:
            yield broken


# Not every method, or a deleted `costs.min()` would count as a difference.
_CHANGING_METHODS = {
    *("add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"),
    *("reverse", "setdefault", "sort", "update", "fill", "put", "resize", "fit", "partial_fit"),
}
_CHANGING_FUNCTIONS = {"shuffle", "fill_diagonal", "copyto", "setattr"}


def changed_in_place(statement: Statement) -> Iterator[str]:
    """The names that it surely changes in place. `Statement.changes` has those that it may."""
    for node in () if statement.is_definition else ast.walk(statement.node or ast.Pass()):
        match node:
            case ast.Subscript(target, ctx=ast.Store() | ast.Del()):
                pass
            case ast.Attribute(target, method, ctx) if (
                type(ctx) is ast.Store or method in _CHANGING_METHODS
            ):
                pass
            case ast.Call(function, [target, *_]) if (
                dotted(function).split(".")[-1] in _CHANGING_FUNCTIONS
            ):
                pass
            case ast.Call(ast.Attribute(target), _, keywords) if any(
                k.arg == "inplace" for k in keywords
            ):
                pass
            case _:
                continue
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id
