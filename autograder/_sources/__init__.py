"""The kinds of assignment that can be graded. No code outside this package tells them apart.

To add one, write a package with a `SourceKind` and a `Source`, and put it in `_KINDS`. Importing
this package loads neither NumPy nor otter.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from .._authoring.folders import assignment_names
from .._model.assignment import Assignment, Origin
from . import course, grown, nbgrader, otter, unittest
from .source import Command, Handout, Source, SourceKind, SourceOptions

# The first that accepts a name gets it, and a course accepts any.
_KINDS = (unittest.KIND, otter.KIND, nbgrader.KIND, grown.KIND, course.KIND)


def open_source(
    name: str, options: SourceOptions, paths: Sequence[Path], out: Path, earlier: Assignment | None
) -> AbstractContextManager[Source]:
    """Load the assignment that `autograder grade NAME PATHS --out OUT` names.

    `earlier` is what the last run stored, if there was one. A source may learn its handout from the
    submissions in `paths`, and skips `out` when it does. It never reads the results.
    """
    # A course's assignment keeps its name, although a folder of tests may have it too.
    is_the_courses = name in assignment_names(options.course or Path.cwd())
    kind = course.KIND if is_the_courses else kind_of_source(name)
    return kind.source_class().open(Command(name, options, paths, out, earlier))


def identify_source(
    name: str, options: SourceOptions, paths: Sequence[Path], out: Path
) -> tuple[str, Path | None]:
    """The assignment's own name, or "" if it has none, and its path.

    A course's assignment is identified by its name alone, so its path is None.
    """
    if name in assignment_names(options.course or Path.cwd()):
        return name, None
    with open_source(name, options, paths, out, None) as source:
        return source.assignment.name if source.is_named else "", Path(source.origin["path"])


def load_bundle(kind: str, folder: Path, name: str) -> Source:
    """Load a copy of a source's `bundle`, as a cluster's worker or Gradescope has it."""
    return kind_named(kind).source_class().from_bundle(folder, name)


def changes_since(origin: Origin, assignment_name: str) -> list[str]:
    """Sentences on how the assignment's files differ from those that were graded with.

    None of their code runs. Files that are no longer on this machine have nothing to tell.
    """
    return kind_named(origin["kind"]).changes_since(origin, assignment_name)


def grade_arguments(origin: Origin, assignment_name: str) -> list[str]:
    """The arguments that name this assignment to `grade`, such as ["hw2", "--course", "/ml"].

    A path that is not known gets a placeholder.
    """
    return kind_named(origin["kind"]).grade_arguments(origin, assignment_name)


def kind_of_source(name: str) -> SourceKind:
    return next(kind for kind in _KINDS if kind.accepts(name))


def kind_named(name: str) -> SourceKind:
    return next(kind for kind in _KINDS if kind.name == name)
