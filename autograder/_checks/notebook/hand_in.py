"""The last cell of a student's notebook: saves it, makes the zip, and tries the zip."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

from ..cells import Cell, joined
from ..findings import Finding
from ..links import linked_images, pictures_in
from ..source.slicer import slice_of
from ..values import Tolerance, alike, plain, show
from ..written import FoundAnswer, find_answers
from .afresh import NotTried, Tried, try_afresh
from .archive import Archive
from .display import Panel, hand_in_panel, progress
from .live import kernel_history, statements_of
from .manifest import HOME, Manifest, read_manifest
from .own_modules import own_modules, text_of
from .saving import SavedNotebook, save_now, saved_notebooks

_EXCERPT = 45
_UNCONFIRMED = (
    "No save of this notebook was seen, so the zip may lack your latest work. Read below what it "
    "holds. If anything is missing, save the notebook and run this cell again."
)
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
        cells = kernel_history()
        files = own_modules(statements_of(cells), manifest.answer_files)
        # A cell that was run twice stands twice among these.
        warnings, _, blocks = _try(manifest, cells, files, namespace, but="redefined")
        steps = ["Hand in the notebook: File > Download > Download .ipynb."]
        steps += [f"Hand in `{path}` too." for path in manifest.answer_files]
        return hand_in_panel([*warnings, _ON_COLAB], steps, blocks)

    archive = Archive()
    try:
        archive.set_aside()
        saved = save_now(namespace)
        if saved and _is_this_homework(saved, manifest):
            return _zip(archive, manifest, saved, namespace, [])
        return _zip_unconfirmed(archive, manifest, namespace)
    except OSError as error:
        return _no_zip(archive, manifest, f"A file could not be read or written: {error}.")


def _is_this_homework(saved: SavedNotebook, manifest: Manifest) -> bool:
    """False for a scratch notebook, which may share the homework's kernel."""
    handout = manifest.handout
    marks = [f"({name})" for name in manifest.by_staff]
    marks += [f'check("{name}")' for name in handout.questions]
    if any(mark in cell.source for cell in saved.cells for mark in marks):
        return True
    return any(each.binds.intersection(handout.questions) for each in statements_of(saved.cells))


def _zip_unconfirmed(archive: Archive, manifest: Manifest, namespace: Mapping[str, Any]) -> Panel:
    """With no save to go by, the notebook is the one whose answers the kernel has run."""

    def answers_in(cells: Iterable[Cell]) -> set[int]:
        made = slice_of(statements_of(cells), manifest.handout.questions).statements
        return {statement.fingerprint for statement in made if not statement.names.imports}

    found = [each for each in saved_notebooks(namespace) if _is_this_homework(each, manifest)]
    if not found:
        why = f"No notebook in {HOME} holds this homework. Save it there."
        return _no_zip(archive, manifest, why)
    ran = answers_in(kernel_history())
    matching = [each for each in found if answers_in(each.cells) >= ran]
    if not matching:
        why = (
            "No saved notebook holds the code that you ran. Save this one, and run this cell again."
        )
        return _no_zip(archive, manifest, why)
    saved, *others = matching
    doubts = [_UNCONFIRMED]
    if rivals := ", ".join(f"`{each.path.name}`" for each in others):
        doubts.append(f"`{saved.path.name}` was zipped, but the same code is in {rivals}.")
    return _zip(archive, manifest, saved, namespace, doubts)


def _zip(
    archive: Archive,
    manifest: Manifest,
    saved: SavedNotebook,
    namespace: Mapping[str, Any],
    doubts: Sequence[str],
) -> Panel:
    code = [cell for cell in saved.cells if cell.is_code]
    images = _images_of(saved)
    notebook = saved.path.name
    beside = own_modules(statements_of(code), manifest.answer_files) | images
    archive.write(beside | {notebook: saved.content})

    warnings, rows, blocks = _try(manifest, code, beside, namespace)
    answers = find_answers(saved.cells, manifest.cells, manifest.by_staff)
    warnings = [*doubts, *warnings, *_written_warnings(answers, images)]
    rows += [(" ", name, _written(answer)) for name, answer in answers.items()]
    width = max((len(name) for _, name, _ in rows), default=0)
    table = "\n".join(f"{mark} {name:{width}}  {text}" for mark, name, text in rows)
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(saved.saved_at))
    holds = f"`{notebook}` as saved at {when}"
    if beside:
        holds += f", with {', '.join(f'`{name}`' for name in beside)}"
    notes = [f"Hand in `{archive.path.name}`, from the homework's folder. It holds {holds}."]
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
    tried: list[Tried] = []
    trouble = list(_file_warnings(manifest, files))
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


def _with_its_value(tried: Tried, namespace: Mapping[str, Any]) -> Iterator[Finding]:
    """A variable's public check says nothing of its value, so the kernel's is the measure."""
    yield from tried.warnings
    here = namespace.get(tried.question, ...)
    for afresh in tried.value if here is not ... else ():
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


def _file_warnings(manifest: Manifest, files: Mapping[str, bytes]) -> Iterator[str]:
    for name in manifest.answer_files:
        if name not in files:
            yield f"`{name}` is missing from the homework's folder, and your answers belong in it."
    modules, data = manifest.given_modules.items(), manifest.given_data.items()
    changed = [k for k, source in modules if k in files and joined(text_of(files[k])) != source]
    changed += [
        k for k, sum in data if (HOME / k).is_file() and crc32((HOME / k).read_bytes()) != sum
    ]
    for name in changed:
        yield (
            f"You have changed `{name}`, but the grader uses the course's own copy. Put what is "
            "yours beside your answers, or in a new .py file."
        )


def _images_of(saved: SavedNotebook) -> dict[str, bytes]:
    """The files that the notebook links to, where they lie in its own folder or below it."""
    names = [name for name in linked_images(saved.cells) if not name.startswith("../")]
    paths = {name: saved.path.parent / name for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def _written_warnings(
    answers: Mapping[str, FoundAnswer], images: Mapping[str, bytes]
) -> Iterator[str]:
    """What markers would miss in the answers that they mark."""
    ran = {statement.fingerprint for statement in statements_of(kernel_history())}
    for name, answer in answers.items():
        outputs = (output for part in answer.parts for output in part.outputs)
        error = next((output.text for output in outputs if output.kind == "error"), None)
        if answer.is_blank:
            yield f"`{name}` is blank in the saved notebook."
        elif answer.is_plot and error:
            yield f"`{name}` ended in an error ({error[:200]}). Mend its cell, and run it."
        elif answer.is_plot and not answer.has_figure:
            yield f"`{name}` shows no figure in the saved notebook. Run a cell that draws one."
        elif (
            answer.is_plot and ran and {it.fingerprint for it in statements_of(answer.parts)} - ran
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


def _written(answer: FoundAnswer) -> str:
    if answer.is_blank:
        return "(no answer)"
    figure = "(a figure) " if answer.has_figure else "(no figure) " * answer.is_plot
    return figure + _shortened(" ".join(part.source for part in answer.parts))


def _shortened(text: str) -> str:
    """Its start and its end, since that is where an answer usually grows."""
    text = " ".join(text.split())
    return text if len(text) <= 2 * _EXCERPT else f"{text[:_EXCERPT]} ... {text[-_EXCERPT:]}"
