"""The last cell of a student's notebook: saves it, warns of what it can see, and makes the zip."""

import _thread
import ast
import contextlib
import os
import sys
import threading
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ..cells import Cell
from ..findings import Finding
from ..source.outline import Outline
from ..written import FoundAnswer, find_answers
from .display import Panel, hand_in_panel
from .live import kernel_history
from .manifest import HOME, Manifest, current_shell, read_manifest
from .own_modules import module_warnings
from .public import latest
from .review import History, Review, images_of, written_warnings
from .saving import SavedNotebook, save_now, saved_notebooks

_EXCERPT = 45


class Archive:
    def __init__(self, homework: str) -> None:
        self.path = HOME / f"{homework}-submission.zip"
        self.outdated = HOME / f"{homework}-outdated.zip"

    def set_aside(self) -> None:
        """However this run ends, older work must not stand under the name to hand in."""
        with contextlib.suppress(FileNotFoundError):
            self.path.replace(self.outdated)

    def write(self, files: Mapping[str, bytes]) -> None:
        partial = HOME / f".{self.path.name}.partial"
        try:
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    entry = zipfile.ZipInfo(name, time.localtime()[:6])
                    entry.external_attr = 0o100644 << 16
                    archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)
        self.outdated.unlink(missing_ok=True)


def contents(outline: Outline, answers: Mapping[str, FoundAnswer]) -> str:
    """A line for each question, by which a student can tell whether this is their latest work."""
    rows = [*_code(outline), *((name, _written(answer)) for name, answer in answers.items())]
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {text}" for name, text in rows)


def _code(outline: Outline) -> Iterator[tuple[str, str]]:
    for name in outline.handout.questions:
        binding = outline.binding(name)
        node = binding and outline.definition(name, binding.statements[-1]).node
        if node and outline.is_answered(name):
            *earlier, last = ast.unparse(node).split("\n")
            yield name, "... " * bool(earlier) + _shortened(last)
        else:
            yield name, "(no answer)"


def _written(answer: FoundAnswer) -> str:
    if answer.is_blank:
        return "(no answer)"
    figure = "(a figure) " if answer.has_figure else "(no figure) " * answer.is_plot
    return figure + _shortened(" ".join(part.source for part in answer.parts))


def _shortened(text: str) -> str:
    """Its start and its end, since that is where an answer usually grows."""
    text = " ".join(text.split())
    return text if len(text) <= 2 * _EXCERPT else f"{text[:_EXCERPT]} ... {text[-_EXCERPT:]}"


_FAILS = Finding("fails_public_checks", "`{question}` fails its public checks.")
_FAILS_WITH_HELPER = Finding(
    "fails_with_helper",
    "`{question}` fails too, but it calls `{helper}`, so mend that first.",
)
_UNFINISHED = Finding(
    "unfinished", "The checks of `{question}` did not finish, and later ones were not tried."
)
_UNCONFIRMED = (
    "No save of this notebook was seen, so the zip may lack your latest work. Read below what it "
    "holds. If anything is missing, save the notebook and run this cell again."
)
_ON_COLAB = (
    "On Colab this cell cannot see the saved notebook, so it has checked only the code that you "
    "ran. Restart, run all the cells, and look over your written answers and figures."
)
# The grader's limit is for one cell on its own machine, and a question has several checks.
_PATIENCE = 3


def hand_in(grader: Any) -> Panel:
    """Save the notebook, check it, and zip it. `grader` is the notebook's `otter.Notebook`."""
    namespace, manifest = sys._getframe(1).f_globals, read_manifest()
    ran, transform = kernel_history()
    ipythons = getattr(current_shell(), "user_ns_hidden", {})  # such as `open` and `get_ipython`
    own = {k: v for k, v in namespace.items() if k not in ipythons or ipythons[k] is not v}
    review = partial(Review, manifest, own, History(ran, transform))

    if "google.colab" in sys.modules:
        failures = _failures(grader, manifest, namespace)
        warnings = [*_merged(review(ran).warnings(failures)), _ON_COLAB]
        steps = ["Hand in the notebook: File > Download > Download .ipynb."]
        steps += [f"Hand in `{path}` too." for path in manifest.answer_files]
        return hand_in_panel(warnings, steps)

    archive = Archive(manifest.name)
    try:
        archive.set_aside()
        confirmed = save_now(namespace)
        # Before the review, since an answer may import a module only when it is called.
        failures = _failures(grader, manifest, namespace)
        if confirmed and (its := review(confirmed.cells)).is_of_this_homework:
            return _zip(archive, confirmed, its, failures, [])
        return _zip_unconfirmed(archive, review, own, failures)
    except OSError as error:
        return _no_zip(archive, [f"A file could not be read or written: {error}."])


