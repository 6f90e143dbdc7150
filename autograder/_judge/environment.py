"""Finds where the code behind an answer did not run here as it did for the student.

It serves every kind of assignment, and goes by the answer's slice of the notebook.
"""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec

from .._checks.findings import Finding
from .._checks.source.names import Import, dotted
from .._checks.source.slicer import Slice
from .._checks.source.statements import Statement, seemingly_bound
from . import causes
from .workspace import Workspace

_WAYS_OUT = ast.Break | ast.Return | ast.Raise | ast.Yield | ast.Try
_MAGICS_THAT_BIND = {"store", "load", "cython", "aimport"}
_METHODS_THAT_SHOW = {"head", "tail", "describe", "info", "value_counts", "plot", "hist"}


def unmet_needs(session: Workspace, needs: Slice, asked: Collection[str]) -> Iterator[Finding]:
    """Findings for the statements of a slice that this machine could not run, or that are skipped.

    `asked` are the names that the question is about.
    """
    report, plan, outline = session.report, session.plan, session.report.outline
    is_endless = has_no_way_out(needs.statements)
    for statement in needs.statements:
        place = session.sources.place(statement.where, statement.first)
        stop = report.stopped_by(statement)
        if statement in report.ran:
            yield from (missing.at(place) for missing in _guarded_imports(statement, session))
        elif isinstance(statement.node, Import) and needs.unbound.isdisjoint(statement.binds):
            continue  # Another import gave the names that are needed.
        elif stop in report.lacks:
            if outline.failed[stop].name != "stopped" or not is_endless:
                yield report.lacks[stop]
        elif statement.where in plan.definitions_only:
            yield causes.LIMIT.at(place)
        elif statement.where in plan.experiments and not stop:
            if not (set(asked).isdisjoint(plan.handout.variables) or _only_shows(statement)):
                yield causes.SKIPPED.at(place)
        elif stop and stop not in needs.statements and plan.kind != "adopted":
            yield causes.AFTER_AN_ERROR.at(place)
    if needs.unbound:
        yield from _unseen_sources(session, needs, asked)
    for cell, source in session.unread.items():
        if not needs.names.isdisjoint(seemingly_bound(source)):
            yield causes.LIMIT.at(session.sources.place(cell, 1))


def _only_shows(statement: Statement) -> bool:
    """Whether it only looks at a table. A slice takes any method's call for a change."""
    match statement.node:
        case ast.Expr(ast.Call(ast.Attribute(attr=method))):
            return method in _METHODS_THAT_SHOW
    return False


def _unseen_sources(session: Workspace, needs: Slice, asked: Collection[str]) -> Iterator[Finding]:
    """Findings for a star import or a magic that may have given the student a name missing here."""
    report = session.report
    for statement in reversed(report.statements):
        if statement.has_unseen_names:
            place = session.sources.place(statement.where, statement.first)
            is_own = any(map(report.outline.in_own_module, statement.whole_modules))
            if (stop := report.stopped_by(statement)) in report.lacks:
                yield report.lacks[stop]
            elif statement.magic in _MAGICS_THAT_BIND:
                yield causes.SKIPPED.at(place)
            elif "*" in statement.binds and not is_own and needs.unbound.isdisjoint(asked):
                yield causes.MISSING_NAME.having(name=min(needs.unbound)).at(place)


def _guarded_imports(statement: Statement, session: Workspace) -> Iterator[Finding]:
    """Findings for missing modules that are imported under `try`.

    Such an import fails unseen, and the student may never have tried its fallback.
    """
    paths = statement.imported
    if paths and any(isinstance(part, ast.Try) for part in ast.walk(statement.node or ast.Pass())):
        libraries = (path for path in paths if not session.report.outline.in_own_module(path))
        for module in sorted({path.partition(".")[0] for path in libraries}):
            if not is_installed(module):
                yield causes.MISSING_MODULE.having(name=module)


def is_installed(module: str) -> bool:
    """Whether a top-level module can be imported here. The test itself imports nothing."""
    return not module.isidentifier() or module in sys.modules or bool(find_spec(module))


def has_no_way_out(statements: Iterable[Statement]) -> bool:
    """Whether the code has a `while True` loop that nothing can leave."""
    nodes = (part for each in statements if each.node for part in ast.walk(each.node))
    return any(
        isinstance(node, ast.While)
        and isinstance(node.test, ast.Constant)
        and node.test.value
        and not any(isinstance(part, _WAYS_OUT) for part in ast.walk(node))
        for node in nodes
    )


