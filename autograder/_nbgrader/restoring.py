"""Works out what runs of a student's notebook: their own code, and the locked cells."""

from collections.abc import Iterator
from typing import NamedTuple

from .._submissions.files import some
from .matching import StudentCell, is_unchanged
from .notebooks import SourceCell
from .submission import HandedIn


class CellToRun(NamedTuple):
    """One cell to run of a student's notebook: some code, or a test."""

    name: str
    code: str
    test: SourceCell | None = None
    """A test has no `code` here, since the judge sends that when it is due."""


class Restored:
    """The `steps` to run, and `notes` on how they differ from what was handed in."""

    def __init__(self, notebook: HandedIn, label: str) -> None:
        """`label` is the notebook's name, or empty where the assignment has only one."""
        self._notebook, self._label = notebook, label
        self._changes: dict[str, list[str]] = {}
        self._put_back: dict[int, list[SourceCell]] = {}
        """By the number of the student's cell that they follow. 0 is the start."""
        self._place_locked_cells()
        self.steps = list(self._steps())
        where = f"In {label}, these" if label else "These"
        self.notes = [f"{where} {what}: {some(cells)}." for what, cells in self._changes.items()]

    def _note(self, what: str, cell: str) -> None:
        self._changes.setdefault(what, []).append(cell)

    def _place_locked_cells(self) -> None:
        """Find a place for each one that is missing, and each test that stands above its answer."""
        source, pairs = self._notebook.source.cells, self._notebook.pairs
        previous = answer = 0
        follows_an_answer = False
        for index, given in enumerate(source):
            cell = pairs.get(given)
            is_early = cell and given.role == "test" and cell.number < answer
            if given.is_restored and (is_early or not cell):
                previous = max(previous, answer)
                if given.role == "test" or follows_an_answer:
                    # The answer may go on in cells that the student added.
                    later = (pairs[it].number for it in source[index + 1 :] if it in pairs)
                    end = len(self._notebook.cells) + 1
                    previous = min((it for it in later if it > previous), default=end) - 1
                self._put_back.setdefault(previous, []).append(given)
                what = "tests stood above their answers, and ran after them"
                self._note(what if cell else "cells were missing, and were put back", _id(given))
            elif cell:
                previous = cell.number
            if given.is_code:
                follows_an_answer = given.is_answer
                answer = cell.number if cell and given.is_answer else answer

    def _steps(self) -> Iterator[CellToRun]:
        moved = {given for cells in self._put_back.values() for given in cells}
        yield from self._restored_after(0)
        for cell in self._notebook.cells:
            given = self._notebook.origins.get(cell.number)
            if given not in moved and (step := self._step(cell, given)):
                yield step
            yield from self._restored_after(cell.number)

    def _restored_after(self, number: int) -> Iterator[CellToRun]:
        for given in self._put_back.get(number, []):
            name = f"the restored cell {given.grade_id or given.number}"
            yield _as_given(f"{self._label}, {name}" if self._label else name, given)

    def _step(self, cell: StudentCell, given: SourceCell | None) -> CellToRun | None:
        place = f"cell {cell.number}"
        if given is None:
            if cell.is_code and self._is_a_spare_copy(cell):
                self._note("cells are copies of the handout's, and did not run", place)
                return None
        elif given.role != "plain":
            if given.grade_id and cell.grade_id != given.grade_id:
                self._note("cells had lost their ids, and were known by their text or place", place)
            if given.is_code and not cell.is_code:
                self._note("cells were no longer code cells, but ran as code", place)
            if given.is_restored:
                if not is_unchanged(given, cell) and cell.source != given.solved:
                    self._note("locked cells differ from the handout's, which ran instead", place)
                return _as_given(cell.name, given)
        is_code = given.is_code if given and given.role != "plain" else cell.is_code
        return CellToRun(cell.name, cell.source) if is_code and not cell.is_skipped else None

    def _is_a_spare_copy(self, cell: StudentCell) -> bool:
        """A second stub would undo the answer, and a second test may change what it tests."""
        copied = (it for it in self._notebook.pairs if it.is_answer or it.role == "test")
        return bool(cell.text) and any(is_unchanged(given, cell) for given in copied)


def _as_given(name: str, given: SourceCell) -> CellToRun:
    return CellToRun(name, "", given) if given.role == "test" else CellToRun(name, given.released)


def _id(given: SourceCell) -> str:
    return f"`{given.grade_id}`" if given.grade_id else f"the handout's cell {given.number}"


def untouched_tests(notebook: HandedIn) -> Iterator[SourceCell]:
    """The tests whose answers, just above them, are as they were handed out."""
    own = [cell.number for cell in notebook.own if cell.is_code]
    answers: list[SourceCell] = []
    is_tested = False
    for given in notebook.source.cells:
        if given.is_answer and given.is_code:
            answers, is_tested = [given] if is_tested else [*answers, given], False
        elif given.role == "test":
            is_tested = True
            if answers and all(map(notebook.is_untouched, answers)) and given in notebook.pairs:
                first, last = notebook.pairs[answers[0]].number, notebook.pairs[given].number
                if not any(first < number < last for number in own):
                    yield given
