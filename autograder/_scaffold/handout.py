"""Makes the handout's cells from a solved notebook's.

Exercises become stubs that keep their hints, and what depends on them becomes an experiment. The
text's pictures are carried over.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import groupby
from numbers import Real
from pathlib import Path
from urllib.parse import quote

from nbformat import NotebookNode, v4

from .._authoring.handout import (
    expressions,
    handout_images,
    is_experiment,
    is_long,
    squeezed,
    used_attachments,
)
from .._checks.cells import Cell
from .._checks.source.names import Definition, Import, first_line, last_line
from .exercises import (
    Exercise,
    Marked,
    MarkedLines,
    Variables,
    assigned,
    comments,
    is_code,
    opens_a_mark,
    solved_code,
)
from .steps import CHANCE, Beside, Step

_RAISE = "raise NotImplementedError"


class CellText:
    """A cell's text, from which solved code is taken. Its other lines keep their numbers."""

    def __init__(self, cell: Cell, body: Sequence[ast.stmt]) -> None:
        self._source = cell.source
        self._lines: dict[int, str] = dict(enumerate(cell.source.split("\n"), 1))
        self._comments = comments(cell.source, body)
        self.length = len(self._lines)
        self.lost_given_code: list[str] = []
        """The functions from which code outside the marks was taken too."""

    def text(self, first: int, last: int) -> str:
        kept = (self._lines[n] for n in range(first, last + 1) if n in self._lines)
        return "\n".join(kept).strip()

    def end_of_hints(self, line: int) -> int:
        """Comments right below a line belong to it, if a blank line parts them from the rest."""
        last = line
        while last < self.length and self._is_comment(last + 1):
            if opens_a_mark(self._comments[last := last + 1]):
                return line
        return line if self._lines.get(last + 1, "").strip() else last

    def remove(self, node: ast.stmt, *instead: str) -> None:
        indent = self._indent(node)
        self._drop(range(first_line(node), last_line(node) + 1))
        if instead:
            self._lines[first_line(node)] = "\n".join(indent + line for line in instead)

    def remove_old_code(self, first: int, last: int) -> None:
        """Code in comments is most often an earlier answer."""
        for number in range(first, last + 1):
            if self._is_comment(number) and is_code(self._comments[number]):
                self._drop([number])

    def blank_exercise(self, exercise: Exercise) -> None:
        waiting = list(exercise.stubs)
        solved = [step for step in exercise.steps if not isinstance(step.node, Import | ast.Pass)]
        for step in solved:
            names = [name for name in assigned(step.node) if name in waiting]
            waiting = [name for name in waiting if name not in names]
            is_bare = not exercise.stubs and step is solved[-1]
            filler = ["..."] if is_bare else []
            self._replace(step.node, [*self._stubs(step.node, names), *filler])

    def blank_inside(self, node: ast.stmt, marks: Sequence[MarkedLines], is_question: bool) -> None:
        solved = [list(mark.solved([node])) for mark in marks]
        # A mark around no code means that the answer stands somewhere else.
        is_exact = all(solved) and [node] not in solved and all(m.is_sure for m in marks)
        if isinstance(node, Definition) and not (marks and is_exact):
            self._blank_whole(node, marks)
            return
        gone = {part for group in solved for each in group for part in ast.walk(each)}
        read = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n not in gone}
        # A block runs with its cell, and the solution notebook must get past it.
        filler = _RAISE if isinstance(node, Definition) else "..."
        for group in solved:
            waiting = set(read)
            for each in group:
                names = [name for name in dict.fromkeys(assigned(each)) if name in waiting]
                waiting -= set(names)
                ends_block = each in (_block_of(each, node)[-1], group[-1])
                ending = [filler] if ends_block else []
                self._replace(each, [*self._stubs(each, names), *ending])
        if is_question:
            self._shorten_given_code(node, gone)

    def _shorten_given_code(self, function: ast.stmt, gone: set[ast.AST]) -> None:
        for node in ast.walk(function):
            if node in gone or not isinstance(node, ast.Assign | ast.AugAssign | ast.Return):
                continue
            code = ast.unparse(node.value) if node.value else ""
            if is_long(code) and squeezed(code) in squeezed(self._source):
                start = ast.unparse(node).removesuffix(code)
                keys = getattr(node.value, "keys", [])
                entries = [f"    {ast.unparse(key)}: ...," for key in keys if key]
                self.remove(node, *([start + "{", *entries, "}"] if entries else [start + "..."]))
                self.lost_given_code.append(getattr(function, "name", ""))

    def _blank_whole(self, node: Definition, marks: Sequence[MarkedLines]) -> None:
        if isinstance(node, ast.ClassDef):
            for method in (each for each in node.body if isinstance(each, Definition)):
                own = [m for m in marks if first_line(method) <= m.first <= last_line(method)]
                if own or any(m.first < node.lineno for m in marks) or not marks:
                    self._blank_whole(method, own)
            return
        lines = [f"def {node.name}({ast.unparse(node.args)}):"]
        if self._indent(node):
            lines[:0] = [f"@{ast.unparse(each)}" for each in node.decorator_list]
        if ast.get_docstring(node):
            lines.append(f"    {ast.get_source_segment(self._source, node.body[0])}")
        for mark in (each for each in marks if each.first > node.lineno and not each.is_closed):
            number = mark.first
            while self._is_comment(number) and not is_code(self._comments[number]):
                lines.append(f"    {self._comments[number]}")
                number += 1
        self.remove(node, *lines, f"    {_RAISE}")
        if any(mark.is_closed and mark.first > node.lineno for mark in marks):
            self.lost_given_code.append(node.name)

    def _stubs(self, node: ast.stmt, names: Sequence[str]) -> list[str]:
        hint = self._comments.get(node.lineno, "")
        hint = f"  {hint}" if hint and not is_code(hint) else ""
        return [f"{name} = ...{hint}" for name in names]

    def _replace(self, node: ast.stmt, lines: Sequence[str]) -> None:
        """Put these lines in a statement's place. An earlier one on the same line is kept."""
        shared = self._lines.get(node.lineno) if self._indent(node, whole=True).strip() else None
        self.remove(node, *lines)
        if shared:
            self._lines[node.lineno] = "\n".join([shared, self._lines.get(node.lineno, "")])

    def _indent(self, node: ast.stmt, whole: bool = False) -> str:
        line = self._source.split("\n")[node.lineno - 1]
        return line[: node.col_offset if whole else len(line) - len(line.lstrip())]

    def _is_comment(self, number: int) -> bool:
        return self._lines.get(number, "").lstrip() == self._comments.get(number)

    def _drop(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._lines.pop(number, None)


def _block_of(node: ast.stmt, root: ast.AST) -> list[ast.stmt]:
    fields = (value for parent in ast.walk(root) for _, value in ast.iter_fields(parent))
    return next(value for value in fields if isinstance(value, list) and node in value)


class DraftHandout:
    """Makes a handout from a solved notebook, with stubs in place of the answers."""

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
        """The names with no value in the solution notebook either, since nothing grades them."""
        self._giveaways = Giveaways([step.node for step in steps], marked, variables)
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
        """What the instructor should check. They are complete once the cells have been made."""
        if names := ", ".join(dict.fromkeys(self._shortened)):
            yield (
                f"These stubs lost code from outside their markers too, since it could give an "
                f"answer away: {names}. See that the text still tells students enough."
            )
        yield from self._giveaways.remarks

    def _pieces(self, cell: Cell) -> Iterator[str]:
        """Cut a cell so that each stub gets its own, since its check follows that cell."""
        own = [step for step in self._steps if step.cell.number == cell.number]
        page, done = CellText(cell, [step.node for step in own]), 0
        if not own:
            page.remove_old_code(1, page.length)
            yield page.text(1, page.length)
        for owner, grouped in groupby(own, self._owners.get):
            group = list(grouped)
            end = page.length if group[-1] is own[-1] else self._end(owner, group, own)
            if owner:
                end = page.end_of_hints(end)
                page.remove_old_code(done + 1, end)
                self._blank_out(page, owner, group)
                heading = ""
            else:
                for step in self._giveaways.telling_tests(group):
                    page.remove(step.node)
                is_new = not is_experiment(page.text(done + 1, end))
                heading = "# Experiment\n" if self._is_experiment(group) and is_new else ""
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

    def _blank_out(self, page: CellText, owner: Exercise | Step, group: list[Step]) -> None:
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

    def __init__(self, code: Sequence[ast.stmt], marked: Marked, variables: Variables) -> None:
        texts = (text for node in solved_code(marked) for text in expressions(node, code))
        self._code = {squeezed(text): text for text in texts if is_long(text)}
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


@dataclass
class Carried:
    """A notebook's cells with the pictures that are carried over to the handout."""

    cells: list[Cell]
    images: dict[str, bytes] = field(default_factory=dict)
    """By their path in the handouts' folder."""
    remarks: list[str] = field(default_factory=list)


def carry_pictures(name: str, cells: Sequence[Cell], source: Path, handouts: Path) -> Carried:
    """Carries the pictures of a solved notebook's text over to the handout."""
    carried = Carried(list(cells))
    # From the end, so that a changed link moves none that is still to come.
    for image in reversed(list(handout_images(cells, source))):
        link, index = image.link, image.cell.number - 1
        if image.problem:
            why = image.problem.partition(". ")[0]
            carried.remarks.insert(
                0,
                f"{link.target} was not copied: it {why}. Put the picture in {handouts} and link "
                "to it there, or the audit will fail.",
            )
        elif image.file and (path := link.path):
            content, taken = image.file.read_bytes(), handouts / path
            if taken.exists() and taken.read_bytes() != content:  # It is another handout's.
                path, text = f"{name}/{path}", carried.cells[index].source
                width = f' width="{escape(link.width)}"' if link.width else ""
                tag = f'<img src="{quote(path)}" alt="{escape(link.label)}"{width}>'
                text = text[: link.start] + tag + text[link.end :]
                carried.cells[index] = replace(image.cell, source=text)
            carried.images[path] = content
    if carried.images:
        names = ", ".join(sorted(carried.images))
        carried.remarks.append(
            f"Students will get these pictures, so look for answers in them: {names}."
        )
    return carried
