"""The questions that staff mark: manual answers and tasks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from .._checks.written import FoundAnswer, changes, paragraphs
from .config import Config
from .matching import StudentCell
from .notebooks import SourceCell, SourceNotebook
from .regions import inside, replaced
from .submission import HandedIn


def prompt_of(notebook: SourceNotebook, given: SourceCell, config: Config) -> str:
    """A task's own text, or the text above an answer with what the answer's cell adds."""
    if given.role == "task":
        return given.released
    above = reversed(notebook.cells[: given.number - 1])
    asking = takewhile(lambda it: not (it.is_answer or it.is_question), above)
    texts = [cell.released for cell in asking if not cell.is_code][:1]
    if not given.is_code:
        texts.append(given.released.replace(config.text_stub, ""))
    return "\n\n".join(texts).strip()


def model_answer_of(given: SourceCell, config: Config) -> str:
    """What staff see as the model answer: the instructor's own, and the mark scheme."""
    scheme = inside(given.solved, config.begin_scheme, config.end_scheme)
    text = replaced(given.solved, config.begin_scheme, config.end_scheme)
    markers = config.begin_solution, config.end_solution
    if given.role == "task":
        text = ""
    elif given.is_code:
        lines = (line for line in text.split("\n") if not any(it in line for it in markers))
        text = "\n".join(["```python", *lines, "```"])
    elif config.begin_solution in text:
        text = inside(text, *markers)
    return f"{text}\n\n{scheme}".strip()


def find_answers(
    notebook: HandedIn, config: Config
) -> tuple[dict[SourceCell, FoundAnswer], list[StudentCell]]:
    """Each marked question's answer, and the student's text that none of them claims."""
    answers, claimed = {}, set()
    for given in notebook.source.cells:
        if given.role in ("manual", "task"):
            cells = _cells_for(given, notebook)
            claimed |= {cell.number for cell in cells}
            answers[given] = answer = FoundAnswer(is_plot=given.is_code)
            # A task may be about any of the work, and an empty answer would score 0 unseen.
            for cell in cells or notebook.own * (given.role == "task"):
                answer.add(_own_part(cell, notebook, config))
    rest = [cell for cell in notebook.own if not (cell.is_code or cell.number in claimed)]
    return answers, [_own_part(cell, notebook, config) for cell in rest]


def _cells_for(given: SourceCell, notebook: HandedIn) -> Sequence[StudentCell]:
    """The student's own cells from this question's, as far as the next part of the handout."""
    pairs, origins = notebook.pairs, notebook.origins
    earlier = (
        pairs[it].number for it in notebook.source.cells[: given.number][::-1] if it in pairs
    )
    start = next(earlier, 0)

    def belongs(cell: StudentCell) -> bool:
        origin = origins.get(cell.number)
        return origin is None or (given.role == "task" and origin.role == "plain")

    numbers = {cell.number for cell in takewhile(belongs, notebook.cells[start:])}
    numbers |= {start} if given in pairs else set()
    return [cell for cell in notebook.own if cell.number in numbers]


def _own_part(cell: StudentCell, notebook: HandedIn, config: Config) -> StudentCell:
    """Prose is shown without the handout's own paragraphs."""
    given = notebook.origins.get(cell.number)
    if given is None or given.is_code:
        return cell
    asked = paragraphs([given.released.replace(config.text_stub, "")])
    text = changes(cell.source.replace(config.text_stub, ""), asked)
    return replace(cell, source=text)
