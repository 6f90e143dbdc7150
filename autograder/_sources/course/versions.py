"""Digests of a course's files. A submission is graded again when one of them changes."""

import ast
import contextlib
import hashlib
from collections.abc import Iterable, Iterator, Mapping

from ... import __version__
from ..._authoring.homework import Homework
from ..._checks.source.slicer import closure
from ..source import sha256_of


def course_versions(homework: Homework) -> dict[str, str]:
    """The digests that decide whether a stored result is up to date."""
    files = homework.files.items()
    contents = {name: path.read_bytes() for name, path in files if name.endswith(".py")}
    reference = {name: sha256_of(path) for name, path in files if name.startswith("reference/")}
    assignment = {name: sha256_of(path) for name, path in files if name not in reference}

    modules = {name: _module(name) for name in contents if _may_hold_settings(homework, name)}
    readers = [it for name, it in contents.items() if name not in modules]
    # A file that nothing imports may not parse. Every file then counts by its bytes.
    with contextlib.suppress(SyntaxError, ValueError):
        sources = {module: contents[name] for name, module in modules.items()}
        remaining = without_marking_settings(sources, readers)
        for name, module in modules.items():
            del assignment[name]
            if remaining[module]:
                assignment[name] = _sha256(remaining[module])

    # A written question can hold up a result only if it counts, which `extra_credit` can decide.
    counting = [name for name, it in homework.by_staff.items() if it.points or it.extra_credit]
    assignment["written questions that count"] = _sha256(counting)
    return {
        "assignment": _digest(assignment),
        "reference": _digest(reference),
        "autograder": __version__,
    }


def _may_hold_settings(homework: Homework, name: str) -> bool:
    """Whether a file is the assignment's own code, or a module that assignments share."""
    path = homework.files[name]
    if not name.startswith("assignments/") or path.suffix != ".py":
        return False
    is_shared = path.parent == homework.course / "assignments"
    return is_shared or (path in homework.imported and path not in homework.public_data.values())


def _module(name: str) -> str:
    return name.removesuffix(".py").replace("/", ".")


def _sha256(texts: list[str]) -> bytes:
    return hashlib.sha256(ascii(texts).encode()).digest()


def _digest(parts: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(parts):
        digest.update(name.encode() + parts[name])
    return digest.hexdigest()[:16]


_OF_THE_ASSIGNMENT = {"late"}
_OF_A_QUESTION = {"rubric", "extra_credit", "model_answer"}
# Each of these can bind a name, or use up an iterator.
_WITH_EFFECTS = (ast.NamedExpr, ast.Starred, ast.comprehension)
# These can read a constant without naming it.
_REFLECTION = {"globals", "locals", "vars", "eval", "exec", "getmembers"}
_ANY_NAME = "any name"
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def without_marking_settings(
    sources: Mapping[str, bytes], readers: Iterable[bytes]
) -> dict[str, list[str]]:
    """The top-level statements of each module, less the settings for marking and lateness.

    No result depends on a late policy, a rubric or a model answer, so editing one must regrade
    nobody. These two then read the same:

        from autograder import Assignment, LatePolicy          from autograder import Assignment
        LATE = LatePolicy(due=..., zone=...)
        hw = Assignment("Trees", late=LATE)                    hw = Assignment("Trees")

    Whatever is in doubt stays in. That costs a needless regrade, and never a stale score.

    `sources` go by dotted name. `readers` is the course's other code, which may use their names.
    """
    trees = {name: ast.parse(source) for name, source in sources.items()}
    statements = [statement for tree in trees.values() for statement in tree.body]
    own_names = {it.name for it in statements if isinstance(it, _DEFINITIONS)}
    if own_names.isdisjoint({"Assignment", "LatePolicy"}):
        _remove_arguments(statements)
        used = _names_in_use([*statements, *map(ast.parse, readers)])
        if _ANY_NAME not in used:
            harmless = {"autograder", *(n for n, it in trees.items() if _is_only_settings(it))}
            for name, tree in trees.items():
                package = name.rpartition(".")[0]
                tree.body = [it for it in tree.body if _stays(it, used, harmless, package)]
    return {name: _as_text(tree, sources[name]) for name, tree in trees.items()}


def _remove_arguments(statements: list[ast.stmt]) -> None:
    """Remove `late=` from `hw = Assignment(...)`, and the others from `hw.written` and `.plot`."""
    assignments = set()
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("Assignment")) as call):
                assignments.add(name)
                _remove_keywords(call, _OF_THE_ASSIGNMENT)
    for statement in statements:
        if isinstance(statement, _DEFINITIONS):
            continue
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "written" | "plot")):
                    if name in assignments:
                        _remove_keywords(node, _OF_A_QUESTION)


