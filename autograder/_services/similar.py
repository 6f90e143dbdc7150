"""Finds the earlier terms that `grade` compares a class with, and stores the comparison."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.words import counted
from .._similar.pairs import EarlierTerm, pairs_of, terms_of
from .._similar.search import ClassWork, EarlierClass, compare_class, work_digest
from .._sources import Handout, Source
from .._store.database import ResultsFolder
from .aside import calculated_aside
from .graded_class import GradedClass
from .opening import open_class


def earlier_terms(
    source: Source, graded: GradedClass | None, out: Path, given: Sequence[Path], forgets: bool
) -> list[EarlierClass]:
    """Open the folders that earlier runs named, unless it `forgets` them, and the `given` ones.

    A new folder that does not fit raises `UserError`. A known one only gets a notice.
    """
    paths = [path.resolve() for path in given]
    terms = []
    if graded:
        for stored in terms_of(graded.records):
            if not forgets or Path(stored["path"]) in paths:
                terms.append(_reopened(stored, source.assignment, out))
    for path in paths:
        if all(Path(term.stored["path"]) != path for term in terms):
            _add(terms, path, _open(path, source.assignment, out))
    return terms


@contextmanager
def comparing(
    graded: GradedClass, handout: Handout, terms: Sequence[EarlierClass]
) -> Iterator[Callable[[], None]]:
    """Compare the class on another core. Yields a function that waits, and stores the pairs."""
    search = partial(compare_class, graded.records, graded.folder, handout, terms)
    with calculated_aside(search) as found:

        @cache
        def store() -> None:
            if similar := found():
                graded.set_facts({"similar": similar})

        try:
            yield store
        except UserError:  # A faulty sheet stops the run, but the app still shows the pairs.
            store()
            raise


def comparison_lines(graded: GradedClass, terms: Sequence[EarlierClass]) -> list[str]:
    """A line for staff on each earlier term."""
    lines = []
    for stored, work in terms:
        if work:
            count = sum(it.get("second_term") == stored["term"] for it in pairs_of(graded.records))
            lines.append(
                f"Compared with {stored['term']} ({work.folder.path}): "
                f"{counted(count, 'pair')} with similar work."
            )
        else:
            lines.append(
                f"Could not compare with {stored['term']}, so its pairs stay as they were. "
                f"{stored['notice']} If it has moved, give its new place with --compare-with. "
                "To forget it, add --stop-comparing."
            )
    return lines


def _reopened(stored: EarlierTerm, assignment: Assignment, out: Path) -> EarlierClass:
    term = stored.copy()
    try:
        work = _open(Path(term["path"]), assignment, out)
    except UserError as error:
        term["notice"] = str(error)
        return EarlierClass(term, None)
    term["inputs"], term["notice"] = work_digest(work.records), ""
    return EarlierClass(term, work)


def _add(terms: list[EarlierClass], path: Path, work: ClassWork) -> None:
    """Add an earlier class to `terms`.

    A class that is known at another place keeps its label, and so its dismissed pairs.
    """
    new = EarlierTerm(path=str(path), term="", inputs=work_digest(work.records), notice="")
    for at, known in enumerate(terms):
        if known.stored["inputs"] == new["inputs"]:
            new["term"] = known.stored["term"]
            if known.work is None:
                terms[at] = EarlierClass(new, work)
            return
    new["term"] = _label(work, [known.stored["term"] for known in terms])
    terms.append(EarlierClass(new, work))


def _label(work: ClassWork, taken: Collection[str]) -> str:
    """Such as "spring" for spring/hw2, or "2030/spring" if that is taken."""
    parts = work.folder.path.parts
    if parts[-1] == work.records.assignment.name:
        parts = parts[:-1]
    labels = ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
    return next((label for label in labels if label not in taken), str(work.folder.path))


def _open(path: Path, assignment: Assignment, out: Path) -> ClassWork:
    """The earlier class that did this assignment, from its results folder or its term's."""
    try:
        if not path.is_dir():
            raise UserError(f"There is no folder {path} to compare with.")
        found = _same_assignment(path, assignment)
        if found.resolve() == out.resolve():
            raise UserError(f"{found} holds this class itself. Compare with an earlier term.")
        folder = ResultsFolder(found)
        return ClassWork(open_class(folder).records, folder)
    except OSError as error:
        raise UserError(f"Could not read {path} to compare with it: {error.strerror}.") from None


class _Held(NamedTuple):
    """The assignment that a results folder holds."""

    path: Path
    name: str
    questions: set[str]


def _same_assignment(path: Path, assignment: Assignment) -> Path:
    """The results folder, at `path` or just inside it, that holds this assignment."""
    files = [*path.glob("class.json")] or sorted(path.glob("*/class.json"))
    if not files:
        raise UserError(
            f"{path} holds no results to compare with. Give an earlier term's folder, or the "
            "results folder of an earlier `autograder grade`."
        )
    held, ours = [_held(file) for file in files], set(assignment.by_id)

    def shared(other: _Held) -> float:
        return len(ours & other.questions) / max(len(ours | other.questions), 1)

    named = [it for it in held if it.name == assignment.name]
    # Where staff gave the very folder, one question shows that it is no slip of the hand.
    least = 0 if held[0].path == path else 0.5
    alike = [it for it in held if shared(it) > least]
    # The assignments may have been numbered anew, and then the name misleads.
    fitting = [it for it in named if shared(it)] or alike or named
    if not fitting:
        raise UserError(
            f"Nothing in {path} is called {assignment.name} or has most of its questions. "
            f"It holds {', '.join(it.name for it in held)}."
        )
    most = max(map(shared, fitting))
    best = [it.path for it in fitting if shared(it) == most]
    if len(best) > 1:
        raise UserError(
            f"{' and '.join(map(str, best))} fit {assignment.name} equally well. "
            "Give the one to compare with."
        )
    return best[0]


def _held(file: Path) -> _Held:
    """Read which assignment a folder holds from its class.json, without opening its database."""
    try:
        stored = json.loads(file.read_bytes())
        return _Held(file.parent, stored["assignment"], {it["id"] for it in stored["questions"]})
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{file} is damaged. Grade that class again to mend it.") from None
