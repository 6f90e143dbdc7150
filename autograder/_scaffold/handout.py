"""Makes the handout's cells: stubs for the exercises, and experiments of what depends on them."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from numbers import Real

from nbformat import NotebookNode, v4

from .._authoring.handout import expressions, is_experiment
from .._authoring.handout_images import used_attachments
from .._checks.source.names import Definition, Import, last_line
from .._notebook import Cell
from .beside import Beside
from .exercises import Exercise, Marked, solved_code
from .steps import CHANCE, Step
from .stubs import LONG_EXPRESSION, Page, squeezed
from .variables import Variables


class Handout:
    def __init__(
        self, steps: Sequence[Step], marked: Marked, variables: Variables, beside: Beside
    ) -> None:
        self._steps, self._marked, self._beside = steps, marked, beside
        self._behind_variables = variables.steps
        self._graded = {*marked.functions, *(variable.name for variable in variables.asked)}
        self._owners: dict[Step, Exercise | Step] = {step: step for step in marked.inside}
        self._owners |= {step: each for each in marked.exercises for step in each.steps}
        self._blank = set(marked.functions)
        """The names that have no value until students answer."""
        self._unsolved: set[str] = set()
        """Those that have none in the solution notebook either, since nothing grades them."""
        self._giveaways = Giveaways(marked, variables)
        self._shortened: list[str] = []

    def cells(self, cells: Sequence[Cell]) -> Iterator[NotebookNode]:
        for cell in cells:
            if cell.is_code:
                for code in filter(None, self._pieces(cell)):
                    yield v4.new_code_cell(self._beside.with_new_paths(code))
            else:
                self._giveaways.read(cell, cell.source)
                used = used_attachments(cell)
                yield v4.new_markdown_cell(cell.source, **({"attachments": used} if used else {}))

    @property
    def remarks(self) -> Iterator[str]:
        """They are complete once the cells have been made."""
        if names := ", ".join(dict.fromkeys(self._shortened)):
            yield (
                f"These stubs lost code from outside their markers too, since it could give an "
                f"answer away: {names}. See that the text still tells students enough."
            )
        yield from self._giveaways.remarks

    def _pieces(self, cell: Cell) -> Iterator[str]:
        """Each stub gets a cell of its own, since its check follows that cell."""
        own = [step for step in self._steps if step.cell.number == cell.number]
        page, done = Page(cell, [step.node for step in own]), 0
        if not own:
            page.remove_old_code(1, page.length)
            yield page.text(1, page.length)
        for owner, grouped in groupby(own, self._owners.get):
            group = list(grouped)
            end = page.length if group[-1] is own[-1] else self._end(owner, group, own)
            if owner:
                page.remove_old_code(done + 1, end)
                self._blank_out(page, owner, group)
                heading = ""
            else:
                for step in self._giveaways.telling_tests(group):
                    page.remove(step.node)
                is_new = not is_experiment(page.text(done + 1, end))
                heading = "# Experiment\n" * (self._is_experiment(group) and is_new)
            self._giveaways.read(cell, text := page.text(done + 1, end))
            if heading:  # A cell's magic must be its first line.
                text = re.sub(r"\A%%.*\n", "", text)
            yield text and heading + text
            done = end
        self._shortened += page.lost_given_code

    def _end(self, owner: Exercise | Step | None, group: list[Step], own: list[Step]) -> int:
        marks = [owner.mark] if isinstance(owner, Exercise) else []
        marks += self._marked.inside.get(group[-1], [])
        following = own[own.index(group[-1]) + 1].node.lineno
        ends = [mark.last for mark in marks if mark.is_closed and mark.last < following]
        return max([last_line(group[-1].node), *ends])

    def _blank_out(self, page: Page, owner: Exercise | Step, group: list[Step]) -> None:
        if isinstance(owner, Exercise):
            page.blank_exercise(owner)
        else:
            is_question = getattr(owner.node, "name", "") in self._marked.functions
            page.blank_inside(owner.node, self._marked.inside[owner], is_question)
        self._blank |= _written(group)
        self._unsolved |= _written(group) - self._graded

    def _is_experiment(self, group: list[Step]) -> bool:
        reads = {name for step in group for name in step.reads}
        is_unsolved = bool(reads & self._unsolved)
        if not (reads & self._blank or "plt" in reads):
            return False
        self._blank |= _written(group)
        self._unsolved |= _written(group) if is_unsolved else set()
        # Grading skips an experiment, and a student's variable would then miss what it did.
        needed = [step for step in group if step in self._behind_variables]
        if any(step.reads & step.writes or not is_unsolved for step in needed):
            return False
        return not all(isinstance(step.node, Definition | Import | ast.Pass) for step in group)


def _written(group: Sequence[Step]) -> set[str]:
    own = (step for step in group if not isinstance(step.node, Import))
    return {name for step in own for name in step.writes} - {CHANCE}


class Giveaways:
    """Finds the answers that a handout's tests and text would give away."""

    def __init__(self, marked: Marked, variables: Variables) -> None:
        texts = (text for node in solved_code(marked) for text in expressions(node))
        self._code = {squeezed(t): t for t in texts if len(squeezed(t)) >= LONG_EXPRESSION}
        self._numbers = {v.name: v.value for v in variables.asked if isinstance(v.value, Real)}
        self._removed: list[str] = []
        self._shown: dict[str, list[str]] = {}

    def telling_tests(self, group: Sequence[Step]) -> Iterator[Step]:
        """The statements of a test that repeat the solved code, and those that then cannot run."""
        if not any(isinstance(step.node, ast.Assert) or "assert" in step.text for step in group):
            return
        gone: set[str] = set()
        for step in group:
            if self._code_in(ast.unparse(step.node)) or step.reads & gone:
                gone |= step.binds
                self._removed.append(str(step.cell.number))
                yield step

    def read(self, cell: Cell, text: str) -> None:
        """Takes the part of a cell that students will get."""
        shown = [f"the code `{code}`" for code in self._code_in(text)]
        numbers = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w)", text)
        if re.search(r"(?i)expected|assert|should", text):
            shown += [
                f"the value of `{name}`"
                for name, value in self._numbers.items()
                if re.search(rf"\b{name}\b", text) and any(_is_near(n, value) for n in numbers)
            ]
        if shown:
            self._shown.setdefault(cell.name, []).extend(shown)

    @property
    def remarks(self) -> Iterator[str]:
        if cells := ", ".join(dict.fromkeys(self._removed)):
            yield f"Tests that repeat an answer's code are removed from these cells: {cells}."
        for cell, shown in self._shown.items():
            yield f"Students will see answers in {cell}, unless you edit it: {', '.join(shown)}."

    def _code_in(self, text: str) -> list[str]:
        return [code for key, code in self._code.items() if key in squeezed(text)]


def _is_near(number: str, value: Real) -> bool:
    """Whether a student who copies the number would pass."""
    return abs(float(number) - float(value)) <= 1e-5 * abs(float(value))
