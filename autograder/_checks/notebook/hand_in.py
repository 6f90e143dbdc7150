"""The last cell of a student's notebook: saves it, makes the zip, and tries the zip."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..cells import Cell
from ..findings import Finding
from ..values import Tolerance, alike, plain, show
from ..written import FoundAnswer, find_answers
from .afresh import NotTried, TriedQuestion, try_afresh
from .archive import Archive
from .display import Panel, hand_in_panel, progress
from .gathering import Gathered, NoNotebook, file_warnings, gather, written_warnings
from .live import kernel_history, statements_of
from .manifest import Manifest, read_manifest
from .own_modules import own_modules

_EXCERPT = 45
_ON_COLAB = (
    "On Colab this cell cannot see the saved notebook, so it has tried only the code that you "
    "ran. Restart, run all the cells, and look over your written answers and figures."
)
_AFRESH = (
    "Your work was run afresh from the top, as the grader will run it. The grader has the "
    "homework's files, your notebook, your .py files and your linked pictures, and nothing else. "
    "Cells are counted from the top, text cells too."
)
_OTHER_VALUE = Finding(
    "other_value",
    "`{question}` {how} when the cells run afresh, and that is the value that counts. Restart the "
    "kernel, run all the cells, and mend any that fails.",
)


def hand_in(grader: Any) -> Panel:
    """Save the notebook, zip it, and try the zip. `grader` is the notebook's `otter.Notebook`."""
    namespace, manifest = sys._getframe(1).f_globals, read_manifest()
    if "google.colab" in sys.modules:
        warnings, blocks = try_on_colab(manifest, namespace)
        steps = ["Hand in the notebook: File > Download > Download .ipynb."]
        steps += [f"Hand in `{path}` too." for path in manifest.answer_files]
        return hand_in_panel(warnings, steps, blocks)

    archive = Archive()
    try:
        archive.set_aside()
        work = gather(manifest, namespace)
        archive.write(work.files)
        return _report(archive, manifest, work, namespace)
    except NoNotebook as why:
        return _no_zip(archive, manifest, str(why))
    except OSError as error:
        return _no_zip(archive, manifest, f"A file could not be read or written: {error}.")


def try_on_colab(
    manifest: Manifest, namespace: Mapping[str, Any]
) -> tuple[list[str], list[tuple[str, str]]]:
    """The warnings, and each failed check's account, for the code that the kernel has run."""
    cells = kernel_history()
    files = own_modules(statements_of(cells), manifest.answer_files)
    # A cell that was run twice stands twice among these.
    warnings, _, blocks = _try(manifest, cells, files, namespace, but="redefined")
    return [*warnings, _ON_COLAB], blocks


def _report(
    archive: Archive, manifest: Manifest, work: Gathered, namespace: Mapping[str, Any]
) -> Panel:
    code = [cell for cell in work.notebook.cells if cell.is_code]
    warnings, rows, blocks = _try(manifest, code, work.beside, namespace)
    answers = find_answers(work.notebook.cells, manifest.cells, manifest.by_staff)
    warnings = [*work.doubts, *warnings, *written_warnings(answers, work.beside)]
    rows += [(" ", name, _written(answer)) for name, answer in answers.items()]
    width = max((len(name) for _, name, _ in rows), default=0)
    table = "\n".join(f"{mark} {name:{width}}  {text}" for mark, name, text in rows)
    notes = [
        f"Hand in `{archive.path.name}`, from the homework's folder. It holds {work.in_words}."
    ]
    if any(mark == "✗" and text != "(no answer)" for mark, _, text in rows):
        notes.insert(0, _AFRESH)
    caption = "The answers in the zip, with the result of their public checks:"
    return hand_in_panel(warnings, notes, [*blocks, (caption, table)])


def _no_zip(archive: Archive, manifest: Manifest, why: str) -> Panel:
    files = "".join(f", and `{path}`" for path in manifest.answer_files)
    notes = [f"You can also save the notebook, and hand in that file itself{files}."]
    if archive.outdated.exists():
        notes.append(f"The zip from an earlier run is now `{archive.outdated.name}`.")
    return hand_in_panel([why], notes, has_failed=True)


def _try(
    manifest: Manifest,
    cells: Sequence[Cell],
    files: Mapping[str, bytes],
    namespace: Mapping[str, Any],
    but: str = "",
) -> tuple[list[str], list[tuple[str, str, str]], list[tuple[str, str]]]:
    """The warnings, a row for each question, and each failed check's account.

    `but` names a kind of warning to leave out.
    """
    tried: list[TriedQuestion] = []
    trouble = list(file_warnings(manifest, files))
    try:
        with progress("Trying your work as the grader will.") as show_progress:
            for each in try_afresh(manifest, cells, files, show_progress):
                tried.append(each)  # One at a time, so that these stay should it stop.
    except NotTried as why:
        trouble.append(str(why))
    except KeyboardInterrupt:
        trouble.append("The run was interrupted, so not every answer was tried.")
    found = [(it.question, why) for it in tried for why in _with_its_value(it, namespace)]
    found = [(question, why) for question, why in found if why.name != but]
    rows = [
        ("✓" if it.has_passed else "✗", it.question, _shortened(it.excerpt) or "(no answer)")
        for it in tried
    ]
    blocks = [(f"`{it.question}`, {check}:", text) for it in tried for check, text in it.failures]
    return [*trouble, *_merged(found)], rows, blocks


def _with_its_value(tried: TriedQuestion, namespace: Mapping[str, Any]) -> Iterator[Finding]:
    """A question's warnings, and one more if its value afresh differs from the kernel's.

    A variable's public check says nothing of its value, so only this would show it.
    """
    yield from tried.warnings
    here = namespace.get(tried.question, ...)
    if here is not ...:
        for afresh in tried.value:
            if not alike(here := plain(here, lambda _: None), afresh, Tolerance()):
                how = f"is `{show(here)}` here, but comes out as `{show(afresh)}`"
                is_brief = len(how) < 2 * _EXCERPT and "\n" not in how
                yield _OTHER_VALUE.having(how=how if is_brief else "comes out otherwise than here")


def _merged(warnings: Iterable[tuple[str, Finding]]) -> list[str]:
    """Word each question's warnings, with those that differ only in their question said once."""
    groups: dict[Finding, list[str]] = {}
    for question, warning in warnings:
        groups.setdefault(warning, []).append(question)
    lines = []
    for warning, (first, *more) in groups.items():
        line = warning.having(question=first).sentence().strip()
        if more and line != warning.having(question="").sentence().strip():
            line += f" The same goes for {', '.join(f'`{name}`' for name in more)}."
        lines.append(line)
    return lines


def _written(answer: FoundAnswer) -> str:
    if answer.is_blank:
        return "(no answer)"
    figure = ""
    if answer.has_figure:
        figure = "(a figure) "
    elif answer.is_plot:
        figure = "(no figure) "
    return figure + _shortened(" ".join(part.source for part in answer.parts))


def _shortened(text: str) -> str:
    """Shorten a text to its start and its end, since the end is where an answer usually grows."""
    text = " ".join(text.split())
    return text if len(text) <= 2 * _EXCERPT else f"{text[:_EXCERPT]} ... {text[-_EXCERPT:]}"
