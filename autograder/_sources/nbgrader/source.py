"""An nbgrader assignment as a `Source`."""

import re
import shutil
from functools import cached_property
from pathlib import Path

from ..._errors import UserError
from ..._model.assignment import Origin
from ..._nbgrader.copying import copy_assignment
from ..._nbgrader.homework import NbgraderHomework
from ..._nbgrader.release import for_students, why_unsure
from ..adopted import ToolSource, copy_files, settings_for
from ..source import Command, NoHandout
from . import KIND, digests_of


class NbgraderSource(ToolSource):
    """An assignment in an nbgrader course's source folder."""

    homework: NbgraderHomework

    @classmethod
    def load(cls, folder: Path) -> NbgraderHomework:
        return NbgraderHomework(folder)

    @classmethod
    def read(cls, command: Command, folder: Path) -> NbgraderHomework:
        if command.options.notebook or command.options.points:
            raise UserError("--notebook and --points are for an otter zip, and this is nbgrader's.")
        path = Path(command.name).resolve()
        home = path if path.is_dir() else path.parent
        given = (each.resolve() for each in (*command.paths, command.out))
        copy_assignment(path, folder, [each for each in given if not home.is_relative_to(each)])
        name = re.sub(r"[^\w .-]+", "_", home.name) or path.stem
        settings = settings_for(command, name)
        if "solution" in settings:
            shutil.rmtree(folder / "solution")
            copy_files(Path(settings["solution"]), folder / "solution")
        homework = NbgraderHomework(folder)
        homework.settle(name, settings)
        return homework

    def student_files(self) -> dict[str, bytes]:
        if why := why_unsure(self.homework, self.path):
            raise NoHandout(why)
        return for_students(self.homework, self.path)

    @property
    def masters(self) -> list[Path]:
        graded = (self.path / notebook.name for notebook in self.homework.notebooks)
        return [*super().masters, *(path for path in graded if path.is_file())]

    @cached_property
    def origin(self) -> Origin:
        known = {*self.homework.support_files, *(it.name for it in self.homework.solution)}
        files = {name: digest for name, digest in digests_of(self.path).items() if name in known}
        return {"kind": KIND.name, "path": str(self.path), "files": files}
