"""What each path on the command line is, and whose files it holds.

It may be an LMS's download, nbgrader's collected work, plain files, or a folder that `pull` made.
That has a folder for each piece of work, and a record of the class.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import TypedDict

from .._errors import UserError
from .._folders import located
from .._model.records import Link, Standing
from .._submissions.attempts import LOOSE, PLAIN, Attempt, Author
from .._submissions.files import (
    READ_ERRORS,
    SubmittedFile,
    is_litter,
    is_tar,
    list_archive,
    list_folder,
    printable,
    some,
)
from . import nbgrader
from .system import Found, Lms
from .systems import SERVICES, SYSTEMS, is_named_by_an_lms

# What staff keep beside submissions. Anything else, even a PDF, is somebody's attempt.
_PAPERWORK = re.compile(
    r"\..*|readme(\.\w+)?|index\.html|.*(?<!\.ipynb)\.(csv|tsv|xlsx?|ods|md|txt|log|json|ya?ml)",
    re.I,
)
_OTTER_FILES = {".OTTER_LOG", "__zip_filename__"}
_MOST_NOTEBOOKS_OF_ONE_STUDENT = 8


def collect(
    paths: Sequence[Path], assignment: str, *, skip: Path
) -> tuple[list[Attempt], list[str]]:
    """Every attempt in these paths, and the notes that concern nobody in particular."""
    attempts: list[Attempt] = []
    notes: list[str] = []
    damaged = []
    without_work = []
    for path in sorted(set(map(located, paths))):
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
            without_work.append(" ".join([f"Found no submission in {path}.", *said]))
            # Of the students in `submitted/*`, some may have handed in nothing.
            if path.parent.name != nbgrader.SUBMITTED:
                raise UserError(without_work[-1])
        attempts += found
        notes += [f"{printable(path.name)}: {note}" for note in said]
        for attempt in found:
            attempt.download = (path.stat().st_mtime, printable(path.name))
            attempt.path = path
    if without_work and not attempts:
        raise UserError(without_work[0])
    _undo_false_ids(attempts)
    # Among students' own files, a damaged zip is one more of them.
    if damaged and sum(attempt.source == LOOSE for attempt in attempts) == len(damaged):
        raise UserError(
            f"{damaged[0]} is damaged, or is not a zip or a tar file. Download it again. "
            "If it is one student's file, put it in a folder and give that."
        )
    return attempts, notes


def _undo_false_ids(attempts: list[Attempt]) -> None:
    """Given alone, ida_101_2031_hw passes for Canvas's file. Beside bo_101_2031_hw it does not."""
    alone = [it for it in attempts if it.is_given_alone and it.serial]
    names = defaultdict(set)
    for attempt in alone:
        names[attempt.authors[0]].add(attempt.authors[0].name)
    for attempt in alone:
        if len(names[attempt.authors[0]]) > 1:
            plain = replace(_loose(attempt.path), download=attempt.download, path=attempt.path)
            attempts[attempts.index(attempt)] = plain


def _given_alone(path: Path, skip: Path, notes: list[str]) -> list[Attempt]:
    """The attempt in one file or folder that was taken out of an LMS's download, if it is one."""
    name = printable(path.name)
    if is_named_by_an_lms(folder := f"{printable(path.parent.name)}/"):
        name = folder + name
    if path.is_dir():
        if not is_named_by_an_lms(f"{name}/"):
            return []
        inside = list_folder(path.resolve(), skip, notes)
        files = [replace(it, name=f"{name}/{it.name}") for it in inside if not is_litter(it.name)]
    elif _is_archive(path) and not is_named_by_an_lms(name):
        return []  # A class's zip may have numbers in its name too.
    else:
        files = [SubmittedFile(name, path.resolve())]
    attempts, _ = _from_lms(files) or ([], [])
    # No real upload has as small a number as the 2 of ida_101_2_hw.
    if not attempts or 0 < attempts[0].serial < 100:
        return []
    attempt = attempts[0]
    attempt.is_given_alone = True
    if _is_archive(path):
        notes.append(
            f"Read as the work of {attempt.authors[0].id}, by its name. "
            "If it holds several students' work, rename it."
        )
    return [attempt]


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" or is_tar(path)


