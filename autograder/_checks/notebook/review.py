"""Reviews a saved notebook, beside the kernel that is running: its code and its written answers."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..cells import Cell
from ..findings import Finding
from ..source.answer import AnswerOutline
from ..source.statements import split
from ..written import Answer, linked_images
from ..written.links import pictures_in
from .code_warnings import (
    LOST_NAME,
    NOT_DEFINED,
    NOT_RUN,
    STALE,
    UNSAVED,
    code_warnings,
    outline_of_cells,
)
from .history import History
from .manifest import Manifest
from .own_modules import own_modules
from .saving import SavedNotebook
from .versions import unpromised

_STALE_INPUT = Finding(
    "stale_input",
    "`{question}` depends on `{name}`, and the saved notebook's `{name}` is not the one that it "
    "has here. Restart the kernel, and run all the cells.",
)
_SYNTAX = Finding("syntax", "`{question}` has a syntax error in line {line}, `{code}`: {error}.")
_RAISED = Finding(
    "raised", "`{question}` needs {cell}, which ended in an error. Mend that cell, and run it."
)
_CHANGED_LATER = Finding(
    "changed_later",
    "`{question}` counts as it stood at its last check cell, but {cell} changes it afterwards. "
    "If you mean the later value, put a check cell below that.",
)
_UNPROMISED = Finding(
    "unpromised",
    "`{question}` uses `{module}`, which is not among the packages that you may import. "
    "The grader may not have it.",
)
_DIFFERS = {each.name for each in (LOST_NAME, STALE, UNSAVED, _STALE_INPUT)}
_SAYS_IT_ALL = _DIFFERS | {NOT_DEFINED.name, NOT_RUN.name}


class Review:
    def __init__(
        self,
        manifest: Manifest,
        namespace: Mapping[str, Any],
        history: History,
        cells: Sequence[Cell],
    ) -> None:
        self.manifest, self.namespace, self.history = manifest, namespace, history
        self._cells = cells
        code, transform = [cell for cell in cells if cell.is_code], history.transform
        self._statements = {cell: split(cell.name, cell.source, transform) for cell in code}
        self.modules = own_modules(code, manifest.answer_files, transform)
        self.outline = outline_of_cells(code, self.modules, manifest.handout, namespace, transform)

    @property
    def is_of_this_homework(self) -> bool:
        """False for a scratch notebook, which may share the homework's kernel."""
        handout = self.manifest.handout
        marks = [f"({name})" for name in self.manifest.by_staff]
        marks += [f'check("{name}")' for name in handout.homes] + ["hand_in("] * bool(handout.homes)
        is_marked = any(mark in cell.source for cell in self._cells for mark in marks)
        return is_marked or any(
            q in self.outline.latest for q in handout.questions if q not in handout.homes
        )

    @property
    def differences(self) -> int:
        """How many answers run with code that this notebook does not hold."""
        return sum(any(f.name in _DIFFERS for f in found) for found in self._findings.values())

    def warnings(self, failures: Mapping[str, Finding]) -> Iterator[Finding]:
        """`failures` says which answers fail their checks. That is told where nothing else is."""
        broken: set[str] = set()
        for cell, statements in self._statements.items():
            if error := next((each.error for each in statements if each.error), None):
                # Jupyter runs nothing of such a cell, which explains all else about its answers.
                broken.update(name for each in statements for name in each.binds)
                lines, line = cell.source.split("\n"), error.lineno or 1
                code = lines[min(line, len(lines)) - 1].strip()[:80]
                yield _SYNTAX.having(question=cell.name, line=line, code=code, error=error.msg)
        for name, found in self._findings.items():
            if name not in broken:
                yield from found or ([failures[name]] if name in failures else [])

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        findings = {}
        for name in self.manifest.handout.questions:
            code = AnswerOutline(self.outline, name)
            found = list(code_warnings(code, self.namespace))
            if code.is_answered and not any(each.name in _SAYS_IT_ALL for each in found):
                found += self._of_an_answer(code)
            findings[name] = found
        return findings

    def _of_an_answer(self, code: AnswerOutline) -> Iterator[Finding]:
        name, outline = code.name, self.outline
        difference = self.history.difference(outline, name)
        if code.is_in_a_file:
            pass  # It is tried as it is saved, whatever the kernel has run.
        elif name in difference.names:
            yield STALE.having(question=name)
        elif difference.names:
            yield _STALE_INPUT.having(question=name, name=difference.names[0])
        # A definition that did not run shows in the live function, but a value shows nothing.
        needed = {each.where for each in difference.saved if not each.is_definition}
        for cell in self._statements:
            if cell.name in needed and any(output.kind == "error" for output in cell.outputs):
                yield _RAISED.having(question=name, cell=cell.name)
        if name in outline.handout.variables and outline.binding(name) is not outline.latest[name]:
            last = outline.latest[name].statements[-1]
            if not outline.is_blank(name, last):
                yield _CHANGED_LATER.having(question=name, cell=last.where)
        if not code.forbidden and not code.forbidden_source:
            reach = outline.reach(name, through_data=lambda each: not outline.is_given(each))
            libraries = [path for path in reach.libraries if not outline.in_own_module(path)]
            for module in unpromised(libraries, self.manifest.environment):
                yield _UNPROMISED.having(question=name, module=module)


def images_of(saved: SavedNotebook) -> dict[str, bytes]:
    """The files that the notebook links to, where they lie in its own folder or below it."""
    names = [name for name in linked_images(saved.cells) if not name.startswith("../")]
    paths = {name: saved.path.parent / name for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def written_warnings(
    answers: Mapping[str, Answer], images: Mapping[str, bytes], history: History
) -> Iterator[str]:
    """What markers would miss in the answers that they mark."""
    for name, answer in answers.items():
        outputs = (output for part in answer.parts for output in part.outputs)
        error = next((output.text for output in outputs if output.kind == "error"), None)
        if answer.is_blank:
            yield f"`{name}` is blank in the saved notebook."
        elif answer.is_plot and error:
            yield f"`{name}` ended in an error ({error[:200]}). Mend its cell, and run it."
        elif answer.is_plot and not answer.has_figure:
            yield f"`{name}` shows no figure in the saved notebook. Run a cell that draws one."
        elif answer.is_plot and not all(
            history.has_run(p.source) for p in answer.parts if p.is_code
        ):
            yield f"The code of `{name}` has not been run as it now stands. Run its cell."
        for part in answer.parts:
            for link in pictures_in(part):
                is_inside = link.attachment(part) or link.target.startswith("data:")
                if not is_inside and link.path not in images:
                    yield (
                        f"`{name}` links to `{link.target[:200]}`, which cannot go into the zip. "
                        "Put the image in the notebook's folder, and link to it by its name."
                    )