_COMMAND_MAGICS = {"bash", "sh", "script", "system", "sx", "sc", "!", "timeit"}
_CHANGES_NO_FILE = re.compile(
    r"\s*(ls|dir|pwd|cat|head|tail|wc|echo|du|pip3?|conda|nvidia-smi|\w+ --version)\b[^>;&\n]*"
)
_READS_A_FILE = re.compile(r"open|(read|load|imread)\w*|\w*from(txt|file)|connect|listdir|i?glob")


def skipped_commands(
    session: Workspace, needs: Slice, before: list[Statement], uses_a_file: bool
) -> Iterator[Finding]:
    """The shell commands among `before` that may give the answer a value, or change its files."""
    outline = session.report.outline
    for statement in reversed(before):
        is_needed = statement in needs.statements
        for way, text in _commands(statement):
            outputs = re.findall(r"--(?:out|err)[ =](\w+)", text)
            may_write = way != "timeit" and not _CHANGES_NO_FILE.fullmatch(text)
            if is_needed or not needs.names.isdisjoint(outputs) or (may_write and uses_a_file):
                yield causes.COMMAND.at(session.sources.place(statement.where, statement.first))
        if is_needed and not uses_a_file:
            imports_a_file = any(map(outline.in_own_module, statement.imported))
            uses_a_file = imports_a_file or any(map(_READS_A_FILE.fullmatch, statement.words))


def _commands(statement: Statement) -> Iterator[tuple[str, str]]:
    """Each shell command or magic in a statement, as the way it is run and its text."""
    if not statement.node or "get_ipython" not in statement.names.reads:
        return
    for node in ast.walk(statement.node):
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), way), given):
                texts = [str(it.value) for it in given if isinstance(it, ast.Constant)]
                if way in ("system", "getoutput"):
                    yield way, "".join(texts)
                elif texts and texts[0] in _COMMAND_MAGICS:
                    yield texts[0], "\n".join(texts[1:])


_INDEXERS = ("loc", "iloc", "at", "iat")


def chained_assignments(session: Workspace, statements: Iterable[Statement]) -> Iterator[Finding]:
    """Findings where code writes to a column that it took out, which from pandas 3 is a copy."""
    pandas = sys.modules.get("pandas")
    has_tables = session.plan.handout.has_tables or "pandas" in session.sources.words
    if not (has_tables and pandas) or pandas.__version__.startswith("2."):
        return
    statements = list(statements)
    named = _named_columns(statements)
    for statement in statements:
        for node in ast.walk(statement.node or ast.Pass()):
            match node:
                case ast.Subscript(target, ctx=ast.Store()):
                    pass
                case ast.Call(ast.Attribute(target), _, keywords) if any(
                    keyword.arg == "inplace" for keyword in keywords
                ):
                    pass
                case _:
                    continue
            if _is_column(target, named):
                place = session.sources.place(statement.where, node.lineno)
                yield causes.CHAINED_ASSIGNMENT.at(place)


def uses_of_columns(statements: Iterable[Statement], needs: Slice) -> Iterator[Statement]:
    """The statements that name a column of something in a slice, or that then change that name.

    The slice leaves them out, but before pandas 3 they changed the table too.
    """
    named: set[str] = set()
    for statement in (each for each in statements if not each.is_definition):
        new = _named_columns([statement]) if statement.names.reads & needs.names else set()
        if new or statement.changes & named:
            yield statement
        named = (named - statement.binds) | new


def _named_columns(statements: Iterable[Statement]) -> set[str]:
    """The names that may be given a column, as by `buyers = orders["buyer"]`."""
    names = set()
    for statement in statements:
        for node in ast.walk(statement.node or ast.Pass()):
            match node:
                # Not `orders[key]`, which mostly selects rows. Those were always a copy.
                case ast.Assign([ast.Name(name)], ast.Subscript(_, ast.Constant(str()))):
                    names.add(name)
                case ast.Assign([ast.Name(name)], ast.Attribute() as value) if _is_column(value):
                    names.add(name)
    return names


def _is_column(node: ast.expr, named: Collection[str] = ()) -> bool:
    match node:
        case ast.Name(name):
            return name in named
        case ast.Attribute(owner, name):
            return _is_column(owner, named) if name in _INDEXERS else dotted(owner) != "self"
        case ast.Subscript(_, ast.Constant(int()) | ast.Slice() | ast.Tuple()):
            return False
    # A computed key, as in `df[name]`, may be a column's label.
    return isinstance(node, ast.Subscript)
