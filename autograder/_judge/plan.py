"""What a student's process is told to run: its own code and the handout's imports."""

import shutil
from pathlib import Path

from .._authoring.handout import is_experiment, statements
from .._authoring.homework import Homework
from .._authoring.released import handout_facts, released_cells
from .._checks.source.handout import FILE_IMPORTS, HANDOUT_IMPORTS
from .._checks.written import find_everything
from .._protocol.messages import RunCells
from .._submissions.choose import Asked, Work


class Planner:
    def __init__(self, homework: Homework) -> None:
        self.homework = homework
        self._handout = handout_facts(homework)
        self._given = homework.public_data | homework.shipped
        self._given_modules = {cell.name: cell.source for cell in homework.modules}
        released = {path.name for path in (self._given | homework.handout_files).values()}
        released |= {"README.md", "requirements.txt", f"{homework.name}.html", "__zip_filename__"}
        self.asked = Asked(
            homework.name,
            self._handout,
            homework.cells,
            released,
            lambda cells: find_everything(cells, released_cells(homework), list(homework.by_staff)),
            list(homework.shipped),
            len(homework.homes) < len(homework.questions),
        )
        self._added = {
            _tidy(cell.source)
            for cell in released_cells(homework)
            # A variable counts as it stands at its check cell, so that cell must run.
            if not cell.number
            and all(each.checked.isdisjoint(self._handout.variables) for each in statements(cell))
        }
        self._experiments = {
            _tidy(cell.source): sorted(set().union(*(each.binds for each in statements(cell))))
            for cell in homework.cells
            if cell.is_code and is_experiment(cell.source)
        }

    def plan(self, work: Work) -> RunCells:
        cells, experiments = {HANDOUT_IMPORTS: self._handout.imports}, {}
        for cell in work.cells:
            if cell.is_code and (tidy := _tidy(cell.source)) and tidy not in self._added:
                where = work.path.name if work.is_script else cell.name
                cells[where] = cell.source
                if tidy in self._experiments:
                    experiments[where] = self._experiments[tidy]
        if self._handout.homes:
            cells[FILE_IMPORTS] = self._handout.file_imports
        modules = work.modules() | self._given_modules | work.answer_files
        return RunCells(cells, modules, self._handout, experiments, {}, [])

    def place_files(self, work: Work, folder: Path) -> None:
        """The course's files replace the student's, but for those in which answers live."""
        for name, source in self._given.items():
            target = folder / name
            for parent in reversed(target.relative_to(folder).parents):
                if (folder / parent).is_file():
                    (folder / parent).unlink()
                (folder / parent).mkdir(exist_ok=True)
            if target.is_dir():
                continue
            if name in work.answer_files:
                target.write_text(work.answer_files[name], encoding="utf-8")
            else:
                shutil.copyfile(source, target)


def _tidy(source: str) -> str:
    return "\n".join(filter(None, map(str.rstrip, source.split("\n"))))