def _remove_keywords(call: ast.Call, names: set[str]) -> None:
    call.keywords = [it for it in call.keywords if it.arg not in names or _has_effects(it.value)]


def _has_effects(expression: ast.expr) -> bool:
    """Whether working it out may change something else, as drawing a random number does."""
    for node in ast.walk(expression):
        if isinstance(node, _WITH_EFFECTS):
            return True
        if isinstance(node, ast.Call) and ast.unparse(node.func) != "LatePolicy":
            return True
    return False


def _constant_name(statement: ast.AST) -> str | None:
    """The name that a statement binds, if it does nothing else."""
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            # Python itself reads such names as `__all__`.
            if value and not _has_effects(value) and not name.startswith("__"):
                return name
        case ast.Expr(ast.Constant()):
            return "__doc__"
    return None


def _names_in_use(statements: list[ast.AST]) -> set[str]:
    """The names that the code reads, itself or through constants. All modules count as one."""
    used, by_constant = set[str](), dict[str, set[str]]()
    for statement in statements:
        if name := _constant_name(statement):
            by_constant.setdefault(name, set()).update(_mentions(statement))
        else:
            used.update(_mentions(statement))
    return closure(used, lambda name: by_constant.get(name, ()))


def _mentions(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        match node:
            case ast.Name(name) if name in _REFLECTION:
                yield _ANY_NAME
            case ast.Attribute(_, "getmembers" | "__dict__"):
                yield _ANY_NAME
            case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
                yield name
            case ast.alias(name, str()):  # `import A as B` may be read as B.
                yield name
            case ast.Call(ast.Name("getattr"), [_, key, *_]) if not isinstance(key, ast.Constant):
                yield _ANY_NAME


def _is_only_settings(module: ast.Module) -> bool:
    """Whether importing it does nothing but make constants."""
    return all(
        _constant_name(it) or (isinstance(it, ast.ImportFrom) and it.module == "autograder")
        for it in module.body
    )


def _stays(statement: ast.stmt, used: set[str], harmless: set[str], package: str) -> bool:
    """Whether a statement can matter. An import loses those of its names that cannot."""
    if name := _constant_name(statement):
        return name in used
    if not isinstance(statement, ast.ImportFrom):
        return True
    parents = package.split(".")[: package.count(".") + 2 - statement.level]
    module = statement.module or ""
    if statement.level:
        module = ".".join([*parents, module]).rstrip(".")
    statement.names = [
        alias
        for alias in statement.names
        if (alias.asname or alias.name) in used
        or alias.name == "*"
        or harmless.isdisjoint({module, f"{module}.{alias.name}"})
    ]
    return bool(statement.names)


def _as_text(module: ast.Module, source: bytes) -> list[str]:
    """Definitions keep their own text, since the text of a check is searched for calls."""
    lines = source.splitlines()
    texts: list[str] = []
    for statement in module.body:
        if isinstance(statement, _DEFINITIONS):
            texts += map(ast.dump, statement.decorator_list)
            texts.append(repr(lines[statement.lineno - 1 : statement.end_lineno]))
        else:
            texts.append(ast.dump(statement))
    return texts
