"""`autograder open`: gives the server its own copy of an assignment, and the handout.

The server grades with that copy, so a half-made edit of the course never reaches a student.
"""

import hashlib
import shlex
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .._errors import UserError
from .._folders import remove_tree, write_whole
from .._lms.roster import read_people
from .._model.records import Facts
from .._model.serving import Opening
from .._model.words import counted, digest
from .._sheets import fold
from .._sources import Source
from .._sources.source import file_digest
from .._store.database import ResultsFolder
from .._submissions.files import printable
from .graded_class import GradedClass
from .handouts import handout_zip
from .links import LINKS_FILE, start_links, students_with_links
from .term import OpenTerm
from .term_policy import POLICY_FILE

_GROUP_COLUMNS = ("group", "team", "group name", "team name")
_NEW = Opening(kind="", bundle="", handout="", correction="", groups={}, is_closed=False)


@dataclass(frozen=True)
class OpenOptions:
    """The flags that only `open` has. Where one is not given, what was stored stays."""

    url: str = ""
    handout: Path | None = None
    groups: Path | None = None
    correction: str = ""


def bundle_digest(source: Source) -> str:
    files = sorted((name, file_digest(path)) for name, path in source.bundle.items())
    return digest(source.origin["kind"], files)


def prepare_opening(
    source: Source, folder: ResultsFolder, earlier: Opening | None, options: OpenOptions | None
) -> Opening:
    """Write the files that the server needs. None counts until the opening is stored.

    `grade` gives no `options`: it brings the checks up to date, and leaves the handout.
    """
    opening = (earlier or _NEW).copy()
    opening["kind"], opening["bundle"] = source.origin["kind"], bundle_digest(source)
    if not (copy := folder.bundle(opening["bundle"])).is_dir():
        remove_tree(partial := copy.with_name("bundle-being-copied"))
        for name, path in source.bundle.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, partial / name)
        partial.rename(copy)
    if options and (handout := handout_zip(source, folder.name, options.handout)):
        name = hashlib.sha256(handout).hexdigest()[:16]
        write_whole(folder.handout(name), handout, durable=True)
        if name != opening["handout"]:
            opening["handout"], opening["correction"] = name, ""
    if options and options.correction:
        opening["correction"] = options.correction
    return opening


def store_opening(graded: GradedClass, opening: Opening, options: OpenOptions | None) -> None:
    """From now on, the server takes attempts and grades them with this copy."""
    assert graded.term
    groups = _read_groups(options.groups, graded.term) if options and options.groups else None
    start_links(graded.term, options.url if options else "")
    with graded.changing() as change:
        earlier = graded.records.facts.get("opening", opening)
        opening = opening | {
            "groups": earlier["groups"] if groups is None else groups,
            "is_closed": earlier["is_closed"],
        }
        change.writer.put_facts(Facts(opening=opening))
    # The server may still be grading with the copy before this one.
    in_use = {graded.folder.bundle(it["bundle"]) for it in (earlier, opening)}
    for old in set(graded.folder.bundle("").parent.glob("bundle-*")) - in_use:
        remove_tree(old)


def _read_groups(path: Path, term: OpenTerm) -> dict[str, str]:
    """By the term's id. A row with an empty cell is somebody who works alone."""
    sheet, _, people = read_people(path)
    if (column := sheet.column(*_GROUP_COLUMNS)) is None:
        raise UserError(f"{path} needs a column called group or team, beside the students' ids.")
    by_row, groups, spellings = {it.row: it for it in people}, dict[str, str](), dict[str, str]()

    def read(row: int) -> None:
        if row not in by_row or not (typed := printable(sheet.cell(row, column))):
            return
        ids = by_row[row].aliases.values()
        if (student := next(filter(None, map(term.term.student_called, ids)), None)) is None:
            raise sheet.error(row, f"the roster has no student {next(iter(ids), 'without an id')}.")
        group = spellings.setdefault(fold(typed), typed)
        if groups.setdefault(student.id, group) != group:
            raise sheet.error(row, f"an earlier row puts {student.id} in {groups[student.id]}.")

    sheet.each_row(read)
    return groups


def opening_lines(graded: GradedClass) -> list[str]:
    """What `open` tells the instructor."""
    term, records, name = graded.term, graded.records, graded.folder.name
    assert term
    opening, late = records.facts["opening"], records.late
    lines = [f"{name} is open to {counted(len(students_with_links(term)), 'student')}."]
    if not term.term.enrolment.has_roster:
        lines.append("The term has no roster yet. Give --roster, or let students come by LTI.")
    if late:
        lines.append(f"It is due {late.due} ({late.zone}).")
    else:
        lines.append(f"It has no due time. To give it one, edit {term.path / POLICY_FILE}.")
    if sizes := Counter(opening["groups"].values()):
        lines.append(
            f"{counted(len(sizes), 'group')} of up to {max(sizes.values())} share attempts."
        )
    if not opening["handout"]:
        lines.append("Students get no handout here. To give them one, add --handout.")
    elif behind := sum(
        it != opening["handout"] for it in records.facts.get("fetched", {}).values()
    ):
        lines.append(f"{counted(behind, 'student')} fetched an earlier handout, and will be told.")
    if opening["is_closed"]:
        lines.append("Staff have ended the handing in. The app can take that back.")
    return [
        *lines,
        f"Send each student their own link, from {term.path / LINKS_FILE}.",
        f"If the server is not running yet, run: autograder serve {shlex.quote(str(term.path))}",
    ]
