"""Makes a scratch folder stand for Gradescope's /autograder, and imports the course from it."""

import ast
import os
import re
import sys
from collections.abc import Callable
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

ROOT = "/autograder"
_ROOT = re.compile(rf"(?<![\w./}}-]){ROOT}(?![\w.-])")


class CourseImports:
    """An import hook for the instructor's modules. The student's are imported as usual.

    `options` are those that `Recipe.options` makes. Paths in them start at the scratch folder.
    """

    def __init__(self, options: dict[str, Any], watched: Callable[[ast.AST, str], Any]) -> None:
        self.folder = os.getcwd()
        self.root = os.path.abspath(os.path.relpath(".", options["folder"]))
        self.errors: dict[str, BaseException] = {}
        """By an instructor's file, what its import raised."""
        self.loaders: dict[str, Loader] = {}
        """For the files that are not imported from their text."""
        self.rewrite: Callable[[ast.Module, bytes, str], None] = lambda *_: None
        """What the framework does to the instructor's code before it is compiled."""
        self.instructors = set(map(self.path, options["instructors"]))
        self._options, self._watched = options, watched
        self._copies = {self.path(k): self.path(v) for k, v in options["copies"].items()}

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def relocated(self, text: str) -> str:
        return _ROOT.sub(lambda _: self.root, text)

    def install(self) -> None:
        """Set this process up as the course's script would have."""
        from gradescope_utils.autograder_utils import files

        options = self._options
        files.SUBMISSION_BASE = self.path("submission")
        files.check_submitted_files.__defaults__ = (files.SUBMISSION_BASE,)
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
        os.environ.update({k: self.relocated(v) for k, v in options["environment"].items()})
        sys.path[:0] = [*map(self.path, options["import_path"]), self.folder]
        sys.argv, sys.dont_write_bytecode = ["run_tests.py"], True
        # A course's statistics.py must win, although a library has loaded Python's own by now.
        for name in options["own_modules"]:
            sys.modules.pop(name, None)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None or not spec.origin:
            return None
        found = os.path.abspath(spec.origin)
        # Tests may import from submission/, but places in the code go by the working folder.
        file = self._copies.get(found, found)
        if file in self.instructors:
            return spec_from_file_location(name, file, loader=_Instructors(name, file, self))
        if file in self.loaders or file != found:
            return spec_from_file_location(name, file, loader=self.loaders.get(file))
        return None

    def compiled(self, source: bytes, file: str) -> CodeType:
        tree = ast.parse(source, file)
        if ROOT.encode() in source:
            for node in ast.walk(tree):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    node.value = self.relocated(node.value)
        self.rewrite(tree, source, file)
        watched = self._watched(tree, os.path.relpath(file, self.folder))
        return compile(watched, file, "exec", dont_inherit=True)


class _Instructors(SourceFileLoader):
    def __init__(self, name: str, file: str, imports: CourseImports) -> None:
        super().__init__(name, file)
        self._imports = imports

    def get_code(self, fullname: str) -> CodeType:
        return self._imports.compiled(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        try:
            super().exec_module(module)
        except BaseException as error:
            # unittest keeps only the text of such an error.
            self._imports.errors[self.path] = error
            raise