def _read(path: Path, skip: Path, assignment: str, notes: list[str]) -> list[Attempt]:
    if alone := _given_alone(path, skip, notes):
        return alone
    if nbgrader.is_course(path, assignment):
        path /= nbgrader.SUBMITTED
    if path.is_dir():
        listed = list_folder(path.resolve(), skip, notes)
    elif _is_archive(path):
        listed = list_archive(path.resolve(), notes)
    else:
        return [_loose(path)]
    files = [file for file in listed if not is_litter(file.name)]

    if pulled := _read_pulled(path):
        return _pulled_attempts(pulled, files)
    inner = files
    while not (found := _from_lms(inner)) and (unwrapped := _unwrap(inner)):
        inner = unwrapped
    # The record names the host that gets the token, so one that a student packed must not count.
    if any(file.name == RECORD for file in inner):
        raise UserError(f"{path} holds a folder that `pull` made. Give that folder, unzipped.")
    if not found and (found := _from_nbgrader(path, files, assignment, notes)):
        if found[0] and not path.is_dir() and _owner(path.name) != nbgrader.SUBMITTED:
            ids = some([attempt.authors[0].id for attempt in found[0]], 5)
            notes.append(
                f"Read as the work that nbgrader collected from {ids}. "
                "If it is one student's own zip, put it in a folder and give that."
            )
    if not found and path.is_dir():
        found = _plain(files, path)
    elif not found:
        owners = _owners(inner)
        if len(owners) < 2 or any(file.name in _OTTER_FILES for file in listed):
            return [_loose(path)]
        # Of a class, too, one student may have left the notebook's name as it was.
        own = next((file for file in inner if _has_the_handouts_name(file, assignment)), None)
        if own and len(owners) <= _MOST_NOTEBOOKS_OF_ONE_STUDENT:
            notes.append(
                f"Read as one student's work, since it holds {own.name}. "
                "If it holds several students' work, unzip it and give that folder."
            )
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
    """The files as one LMS's download, or None where they are no LMS's.

    A student can name a file as another LMS would. So the LMS that knows the most names gets the
    download, and of two that know as many, the one whose prefix ends first.
    """
    fits = []
    for lms in SYSTEMS:
        attempts, rest = lms.read_download(files)
        # One oddly named file does not make a plain folder a download.
        strays = [top for top in _tops(rest) if not _PAPERWORK.fullmatch(top)]
        if attempts and len(strays) <= len(_tops(files)) - len(_tops(rest)):
            fits.append(((len(_tops(rest)), _shortest_prefix(lms, files)), (attempts, rest)))
    return min(fits, key=lambda fit: fit[0])[1] if fits else None


def _from_nbgrader(
    path: Path, files: list[SubmittedFile], assignment: str, notes: list[str]
) -> Found | None:
    """The files as nbgrader's `submitted`, a part of it, or a folder or an archive around it."""
    # A zip of the course has one more folder around it.
    for around in (files, _unwrap(files)):
        inside = _unwrap([file for file in around if _top(file) == f"{nbgrader.SUBMITTED}/"])
        if found := nbgrader.read_submitted(inside, assignment, notes, is_named=True):
            return found
    if path.is_dir():
        return nbgrader.read_folder(path, files, assignment, notes)
    is_named = _owner(path.name) == nbgrader.SUBMITTED
    return nbgrader.read_submitted(_unwrap(files), assignment, notes, is_named) or (
        nbgrader.read_submitted(files, assignment, notes, is_named)
    )


