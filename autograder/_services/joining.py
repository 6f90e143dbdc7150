"""`autograder join`: takes a results folder into a term, with all that staff decided in it."""

import shutil
from pathlib import Path

from .._errors import UserError
from .._store.database import APP_LOCK, BACKUP, DATABASE, ResultsFolder, only_app, transaction
from .._store.markers import copy_markers
from .._store.term_store import copy_assignment
from .enrolment import enrolling_within
from .graded_class import GradedClass
from .opening import open_class
from .term import OpenTerm

BEFORE_THE_TERM = "before-term.sqlite"


def join(term: OpenTerm, path: Path, name: str = "") -> GradedClass:
    """Take a results folder into a term.

    A folder that lies in the term's folder joins in place. Any other is copied there.
    """
    source = ResultsFolder(path)
    if source.term:
        raise UserError(f"{path} is part of the term {source.term} already.")
    assignment = open_class(source).records.assignment
    is_inside = path.resolve().parent == term.path.resolve()
    target = term.folder(name or (path.resolve().name if is_inside else assignment.name))
    is_in_place = target.path.resolve() == path.resolve()
    if target.name in term.store.heads:
        raise UserError(
            f"The term has {target.name} already. If these are the results of another assignment, "
            "give it a name with --name."
        )
    if target.path.exists() and not is_in_place:
        raise UserError(
            f"{target.path} is in the way. If a stopped run copied these results there, give that "
            "folder instead. Otherwise choose another --name."
        )
    if term.path.resolve().is_relative_to(path.resolve()):
        raise UserError(f"The term {term.path} lies inside {path}. Give it a folder of its own.")
    with source.locked(), only_app(source.path):
        if not is_in_place:
            # Copied whole before it has its name, so that no half of a folder can join.
            partial = term.path / f".{target.name}.joining"
            shutil.rmtree(partial, ignore_errors=True)
            shutil.copytree(path, partial, ignore=shutil.ignore_patterns(".lock", APP_LOCK))
            partial.replace(target.path)
        with transaction(source.database) as old, term.store.writing() as new:
            copy_assignment(old, new, target.name)
            copy_markers(old, new, target.name)
            with enrolling_within(new, term):
                pass  # It finds whose each row is.
        (target.path / DATABASE).replace(target.path / BEFORE_THE_TERM)
        (target.path / BACKUP).unlink(missing_ok=True)
    term.refresh()
    return term.graded(target.name)
