"""`autograder grade --term`: which of the term's folders an assignment is graded into."""

from collections.abc import Sequence
from pathlib import Path

from .._errors import UserError
from .._sources import SourceOptions, identify_source
from .._store.database import ResultsFolder
from .joining import join
from .opening import holds_results
from .term import OpenTerm, open_term


def folder_in_term(
    path: Path, source: str, chosen_name: str, options: SourceOptions, paths: Sequence[Path]
) -> ResultsFolder:
    """The folder of a term to grade an assignment into.

    The term is started if it is new. Results that lie in the assignment's place join it.
    """
    term = open_term(path, may_start=True)
    folder = term.folder(chosen_name or _own_name(term, source, options, paths))
    if folder.path.resolve() in (it.resolve() for it in paths):
        raise UserError(f"{folder.path} is where the results go. Keep the download elsewhere.")
    if folder.name not in term.store.heads and holds_results(ResultsFolder(folder.path)):
        join(term, folder.path)
    return folder


def _own_name(term: OpenTerm, source: str, options: SourceOptions, paths: Sequence[Path]) -> str:
    """The name that an assignment gets in the term, where staff gave no --name.

    It raises `UserError` wherever a guess could grade one assignment over another.
    """
    origins = {name: term.store.origin_of(name) for name in term.store.heads}
    for name, known in origins.items():
        if known == Path(source).resolve() and name == term.store.heads[name].assignment.name:
            return name
    own, origin = identify_source(source, options, paths, term.path)
    if not own:
        raise UserError(f"{source} does not say what it is called. Name it, as with --name hw2.")
    same = [name for name, head in term.store.heads.items() if head.assignment.name == own]
    if not same:
        return own
    if len(same) == 1 and (origin is None or origins[same[0]].parent == origin.parent):
        return same[0]
    raise UserError(
        f"The term has an assignment called {own}, from {origins[same[0]]}. If {source} is a new "
        f"version of it, add --name {same[0]}. If it is another, give it a new name with --name."
    )
