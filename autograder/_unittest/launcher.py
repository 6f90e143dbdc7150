"""Reads the Python file that starts a course's tests, often run_tests.py. It is never run."""

import ast
import posixpath
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._checks.source.names import dotted
from .._errors import UserError
from .._sandbox.adopted.unit.imports import ROOT
from .commands import read_pytest
from .recipe import NotUnderstood, Recipe, refusal

_LIBRARIES = {*sys.stdlib_module_names, "gradescope_utils", "pytest"}
_WITHOUT_EFFECT = {
    *("open", "print", "close", "flush", "exit", "str", "makedirs", "mkdir", "exists", "isdir"),
    *("join", "dirname", "abspath", "realpath", "getcwd", "get", "getenv", "Path", "resolve"),
    *("ArgumentParser", "add_argument", "parse_args", "filterwarnings", "simplefilter"),
    *("TestLoader", "TestSuite", "addTest", "addTests", "wasSuccessful"),
}
_BY_NAME = ("loadTestsFromName", "loadTestsFromModule", "loadTestsFromTestCase", "makeSuite")


def read_launcher(recipe: Recipe, source: Path, place: str) -> None:
    """Add what the file at this place does to the recipe."""
    originals = {f"source/{it.relative_to(source).as_posix()}": it for it in source.rglob("*")}
    if not (path := recipe.copied(originals).get(place)) or not path.is_file():
        raise NotUnderstood(f"the assignment has no file that would lie at {ROOT}/{place}")
    text = path.read_text("utf-8-sig", errors="replace")
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{path.name} is not valid Python: {error}") from None
    recipe.import_path.insert(0, posixpath.dirname(place) or ".")
    reader = _Reader(recipe, tree, place)
    try:
        reader.follow(tree.body)
        reader.refuse_unused_imports()
    except NotUnderstood as why:
        raise refusal(path.name, reader.line, text.split("\n")[reader.line - 1], why) from None
    if not recipe.framework:
        raise NotUnderstood(f"{path.name} runs neither unittest nor pytest")


