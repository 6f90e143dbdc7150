"""What a student's process is told to run: its own code and the handout's imports."""

from .._authoring.handout import is_experiment, statements
from .._authoring.homework import Homework
from .._authoring.released import handout_facts, released_cells
from .._checks.source.outline import HANDOUT_IMPORTS
from .._protocol.messages import RunCells
from .._submissions.choose import Work


class Planner:
    def __init__(self, homework: Homework) -> None:
        self._handout = handout_facts(homework)
        self._added = {_tidy(cell.source) for cell in released_cells(homework) if not cell.number}
        self._experiments = {
            _tidy(cell.source): sorted(set().union(*(each.binds for each in statements(cell))))
            for cell in homework.cells
            if cell.is_code and is_experiment(cell.source)
        }

    def plan(self, work: Work) -> RunCells:
        cells, experiments = {HANDOUT_IMPORTS: self._handout.imports}, {}
        is_script = work.path.suffix.lower() == ".py"
        for cell in work.cells:
            if cell.is_code and (tidy := _tidy(cell.source)) and tidy not in self._added:
                where = work.path.name if is_script else cell.name
                cells[where] = cell.source
                if tidy in self._experiments:
                    experiments[where] = self._experiments[tidy]
        return RunCells(cells, work.modules(), self._handout, experiments, {}, [])


def _tidy(source: str) -> str:
    return "\n".join(filter(None, map(str.rstrip, source.split("\n"))))
