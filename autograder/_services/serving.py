"""`autograder open`: gives the server its own copy of an assignment, and the handout.

The server grades with that copy, so a half-made edit of the course never reaches a student.
"""

import shlex
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .._checks.notebook.manifest import Destination
from .._errors import UserError
from .._folders import remove_tree, write_whole
from .._lms.roster import read_people
from .._model.records import Facts
from .._model.serving import Opening
from .._model.words import counted, digest
from .._sources import Source
from .._sources.source import file_digest
from .._store.database import ResultsFolder, is_term
from .._submissions.files import printable
from .graded_class import GradedClass
from .groups import check_groups, hint_at_groups, read_groups
from .handouts import HandoutFiles, files_in_words, given_handout, made_handout
from .links import LINKS_FILE, course_id, start_links, students_with_links
from .term import open_term
from .term_policy import POLICY_FILE

_NEW = Opening(
    kind="", bundle="", handout="", handout_from="", correction="", groups={}, is_closed=False
)


@dataclass(frozen=True)
class OpenOptions:
    """The flags that only `open` has. Where one is not given, what was stored stays."""

    audit: Callable[[Source], None]
    """It raises `UserError` for an assignment that students must not get."""
    url: str = ""
    handout: Path | None = None
    forget_handout: bool = False
    groups: Path | None = None
    correction: str = ""


def bundle_digest(source: Source) -> str:
    files = sorted((name, file_digest(path)) for name, path in source.bundle.items())
    return digest(source.origin["kind"], files)


def check_opening(
    source: Source,
    folder: ResultsFolder,
    earlier: Opening | None,
    options: OpenOptions,
    roster: Path | None,
) -> HandoutFiles | None:
    """Find every fault before anything changes. Returns the handout, or None if it stays."""
    earlier = earlier or _NEW
    if roster and is_term(folder.root):
        _refuse_a_part_of_the_class(roster, folder.root)
    if options.groups:
        check_groups(options.groups, open_term(folder.root).term, roster, source.assignment.name)
    if options.handout:
        handout = given_handout(source, options.handout, folder.root)
    elif earlier["handout_from"] and not options.forget_handout:
        handout = None  # It is not read again, since staff may have worked in it.
    else:
        handout = made_handout(source)
    is_new = handout and handout.digest != earlier["handout"]
    if is_new or earlier["bundle"] != bundle_digest(source):
        options.audit(source)
    return handout


def _refuse_a_part_of_the_class(roster: Path, term: Path) -> None:
    """Refuse a roster that lists under half of the class.

    Those whom it leaves out would lose their links at once.
    """
    size = len(students_with_links(open_term(term)))
    if size and 2 * (listed := len(read_people(roster)[2])) < size:
        raise UserError(
            f"{roster} lists {counted(listed, 'student')}, and the class has {size}. Nothing was "
            "changed, since all others would lose their links. Give the whole class. If it has "
            "really shrunk so, replace the roster in the app."
        )


def prepare_opening(source: Source, folder: ResultsFolder, earlier: Opening | None) -> Opening:
    """Write the server's copy of the assignment. It does not count until the opening is stored."""
    opening = (earlier or _NEW).copy()
    opening["kind"], opening["bundle"] = source.origin["kind"], bundle_digest(source)
    if not (copy := folder.bundle(opening["bundle"])).is_dir():
        remove_tree(partial := copy.with_name("bundle-being-copied"))
        for name, path in source.bundle.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, partial / name)
        partial.rename(copy)
    return opening


def store_opening(
    graded: GradedClass, opening: Opening, options: OpenOptions | None, handout: HandoutFiles | None
) -> None:
    """Open the assignment: the server now takes attempts, and grades them with this copy.

    `grade` gives no `options`: it brings the checks up to date, and leaves the handout.
    """
    term, folder = graded.term, graded.folder
    assert term
    groups = read_groups(options.groups, term.term) if options and options.groups else None
    start_links(term, options.url if options else "")
    if handout and handout.files:
        content = handout.zipped(Destination(course_id(term), folder.name))
        write_whole(folder.handout(handout.digest), content, durable=True)
    with graded.changing() as change:
        earlier = graded.records.facts.get("opening", opening)
        opening = earlier | {"kind": opening["kind"], "bundle": opening["bundle"]}
        if groups is not None:
            opening["groups"] = groups
        if handout:
            opening["handout"], opening["handout_from"] = handout.digest, handout.given
        if options and (options.correction or opening["handout"] != earlier["handout"]):
            opening["correction"] = options.correction
        change.writer.put_facts(Facts(opening=opening))
    # The server may still be grading with the copy before this one.
    in_use = {folder.bundle(it["bundle"]) for it in (earlier, opening)}
    for old in set(folder.bundle("").parent.glob("bundle-*")) - in_use:
        remove_tree(old)
    current = folder.handout(opening["handout"])
    for old in set(current.parent.glob("handout-*.zip")) - {current}:
        old.unlink()


def opening_lines(
    graded: GradedClass, options: OpenOptions, handout: HandoutFiles | None, roster: Path | None
) -> list[str]:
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
    elif options.groups:
        lines.append(f"{options.groups} puts nobody in a group, so everybody hands in alone.")
    elif roster:
        lines += hint_at_groups(roster)
    lines.append(_about_the_handout(handout, opening))
    behind = sum(it != opening["handout"] for it in records.facts.get("fetched", {}).values())
    if behind and opening["handout"]:
        lines.append(f"{counted(behind, 'student')} fetched an earlier handout, and will be told.")
    if opening["is_closed"]:
        lines.append("Staff have ended the handing in. The app can take that back.")
    return [
        *lines,
        *map(printable, term.doubts()),
        f"Send each student their own link, from {term.path / LINKS_FILE}.",
        f"If the server is not running yet, run: autograder serve {shlex.quote(str(term.path))}",
    ]


def _about_the_handout(handout: HandoutFiles | None, opening: Opening) -> str:
    if handout is None:
        return f"The handout stays as it was given, from {printable(opening['handout_from'])}."
    if handout.files:
        return f"The handout holds {files_in_words(handout.files)}."
    return f"Students get no handout here: {handout.why_none}. To give them one, add --handout."