class _Reader:
    def __init__(self, recipe: Recipe, tree: ast.Module, place: str) -> None:
        self.recipe, self.line, self._file = recipe, 1, posixpath.basename(place)
        self._values: dict[str, ast.expr] = {"__file__": ast.Constant(f"{ROOT}/{place}")}
        self._functions = {it.name: it for it in tree.body if isinstance(it, ast.FunctionDef)}
        self._imported: dict[str, tuple[str, int]] = {}
        """The course's own modules and classes that it imports, each with its path and line."""
        self._loaded: set[str] = set()
        self._has_discovered = False

    def follow(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            self.line = node.lineno
            match node:
                case ast.FunctionDef() | ast.Pass() | ast.Return(None):
                    pass
                case ast.Import() | ast.ImportFrom():
                    self._import(node)
                case ast.If(test, body, otherwise):
                    self._calls_in(test)
                    self.follow([*body, *otherwise])  # Each may choose a runner, but not the tests.
                case ast.With(items, body):
                    for item in items:
                        self._calls_in(item)
                    self.follow(body)
                case ast.Expr(value) | ast.Return(ast.expr() as value):
                    self._calls_in(value)
                case ast.Assign([ast.Name(name)], value):
                    self._calls_in(value)
                    is_new = name not in self._values
                    self._values[name] = value if is_new else ast.Name("")  # which has no value
                case ast.Assign([ast.Subscript(owner, key)], value) if (
                    dotted(owner) == "os.environ"
                ):
                    self.recipe.environment[self._text(key)] = self._text(value)
                case ast.Assign([ast.Attribute(_, "sortTestMethodsUsing")], ast.Constant(None)):
                    pass  # They then come in the order of `dir`, which is the same.
                case _:
                    raise NotUnderstood("it does more than find the tests and run them")

    def refuse_unused_imports(self) -> None:
        for name, (_, line) in self._imported.items():
            if name not in self._loaded:
                self.line = line
                raise NotUnderstood("it imports code that may do more than run the tests")

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if (path := start + alias.name).partition(".")[0] not in _LIBRARIES:
                self._imported[alias.asname or alias.name] = path, node.lineno

    def _calls_in(self, node: ast.AST) -> None:
        for call in _calls(node):
            self._call(call)

    def _call(self, call: ast.Call) -> None:
        recipe, path = self.recipe, dotted(call.func)
        name = call.func.attr if isinstance(call.func, ast.Attribute) else path
        keywords = {it.arg: it.value for it in call.keywords}
        if name == "discover" and not (self._has_discovered or recipe.arguments):
            names = "start_dir", "pattern", "top_level_dir"
            given = dict(zip(names, call.args, strict=False)) | keywords
            start, pattern, top = (self._text(given[it]) if it in given else "" for it in names)
            recipe.framework, recipe.discover = "unittest", (start, pattern or "test*.py", top)
            self._has_discovered = True
        elif name in _BY_NAME and call.args and not self._has_discovered:
            recipe.framework = "unittest"
            recipe.arguments.append(self._test_name(call.args[0]))
        elif name in ("JSONTestRunner", "TextTestRunner"):
            self._runner(keywords)
        elif path == "pytest.main" and not recipe.framework:
            read_pytest(recipe, [str(it) for given in call.args[:1] for it in self._value(given)])
        elif path in ("sys.path.insert", "sys.path.append") and call.args:
            at = 0 if name == "insert" else len(recipe.import_path)
            recipe.import_path.insert(at, recipe.place(self._text(call.args[-1])))
        elif path == "os.chdir" and call.args and not recipe.framework:
            recipe.folder = recipe.place(self._text(call.args[0]))
        elif path in self._functions and not (call.args or keywords):
            self.follow(self._functions.pop(path).body)
        elif name not in _WITHOUT_EFFECT and not (name == "run" and recipe.framework):
            raise NotUnderstood(f"it calls `{name}`")
        elif path.startswith("subprocess."):
            raise NotUnderstood("it starts another program")

    def _test_name(self, node: ast.expr) -> str:
        for name, (path, _) in self._imported.items():
            if f"{dotted(node)}.".startswith(f"{name}."):
                self._loaded.add(name)
                return path + dotted(node).removeprefix(name)
        return self._text(node)

    def _runner(self, keywords: dict[str | None, ast.expr]) -> None:
        if None in keywords or ("failfast" in keywords and self._value(keywords["failfast"])):
            raise NotUnderstood("it may stop at the first failure")
        if "visibility" in keywords:
            self.recipe.visibility = self._text(keywords["visibility"]) or "visible"
        if processor := keywords.get("post_processor"):
            self._loaded.add(dotted(processor).partition(".")[0])
            self.recipe.cautions.append(
                f"The post_processor of {self._file} is not honoured, so whatever it does to "
                "scores, such as a late penalty, is left out."
            )

    def _text(self, node: ast.expr) -> str:
        return str(self._value(node) or "")

    def _value(self, node: ast.expr) -> Any:
        """Works out a constant, or a path that is made of constants."""
        match node:
            case ast.Constant(value):
                return value
            case ast.List(items):
                return list(map(self._value, items))
            case ast.Name(name) if name in self._values:
                return self._value(self._values[name])
            case ast.IfExp(test, body, otherwise):
                return self._value(body if self._value(test) else otherwise)
            case ast.Compare(left, [ast.Is() | ast.IsNot() as how], [ast.Constant(None)]):
                return (self._value(left) is None) == isinstance(how, ast.Is)
            case ast.BinOp(left, ast.Add() | ast.Div() as how, right):
                join = "".join if isinstance(how, ast.Add) else "/".join
                return join([self._text(left), self._text(right)])
            case ast.Attribute(owner, "parent"):
                return posixpath.dirname(self._text(owner))
            case ast.Call(ast.Attribute(owner, "resolve"), []):
                return self._value(owner)
            case ast.Call(function, arguments, []):
                match dotted(function), list(map(self._value, arguments)):
                    case "os.path.join" | "Path" | "pathlib.Path" | "str", [first, *rest]:
                        return posixpath.join(str(first), *map(str, rest))
                    case "os.path.dirname", [path]:
                        return posixpath.dirname(str(path))
                    case "os.path.abspath" | "os.path.realpath" | "os.getcwd", paths:
                        return posixpath.join(ROOT, self.recipe.folder, *map(str, paths))
                    case "os.environ.get" | "os.getenv", [name, *default]:
                        return self.recipe.environment.get(name, *default[:1])
        raise NotUnderstood("it uses a value that is known only when it runs")


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    """The calls in some code, in the order in which they are made. A lambda's are left out."""
    if not isinstance(node, ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _calls(child)
    if isinstance(node, ast.Call):
        yield node
