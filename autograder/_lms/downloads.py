"""What each path on the command line is, and whose files it holds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from .._errors import UserError
from .._submissions.attempts import LOOSE, PLAIN, Attempt, Author, settle
from .._submissions.listing import is_litter, list_folder, list_zip, printable, some
from .._submissions.storage import READ_ERRORS
from .._submissions.submission import Submission, SubmittedFile
from .canvas import read_canvas
from .gradescope import Found, read_blackboard, read_brightspace, read_gradescope, read_moodle

# Canvas's names are the least distinctive, so it goes last.
_READERS = (read_gradescope, read_moodle, read_blackboard, read_brightspace, read_canvas)
# What staff keep beside submissions. Anything else, even a PDF, is somebody's attempt.
_PAPERWORK = re.compile(
    r"\..*|readme(\.\w+)?|index\.html|.*(?<!\.ipynb)\.(csv|tsv|xlsx?|ods|md|txt|log|json|ya?ml)",
    re.I,
)
_OTTER_FILES = {".OTTER_LOG", "__zip_filename__"}


def collect(
    paths: Sequence[Path], *, skip: Path, assignment: str = ""
) -> tuple[list[Submission], list[str]]:
    """The submissions, sorted by id, and the notes that concern nobody in particular.

    A zip with `assignment`'s notebook at its top is one student's, whatever else it holds.
    """
    attempts: list[Attempt] = []
    notes: list[str] = []
    damaged = []
    for path in sorted({path.absolute().parent.resolve() / path.name for path in paths}):
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.resolve() == skip.resolve():
            if len(paths) == 1:
                raise UserError(f"{path} is the output folder too. Give --out a folder of its own.")
            continue
        said: list[str] = []
        try:
            found = _read(path, skip.resolve(), assignment, said)
        except READ_ERRORS:
            found = [_loose(path)]
            damaged.append(path)
        if not found:
            raise UserError(" ".join([f"Found no submission in {path}.", *said]))
        for attempt in found:
            attempt.download = (path.stat().st_mtime, printable(path.name))
        attempts += found
        notes += [f"{printable(path.name)}: {note}" for note in said]
    # Among students' own files, a damaged zip is one more of them.
    if damaged and sum(attempt.authors[0].source == LOOSE for attempt in attempts) == len(damaged):
        raise UserError(
            f"{damaged[0]} is damaged, or is not a zip. Download it again. "
            "If it is one student's file, put it in a folder and give that."
        )
    return settle(attempts), notes


def _read(path: Path, skip: Path, assignment: str, notes: list[str]) -> list[Attempt]:
    if path.is_dir():
        listed = list_folder(path.resolve(), skip, notes)
    elif path.suffix.lower() == ".zip":
        listed = list_zip(path.resolve(), notes)
    else:
        return [_loose(path)]
    files = [file for file in listed if not is_litter(file.name)]

    inner = files
    while not (found := _from_lms(inner)) and (unwrapped := _unwrap(inner)):
        inner = unwrapped
    if not found and path.is_dir():
        found = _plain(files, path)
    elif not found:
        from_otter = any(f.name in _OTTER_FILES for f in listed)
        if from_otter or _is_one_students(inner, assignment):
            return [_loose(path)]
        found = _plain(inner, path)
        notes.append(
            f"Read as the work of {len(found[0])} students. "
            "If it is one student's zip, put it in a folder and give that."
        )

    attempts, rest = found
    if strays := _tops(rest):
        notes.append(f"Not graded, as no student's: {some(strays, len(strays))}.")
    if litter := len(listed) - len(files):
        notes.append(f"Left out {litter} of the system's and Jupyter's own files and folders.")
    return attempts


def _top(file: SubmittedFile) -> str:
    top, slash, _ = file.name.partition("/")
    return top + slash


def _tops(files: list[SubmittedFile]) -> list[str]:
    return sorted({_top(file) for file in files})


def _unwrap(files: list[SubmittedFile]) -> list[SubmittedFile]:
    """The contents of the one folder that holds everything, if there is one."""
    tops = _tops(files)
    if len(tops) != 1 or not tops[0].endswith("/"):
        return []
    return [replace(f, name=f.name.removeprefix(tops[0])) for f in files if f.name != tops[0]]


def _from_lms(files: list[SubmittedFile]) -> Found | None:
    for read in _READERS:
        attempts, rest = read(files)
        # One oddly named file does not make a plain folder a download.
        strays = [top for top in _tops(rest) if not _PAPERWORK.fullmatch(top)]
        if attempts and len(strays) <= len(_tops(files)) - len(_tops(rest)):
            return attempts, rest
    return None


def _is_one_students(files: list[SubmittedFile], assignment: str) -> bool:
    def holding(*suffixes: str) -> set[str]:
        return {_owner(_top(file)) for file in files if file.name.lower().endswith(suffixes)}

    if any(file.name.lower() in (f"{assignment}.ipynb", f"{assignment}.py") for file in files):
        return True
    # Scripts beside a notebook are its helpers.
    return len(holding(".zip", ".ipynb" if holding(".ipynb") else ".py")) < 2


def _owner(top: str) -> str:
    if top.endswith("/"):
        return top.removesuffix("/")
    return re.sub(r"(?i)(?<=.)\.(ipynb|tar)$", "", PurePosixPath(top).stem)


def _loose(path: Path) -> Attempt:
    name = printable(path.name)
    author = Author(LOOSE, _owner(name), str(path.parent))
    return Attempt(name, [author], [SubmittedFile(name, path.resolve())])


def _plain(files: list[SubmittedFile], path: Path) -> Found:
    def is_work(top: str) -> bool:
        return not top.startswith(".") if top.endswith("/") else not _PAPERWORK.fullmatch(top)

    owned: dict[str, list[SubmittedFile]] = {_owner(t): [] for t in _tops(files) if is_work(t)}
    rest: list[SubmittedFile] = []
    for file in files:
        owned.get(_owner(_top(file)), rest).append(file)
    attempts = []
    for owner, own in owned.items():
        tops = _tops(own)
        inside = [replace(f, name=f.name.partition("/")[2]) if "/" in f.name else f for f in own]
        attempt = Attempt(some(tops), [Author(PLAIN, owner, str(path))], inside)
        if len(tops) > 1:
            attempt.notes.append(f"These share a name, and count as one submission: {some(tops)}.")
        if len(owned) == 1 and sum(f.name.endswith((".ipynb", ".zip")) for f in own) > 2:
            attempt.notes.append(
                f"All of {some(tops)} counts as one submission. If it holds a class's work, "
                "give that folder itself."
            )
        attempts.append(attempt)
    return attempts, rest
