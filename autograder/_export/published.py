"""What students can read of their grades on the server, held against the grades as they are now."""

from dataclasses import dataclass

from .._gradebook.grade import Grade, Gradebook
from .._model.serving import Published
from .._model.words import counted


def shown_points(grade: Grade, book: Gradebook) -> dict[str, float | None]:
    """The points that a student is shown, for each question that counts. None if excused."""
    names = () if grade.excuse else grade.points
    return {name: grade.points[name] for name in names if name not in book.rules.dropped}


def is_current(published: Published, grade: Grade, book: Gradebook) -> bool:
    """Whether it has the grade's numbers. A comment may differ."""
    entry = published["entry"]
    then = entry["status"] == "excused", entry["score"], published["maximum"], published["points"]
    return then == (bool(grade.excuse), grade.final_score, book.maximum, shown_points(grade, book))


@dataclass(frozen=True)
class PublishedStatus:
    """The students whose published grades are current, have changed since, or are missing."""

    current: list[str]
    changed: list[str]
    never: list[str]
    """The students who have a score, and have not been shown any."""

    @property
    def sentence(self) -> str:
        if not (self.current or self.changed):
            return "No grades are published."
        others = {"changed since": self.changed, "not published": self.never}
        parts = [f"{len(ids):,} {words}" for words, ids in others.items() if ids]
        return "; ".join([f"{counted(len(self.current), 'current grade')} published", *parts]) + "."


def published_status(book: Gradebook) -> PublishedStatus:
    published, status = book.records.facts.get("published", {}), PublishedStatus([], [], [])
    for id, grade in book.grades.items():
        if id in published:
            is_same = is_current(published[id], grade, book)
            (status.current if is_same else status.changed).append(id)
        elif grade.final_score is not None:
            status.never.append(id)
    return status