def _zip_unconfirmed(
    archive: Archive,
    review: Callable[[Sequence[Cell]], Review],
    namespace: Mapping[str, Any],
    failures: Mapping[str, Finding],
) -> Panel:
    reviews = [(saved, review(saved.cells)) for saved in saved_notebooks(namespace)]
    reviews = [(saved, its) for saved, its in reviews if its.is_of_this_homework]
    if not reviews:
        return _no_zip(archive, [f"No notebook in {HOME} holds this homework. Save it there."])
    (saved, its), *others = sorted(reviews, key=lambda each: each[1].differences)
    if its.differences:
        why = (
            "No saved notebook holds the code that you ran. Save this one, and run this cell "
            f"again. The closest is `{saved.path.name}`, as saved at {_time(saved)}."
        )
        return _no_zip(archive, [why, *_merged(its.warnings(failures))])
    doubts = [_UNCONFIRMED]
    if rivals := ", ".join(f"`{each.path.name}`" for each, its in others if not its.differences):
        doubts.append(f"`{saved.path.name}` was zipped, but the same code is in {rivals}.")
    return _zip(archive, saved, its, failures, doubts)


def _zip(
    archive: Archive,
    saved: SavedNotebook,
    review: Review,
    failures: Mapping[str, Finding],
    doubts: Sequence[str],
) -> Panel:
    manifest = review.manifest
    answers, images = find_answers(saved.cells, manifest.cells, manifest.by_staff), images_of(saved)
    warnings = [
        *doubts,
        *_merged(review.warnings(failures)),
        *module_warnings(review.modules, review.namespace, manifest),
        *written_warnings(answers, images, review.history),
    ]
    notebook, beside = saved.path.name, review.modules | images
    archive.write(beside | {notebook: saved.content})
    holds = f"`{notebook}` as saved at {_time(saved)}"
    if beside:
        holds += f", with {', '.join(f'`{name}`' for name in beside)}"
    blocks = [(f"The answers in `{notebook}`:", contents(review.outline, answers))]
    made = f"Hand in `{archive.path.name}`, from the homework's folder. It holds {holds}."
    return hand_in_panel(warnings, [made], blocks if warnings else [])


def _no_zip(archive: Archive, warnings: Sequence[str]) -> Panel:
    files = "".join(f", and `{path}`" for path in read_manifest().answer_files)
    notes = [f"You can also save the notebook, and hand in that file itself{files}."]
    if archive.outdated.exists():
        notes.append(f"The zip from an earlier run is now `{archive.outdated.name}`.")
    return hand_in_panel(warnings, notes, has_failed=True)


def _time(saved: SavedNotebook) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(saved.saved_at))


def _failures(grader: Any, manifest: Manifest, namespace: dict[str, Any]) -> dict[str, Finding]:
    failures: dict[str, Finding] = {}
    for name in manifest.handout.questions:
        try:
            with _at_home(), _interrupted_after(_PATIENCE * manifest.cell_seconds):
                has_passed = grader.check(name, namespace).passed_all
        except KeyboardInterrupt:
            return failures | {name: _UNFINISHED.having(question=name)}
        if not has_passed:
            helpers = latest[name].failing_helpers if name in latest else ()
            finding = _FAILS_WITH_HELPER.having(helper=helpers[0]) if helpers else _FAILS
            failures[name] = finding.having(question=name)
    return failures


@contextlib.contextmanager
def _at_home() -> Iterator[None]:
    """Otter looks for its tests in the working directory."""
    before = os.getcwd()
    os.chdir(HOME)
    try:
        yield
    finally:
        os.chdir(before)


@contextlib.contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    timer = threading.Timer(seconds, _thread.interrupt_main)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _merged(warnings: Iterable[Finding]) -> list[str]:
    """Word the warnings, with those that differ only in their question said once."""
    groups: dict[str, dict[str, Finding]] = {}
    for warning in warnings:
        group = groups.setdefault(warning.having(question="").id, {})
        group[f"`{warning.parameters['question']}`"] = warning
    return [
        group[first].sentence() + (f" The same goes for {', '.join(more)}." if more else "")
        for group in groups.values()
        for first, *more in [list(group)]
    ]
