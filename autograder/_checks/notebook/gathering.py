"""Gathers the files to hand in, and says what the grader or a marker would miss in them."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from ..cells import Cell, joined
from ..links import linked_images, pictures_in
from ..source.slicer import slice_of
from ..written import FoundAnswer, role_of
from .live import kernel_history, statements_of
from .manifest import HOME, Manifest
from .own_modules import own_modules, text_of
from .saving import SavedNotebook, save_now, saved_notebooks

_UNCONFIRMED = (
    "No save of this notebook was seen, so the zip may lack your latest work. Read below what it "
    "holds. If anything is missing, save the notebook and run this cell again."
)


class NoNotebook(Exception):
    """The notebook to hand in was not found. The message is for the student."""


class Gathered(NamedTuple):
    """The saved notebook, and the files that are handed in with it."""

    notebook: SavedNotebook
    beside: dict[str, bytes]
    """The .py files and the pictures that it needs, by path."""
    doubts: Sequence[str]
    """Why this may not be the student's latest work."""

    @property
    def files(self) -> dict[str, bytes]:
        return self.beside | {self.notebook.path.name: self.notebook.content}

    @property
    def in_words(self) -> str:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self.notebook.saved_at))
        others = ", ".join(f"`{name}`" for name in self.beside)
        return f"`{self.notebook.path.name}` as saved at {when}{others and ', with '}{others}"


def gather(manifest: Manifest, namespace: Mapping[str, Any]) -> Gathered:
    """Have the notebook saved, and read it. Raises `NoNotebook` or `OSError`."""
    saved, doubts = save_now(namespace), list[str]()
    if not (saved and _is_this_homework(saved, manifest)):
        saved, doubts = _unconfirmed(manifest, namespace)
    beside = own_modules(statements_of(saved.cells), manifest.answer_files) | _images_of(saved)
    return Gathered(saved, beside, doubts)


def _is_this_homework(saved: SavedNotebook, manifest: Manifest) -> bool:
    """Whether a notebook holds this homework. A scratch notebook may share its kernel."""
    handout = manifest.handout
    marks = [f"({name})" for name in manifest.by_staff]
    marks += [f'check("{name}")' for name in handout.questions]
    if any(mark in cell.source for cell in saved.cells for mark in marks):
        return True
    return any(each.binds.intersection(handout.questions) for each in statements_of(saved.cells))


def _unconfirmed(
    manifest: Manifest, namespace: Mapping[str, Any]
) -> tuple[SavedNotebook, list[str]]:
    """With no save to go by, the notebook is the one whose answers the kernel has run."""

    def answers_in(cells: Iterable[Cell]) -> set[int]:
        made = slice_of(statements_of(cells), manifest.handout.questions).statements
        return {statement.fingerprint for statement in made if not statement.names.imports}

    found = [each for each in saved_notebooks(namespace) if _is_this_homework(each, manifest)]
    if not found:
        raise NoNotebook(f"No notebook in {HOME} holds this homework. Save it there.")
    ran = answers_in(kernel_history())
    matching = [each for each in found if answers_in(each.cells) >= ran]
    if not matching:
        raise NoNotebook(
            "No saved notebook holds the code that you ran. Save this one, and run this cell again."
        )
    saved, *others = matching
    doubts = [_UNCONFIRMED]
    if rivals := ", ".join(f"`{each.path.name}`" for each in others):
        doubts.append(f"`{saved.path.name}` was zipped, but the same code is in {rivals}.")
    return saved, doubts


def _images_of(saved: SavedNotebook) -> dict[str, bytes]:
    """The files that the notebook links to, where they lie in its own folder or below it."""
    names = [name for name in linked_images(saved.cells) if not name.startswith("../")]
    paths = {name: saved.path.parent / name for name in names}
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def is_untouched(manifest: Manifest, work: Gathered) -> bool:
    """Whether the work is still the handout, as it was fetched."""
    given = {cell.source.strip() for cell in manifest.cells} | {""}
    if any(not role_of(it) and it.source.strip() not in given for it in work.notebook.cells):
        return False
    files = (joined(text_of(work.beside.get(path, b""))) for path in manifest.answer_files)
    written = statements_of(Cell(0, True, source) for source in files)
    return {it.fingerprint for it in written} <= set(manifest.handout.given)


def file_warnings(manifest: Manifest, files: Mapping[str, bytes]) -> Iterator[str]:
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


def written_warnings(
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
