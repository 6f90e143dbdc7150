"""An open term: its policy, its students, and each assignment's grades when they are asked for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from .. import __version__
from .._errors import UserError
from .._folders import taking_turns, write_whole
from .._gradebook.late import slip_days_spent
from .._gradebook.term import Term, TermGrade
from .._model.records import TermRules
from .._model.serving import Opening
from .._model.term import Enrolment, Summary, TermStudent
from .._model.words import digest
from .._store.database import (
    BACKUP,
    DATABASE,
    TERM_DATABASE,
    LostDatabase,
    ResultsFolder,
    is_term,
    new_database,
)
from .._store.term_store import ENROLMENT, POLICY, TermStore, put_row
from .._submissions.files import some
from .changes import Ungraded
from .graded_class import GradedClass
from .summary import costly_days, summarize
from .term_policy import POLICY_FILE, TEMPLATE, read_policy

TERM_TABLE, TERM_LOCK = "term.csv", ".term-lock"


class OpenTerm:
    """A term's database, with its policy, its students and its assignments' grades.

    One thread at a time may use it. Other processes may have the same term open.

    Loading an assignment's results is slow, so its stored summary stands in while that is current.
    """

    term: Term

    def __init__(self, path: Path, *, with_results: bool = True) -> None:
        """Open a term. Without results it is small and quick, and knows lateness but no score."""
        self.with_results = with_results
        self.path, self.store = path, TermStore(path / TERM_DATABASE)
        self._classes: dict[str, GradedClass] = {}
        self._made_from: tuple[object, ...] = ()
        self._rules: dict[str, tuple[list[int], TermRules]] = {}
        self._summaries: dict[str, tuple[str, Summary]] = {}
        self.refresh()

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def policy_text(self) -> str:
        """term.toml, as it was last taken in."""
        return self.store.rows.get(POLICY, TEMPLATE)

    def refresh(self) -> None:
        """Take in all that has been written to the database, by this process or another."""
        self.store.read()
        enrolment = self.store.rows.get(ENROLMENT) or Enrolment()
        late = {name: head.assignment.late for name, head in self.store.heads.items()}
        if self._made_from != (self.policy_text, enrolment, late):
            self._made_from = self.policy_text, enrolment, late
            self.term, self._rules = Term(read_policy(self.policy_text), enrolment, late), {}

    def import_policy(self) -> bool:
        """Take in term.toml, and return whether it had changed. A lost one is written again."""
        path = self.path / POLICY_FILE
        if not path.exists():
            write_whole(path, self.policy_text, durable=True)
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{path} is not in UTF-8. Save it again with that encoding.") from None
        if text == self.policy_text:
            return False
        read_policy(text)
        with self.store.writing() as connection:
            put_row(connection, POLICY, text)
        self.refresh()
        return True

    def folder(self, name: str) -> ResultsFolder:
        """The results folder for an assignment's name.

        An existing one matches in any letter case.
        """
        if not re.fullmatch(r"\w[\w .-]{0,99}", name) or name.lower().startswith("term."):
            raise UserError(
                f"{name!r} cannot name an assignment's folder. Give --name a short name of "
                "letters, digits and hyphens."
            )
        known = {it.lower(): it for it in self.store.heads}
        return ResultsFolder(self.path / known.get(name.lower(), name), self.path)

    def graded(self, name: str) -> GradedClass:
        """An assignment's class, as of the term's last refresh. It stays open."""
        if name not in self._classes:
            self._classes[name] = GradedClass(self.folder(name), self)
        self._classes[name].catch_up(self.store.heads[name].revision)
        return self._classes[name]

    def openings(self) -> dict[str, Opening]:
        """By name, the assignments that students hand in to the server, in the term's order."""
        found = self.store.facts_named("opening")
        return {name: found[name] for name in self.term.assignments if name in found}

    def graded_assignments(self) -> list[str]:
        """The assignments that are over: all but those still under way on the server."""
        published, openings = self.store.facts_named("published"), self.openings()
        under_way = [it for it in openings if not (published.get(it) or openings[it]["is_closed"])]
        return [name for name in self.term.assignments if name not in under_way]

    def close_classes(self) -> None:
        """Drop the cached classes, after a change that no revision shows."""
        self._classes.clear()

    def rules_for(self, name: str) -> TermRules:
        """What the policy, and the slip days that earlier assignments took, mean for this one."""
        order = self.term.assignments
        revisions = [self.store.heads[it].revision for it in order[: order.index(name)]]
        if name not in self._rules or self._rules[name][0] != revisions:
            self._rules[name] = revisions, self.term.rules_for(name, self._costly_days)
        return self._rules[name][1]

    def slip_days_left(self, student: TermStudent) -> int:
        """How many slip days a student has left after all assignments so far.

        It needs no result.
        """
        left = self.term.slip_days_of(student.id)
        if left:
            for name in self.term.assignments:
                days = self._costly_days(name).get(student.known_as.get(name, ""), 0)
                left -= slip_days_spent(days, left, self.term.policy.of(name).max_slip_days)
        return left

    def _costly_days(self, name: str) -> dict[str, int]:
        if stored := self.published_summary(name):
            return stored["costly_days"]
        return costly_days(self.graded(name).book)

    def summary(self, name: str) -> Summary:
        if stored := self.published_summary(name):
            return stored
        stamp, summary = self._summaries.get(name, ("", None))
        if summary is None or stamp != self._stamp(name, summary):
            summary = summarize(self.graded(name).book)
            self._summaries[name] = self._stamp(name, summary), summary
        return summary

    def published_summary(self, name: str) -> Summary | None:
        """An assignment's stored summary, or None if its grades have changed since."""
        stored = self.store.rows.get(f"summary of {name}")
        if stored and stored["stamp"] == self._stamp(name, stored["summary"]):
            return stored["summary"]
        return None

    def note_as_published(self, graded: GradedClass, changes: Sequence[Ungraded]) -> None:
        """Store the summary of a class whose files have just been written."""
        summary, rules = summarize(graded.book, changes), graded.records.term
        assert rules
        stamp = _stamp(graded.revision, rules, summary)
        with self.store.writing() as connection:
            put_row(
                connection, f"summary of {graded.folder.name}", {"stamp": stamp, "summary": summary}
            )
        self.refresh()

    def _stamp(self, name: str, summary: Summary) -> str:
        return _stamp(self.store.heads[name].revision, self.rules_for(name), summary)

    def summaries(self) -> dict[str, Summary]:
        return {name: self.summary(name) for name in self.term.assignments}

    def grades(self) -> list[TermGrade]:
        """Every student's term grade, in the order of their ids."""
        summaries, students = self.summaries(), self.term.enrolment.students
        not_due = self.not_due()
        return [self.term.grade_of(students[id], summaries, not_due) for id in sorted(students)]

    def not_due(self) -> list[str]:
        """The assignments on the server whose due time is still to come, or that go on without."""
        now, late, ended = datetime.now(timezone.utc), self.term.late, self.graded_assignments()
        return [
            name
            for name in self.openings()
            if (now < it._due_at if (it := late[name]) else name not in ended)
        ]

    def doubts(self) -> list[str]:
        """What staff should hear about the term as a whole."""
        said, enrolment = self.term.doubts(), self.term.enrolment
        strangers = [
            id for id, it in enrolment.students.items() if not (it.is_listed or it.is_withdrawn)
        ]
        if strangers and enrolment.has_roster:
            said.append(
                f"These have handed in, but are not on the roster: {some(sorted(strangers), 10)}. "
                "If one is a student under another id, say so on their page in the app."
            )
        for database in sorted(self.path.glob(f"*/{DATABASE}")):
            if (folder := database.parent).name not in self.store.heads:
                said.append(
                    f"{folder} holds results that are not part of the term. To take them in, "
                    f"run `autograder join {self.path} {folder}`."
                )
        return said