def _shortest_prefix(lms: Lms, files: list[SubmittedFile]) -> float:
    matches = [lms.prefix.match(file.name) for file in files] if lms.prefix else []
    return min((match.end() for match in matches if match), default=math.inf)


def _has_the_handouts_name(file: SubmittedFile, assignment: str) -> bool:
    """Browsers and Jupyter add to the name of a copy, as in hw2 (1) and hw2-Copy1."""
    name = rf"{re.escape(assignment)}( ?\(\d+\)|-copy\d+)*\.(ipynb|py)"
    return re.fullmatch(name, file.name, re.IGNORECASE) is not None


def _owners(files: list[SubmittedFile]) -> set[str]:
    """Whose work the files would be, if they were a class's."""

    def holding(*suffixes: str) -> set[str]:
        return {_owner(_top(file)) for file in files if file.name.lower().endswith(suffixes)}

    # Scripts beside a notebook are its helpers.
    return holding(".zip", ".ipynb" if holding(".ipynb") else ".py")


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


RECORD = "autograder-pull.json"
RECORD_FORMAT = 1


class _PulledStudent(TypedDict):
    id: str
    name: str
    aliases: dict[str, str]
    standing: Standing
    attempt: int
    folder: str
    """Empty without work. A team's members name the same one."""
    fault: str
    """Why the work could not be fetched."""


class PulledStudent(_PulledStudent, total=False):
    """One student, as the record of a pull lists them."""

    sections: list[str]
    """Empty where the LMS did not tell. Older records lack it."""


class Pulled(TypedDict):
    """The record that `pull` writes beside the work: the LMS's assignment, and the class."""

    format: int
    lms: Link
    is_complete: bool
    """False from the start of a pull until its end."""
    students: list[PulledStudent]


def _read_pulled(path: Path) -> Pulled | None:
    """The record in this folder, or None where `pull` did not make the folder."""
    # The record names the host that gets the token, so one that a student handed in must not count.
    if not (path / RECORD).is_file() or is_named_by_an_lms(f"{path.resolve().name}/"):
        return None
    try:
        pulled: Pulled = json.loads((path / RECORD).read_bytes())
        if pulled["format"] > RECORD_FORMAT:
            raise UserError(f"{path} was pulled by a newer autograder. Upgrade to open it.")
        is_whole = pulled["lms"]["name"] in SERVICES and pulled["is_complete"]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path / RECORD} is damaged. Run `autograder pull` again.") from None
    if not is_whole:
        raise UserError(f"The pull into {path} did not finish. Run `autograder pull` again.")
    return pulled


def one_pulled(paths: Sequence[Path]) -> Pulled | None:
    found = {path.resolve(): pulled for path in paths if (pulled := _read_pulled(path))}
    if len(found) > 1:
        raise UserError(
            f"{' and '.join(map(str, found))} were each pulled. Grade each into its own --out."
        )
    return next(iter(found.values()), None)


def _pulled_attempts(pulled: Pulled, files: list[SubmittedFile]) -> list[Attempt]:
    """The folders of earlier attempts stay, but the record no longer names them."""
    by_folder = defaultdict(list)
    for file in files:
        folder, _, inner = file.name.partition("/")
        by_folder[folder].append(replace(file, name=inner))
    source = SERVICES[pulled["lms"]["name"]].id_kind
    attempts: dict[str, Attempt] = {}
    for student in pulled["students"]:
        if folder := student["folder"]:
            if folder not in attempts:
                time = datetime.fromisoformat(student["standing"]["time"])
                attempts[folder] = Attempt(
                    folder, [], by_folder[folder], time, student["attempt"], is_current=True
                )
                # With a file missing, the rest could earn a wrong grade.
                if student["fault"]:
                    attempts[folder].files, attempts[folder].notes = [], [student["fault"]]
            author = Author(source, student["id"], "", student["name"], student["aliases"])
            attempts[folder].authors.append(author)
    return list(attempts.values())
