"""The instructor's files and their recipe: all that is known before the solution is looked at."""

import ast
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from .._errors import UserError
from .._submissions.files import files_under
from .code import CourseCode, is_test_file
from .launcher import read_launcher
from .recipe import Copy, NotUnderstood, Recipe
from .script import SCRIPT, read_script

_LAUNCHER = "run_tests.py"


class Course:
    """The instructor's files, at the places where the course's script would put them."""

    def __init__(self, source: Path) -> None:
        own = {f"source/{it.name}": it.path for it in files_under(source)}
        self.recipe = recipe = (
            read_script(source) if (source / SCRIPT).is_file() else _usual(source, own)
        )
        if recipe.folder != "submission" and not any(
            it.pattern.partition("/")[0] == "submission" and not it.suffix for it in recipe.copies
        ):
            # The tests fetch the work from submission/ themselves, or expect it beside them.
            beside = "source" if recipe.folder == "." else recipe.folder
            recipe.copies.insert(0, Copy("submission/*", beside, is_into=True))
        self.files = {at: it for at, it in recipe.copied(own).items() if at not in recipe.removed}
        """The instructor's, by their places."""
        self.code = CourseCode(self.files)

    def convert_imported(self, handed_in: Collection[str]) -> None:
        """Make a script of a notebook that the tests import, where the recipe does not yet."""
        modules = {path.partition(".")[0] for path in self.code.imported}
        for name in handed_in:
            script = f"{name.removesuffix('.ipynb')}.py"
            if name.endswith(".ipynb") and script[:-3] in modules and script not in handed_in:
                if not any(copy.suffix for copy in self.recipe.copies):
                    copy = Copy(f"submission/{name}", self.recipe.folder, True, ".py")
                    self.recipe.copies.append(copy)


def _usual(source: Path, files: dict[str, Path]) -> Recipe:
    """The recipe of a course that has no run_autograder."""
    recipe = Recipe(folder="source")
    if (source / _LAUNCHER).is_file():
        try:
            read_launcher(recipe, source, f"source/{_LAUNCHER}")
        except NotUnderstood as why:
            raise UserError(f"The tests cannot be run here, since {why}.") from None
        return recipe
    code = CourseCode({place: path for place, path in files.items() if is_test_file(place)})
    tests = [PurePosixPath(place).relative_to("source") for place in code.texts]
    if not tests:
        raise UserError("The assignment holds no run_autograder, and no file like test_*.py.")
    holders = [
        path for path in tests if re.search(r"def test|load_tests", code.texts[f"source/{path}"])
    ]
    folders = {path.parts[0] if path.parent.name else "." for path in holders}
    start = folders.pop() if len(folders) == 1 else "."
    is_found = all(_is_discovered(path, start, source) for path in holders)
    has_conftest = any(path.name == "conftest.py" for path in tests)
    if has_conftest or not is_found or any(map(_needs_pytest, code.trees.values())):
        recipe.framework = "pytest"
        # It would pass over a file such as tests.py.
        if any(not re.fullmatch(r"test_.*|.*_test", path.stem) for path in holders):
            recipe.arguments = [str(path) for path in holders]
    else:
        recipe.framework, recipe.discover = "unittest", (start, "test*.py", "")
    return recipe


def _is_discovered(path: PurePosixPath, start: str, source: Path) -> bool:
    """unittest goes by the start of a file's name, and looks only into packages."""
    between = [it for it in path.parents if str(it) not in (start, ".")]
    return path.name.startswith("test") and all(
        (source / it / "__init__.py").is_file() for it in between
    )


def _needs_pytest(tree: ast.Module) -> bool:
    for node in tree.body:
        match node:
            case ast.FunctionDef(name) if name.startswith("test"):
                return True
            case ast.ClassDef(name, bases=[]) if name.startswith("Test"):
                if not any(
                    isinstance(it, ast.ClassDef) and name in map(ast.unparse, it.bases)
                    for it in tree.body
                ):
                    return True
            case ast.Import([ast.alias("pytest"), *_]) | ast.ImportFrom("pytest"):
                return True
    return False