def _stamp(revision: int, rules: TermRules, summary: Summary) -> str:
    """A digest of all that a summary depends on. Slip days matter only to those who are late."""
    late = [id for id, entry in summary["entries"].items() if entry["lateness"]]
    slip_days = [rules.slip_days_of(id) for id in late]
    policy = rules.late, sorted(rules.extra_days.items()), rules.max_slip_days
    return digest(__version__, revision, policy, slip_days)


def open_term(path: Path, *, may_start: bool = False) -> OpenTerm:
    """The term in this folder, under its present term.toml. `may_start` allows a new one."""
    if not is_term(path):
        if any((path / name).exists() for name in (DATABASE, BACKUP, "class.json")):
            raise UserError(
                f"{path} holds one assignment's results, and is not a term. Give the term a folder "
                f"of its own, and take these in with `autograder join TERM {path}`."
            )
        if not may_start:
            raise UserError(f"{path} is not a term. Start one with `autograder grade --term`.")
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with taking_turns(path / TERM_LOCK):
            if not is_term(path):
                _refuse_a_term_without_its_database(path)
                # Staff may have made the folder themselves, to write term.toml first.
                with suppress(PermissionError):
                    path.chmod(0o700)
                with new_database(path / TERM_DATABASE):
                    pass
    term = OpenTerm(path)
    term.import_policy()
    return term


def _refuse_a_term_without_its_database(path: Path) -> None:
    if (path / TERM_TABLE).exists():
        raise LostDatabase(path / TERM_DATABASE, "is missing")
