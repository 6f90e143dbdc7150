"""What a student's process is told to run: its own code and the handout's imports."""

from collections.abc import Sequence

from .._authoring.handout import is_experiment, statements
from .._authoring.homework import Homework
from .._authoring.released import handout_facts, released_cells
from .._checks.cells import Cell
from .._checks.source.outline import HANDOUT_IMPORTS
from .._checks.written import find_answers
from .._protocol.messages import RunCells
from .._submissions.choose import Asked, Work


class Planner:
    def __init__(self, homework: Homework) -> None:
        self._handout = handout_facts(homework)

        def written_in(cells: Sequence[Cell]) -> set[str]:
            answers = find_answers(cells, released_cells(homework), list(homework.by_staff))
            return {name for name, answer in answers.items() if not answer.is_blank}

        released = {
            path.name for path in [*homework.public_data.values(), *homework.handout_files.values()]
        }
        released |= {"README.md", "requirements.txt", f"{homework.name}.html", "__zip_filename__"}
        self.asked = Asked(homework.name, self._handout, homework.cells, released, written_in)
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
        return RunCells(cells, work.modules(), self._handout, experiments, {}, [])


def _tidy(source: str) -> str:
    return "\n".join(filter(None, map(str.rstrip, source.split("\n"))))
