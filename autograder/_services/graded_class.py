"""An open results folder: its records, its grades, and the one way to change them."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .._errors import UserError
from .._gradebook.grade import Grade, Gradebook
from .._gradebook.moves import accepted_by, accepted_of, as_seen, as_sent, parts_of, settled_moves
from .._gradebook.serving import group_of
from .._model.decisions import Action
from .._model.records import Accepted, Facts, Records
from .._store.database import ResultsFolder
from .._store.store import News, RecordWriter, Store

if TYPE_CHECKING:
    from .term import OpenTerm


class GradedClass:
    """One assignment's stored records and grades, and the only way to change them.

    One thread at a time may use it. Other processes may have the same folder open. Every change
    goes through `changing`, as in `with graded.changing() as change: change.decide(action)`.
    """

    def __init__(self, folder: ResultsFolder, term: "OpenTerm | None" = None) -> None:
        """`opening.py` makes one, with its term if the folder is in one."""
        assert bool(folder.term) == bool(term)
        self.folder, self.term = folder, term
        self.results_version = 0
        """It rises whenever the students or their results change."""
        self._store = Store(
            folder.database, folder.name if term else "", with_results=not term or term.with_results
        )
        self._book: Gradebook | None = None
        self._new_results: set[str] = set()
        self.catch_up()

    @property
    def revision(self) -> int:
        """A counter that rises with every write to this assignment's records."""
        return self._store.revision

    @property
    def records(self) -> Records:
        if self._store.records is None:
            raise UserError(f"{self.folder.path} holds no results yet. Run `autograder grade`.")
        return self._store.records

    @property
    def book(self) -> Gradebook:
        """The grades. They are worked out when asked for, and not after each stored result."""
        if self._book is None:
            self.records.kept_files = self.folder.kept_files(self.records.roll)
            self._book = Gradebook(self.records)
        elif self._new_results:
            self._book.follow_results(self._new_results)
        self._new_results = set()
        return self._book

    def partners_of(self, student: str) -> list[str]:
        """A student's group, with those who would share an attempt handed in to the server now."""
        records, members = self.records, self.records.roll.group_of(student)
        if self.term and "opening" in records.facts:
            if student in self.term.term.owners[self.folder.name]:
                members = [*members, *group_of(student, records, self.term.term, self.folder.name)]
        return list(dict.fromkeys(members))

    def refresh(self) -> None:
        """Take in all that has been written to the database, by this process or another."""
        if self.term:
            self.term.refresh()
        self.catch_up()

    def catch_up(self, revision: int | None = None) -> None:
        """Read this assignment's new records, unless `revision` shows that there are none."""
        self._take_in(News() if revision == self.revision else self._store.read())

    def forget_grades(self) -> None:
        """Drop the cached grades after a change to the kept files, which the database does not
        show.
        """
        self._book = None

    @contextmanager
    def changing(self) -> Iterator["Change"]:
        """Open a transaction on current records. All of its changes are stored, or none."""
        with self._store.writing() as (writer, news):
            if self.term:
                self.term.refresh()
            self._take_in(news)
            yield Change(self, writer)
        self.refresh()

    def record_sent(self, grades: Iterable[Grade]) -> None:
        """Record grades as sent. Call it before they leave, so a kill cannot hide a later move."""
        sent = {grade.id: as_sent(grade, self.book.rules) for grade in grades}
        with self.changing() as change:
            change.writer.put_accepted(sent)

    def set_facts(self, facts: Facts) -> None:
        with self.changing() as change:
            change.writer.put_facts(facts)

    def _take_in(self, news: News) -> None:
        if news.is_class_new:
            self._book = None
        if news.is_class_new or news.results or news.students:
            self.results_version += 1
        self._new_results.update(news.results, news.students)
        if self._book and news.students:
            had, now = self.records.kept_files, self.folder.kept_files(self.records.roll)
            self._new_results.update(id for id, _ in had.items() ^ now.items())
            self.records.kept_files = now
        if self._book and news.keys:
            self._book.follow_decisions(news.keys)
        if self.term:
            before, self.records.term = self.records.term, self.term.rules_for(self.folder.name)
            if self._book and before != self.records.term:
                self._book.follow_term(before)


class Change:
    """The changes that can be made within `GradedClass.changing`."""

    def __init__(self, graded: GradedClass, writer: RecordWriter) -> None:
        self._graded, self.writer = graded, writer

    def decide(
        self, action: Action, *, named: Collection[str] | None = None, reaches_unsent: bool = True
    ) -> None:
        """Store an action, and record the points that staff accept by taking it.

        They accept its effect on the `named` students, by default those whom its decisions name.
        With `reaches_unsent`, they also accept its effect on every grade not yet sent, as on
        editing a rubric.
        """
        book = self._graded.book
        rules, log = book.rules, book.records.log
        action.id = self.writer.next_action_id()
        log.add(action)
        keys, accepted = log.keys_of(action), {}
        if named is None:
            named = {key.student for key in keys}
        for id, before in book.follow_decisions(keys).items():
            old, then = accepted_of(book, id), parts_of(before, rules)
            if id in named or (reaches_unsent and not old["is_sent"]):
                if (new := accepted_by(action, before, then, book)) != old:
                    accepted[id] = new
                    if settled := settled_moves(old, new, then):
                        action.settles[id] = settled
        self.writer.add_action(action)
        self._accept(accepted)

    def would_move(self, action: Action) -> dict[str, tuple[Grade, Grade]]:
        """Each grade whose points this action would change, before and after. Nothing is stored."""
        book, log = self._graded.book, self._graded.records.log
        action.id = self.writer.next_action_id()
        log.add(action)
        keys = log.keys_of(action)
        pairs = {id: (it, book.grades[id]) for id, it in book.follow_decisions(keys).items()}
        log.remove_last()
        book.follow_decisions(keys)
        return {id: (old, new) for id, (old, new) in pairs.items() if old.points != new.points}

    def accept_moves(self, marker: str, moves: dict[str, str]) -> None:
        """Record that staff have seen these moves. Each goes into its student's history."""
        for id, move in moves.items():
            self.decide(Action(marker, f"Accepted a changed grade. {move}", students=[id]))
        self._accept({id: as_seen(self._graded.book, id) for id in moves})

    def _accept(self, accepted: dict[str, Accepted]) -> None:
        self.writer.put_accepted(accepted)
        self._graded.records.accepted.update(accepted)
