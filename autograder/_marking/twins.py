"""Answers that are marked together, since their markers would see the same."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

from .._gradebook.grade import Grade, Gradebook

_LONGEST_ASIDE = 200
"""So little text elsewhere, such as a name, does not set an answer apart. The page lists it."""


class Twins:
    """Groups the students whose answers to a question look the same to a marker."""

    def __init__(self, book: Gradebook) -> None:
        self._sets: dict[str, dict[str, list[str]]] = {}
        alike: dict[Hashable, list[str]] = defaultdict(list)
        for name in book.rules.assignment.by_id:
            self._sets[name] = {}
        for student, grade in book.grades.items():
            for name, look in _looks(grade, book):
                alike[name, look].append(student)
                self._sets[name][student] = alike[name, look]

    def students(self, question: str) -> list[str]:
        """All who handed in, or for an autograded question, those whose score was suggested."""
        return list(self._sets[question])

    def of(self, question: str, student: str) -> list[str]:
        """Everyone with this student's answer. The first of them stands for it in claims."""
        return self._sets[question].get(student, [student])

    def together(self, question: str, student: str, grades: Mapping[str, Grade]) -> list[str]:
        """The students with the same answer as this one, and the same mark so far."""
        own = _marked(grades[student], question)
        return [id for id in self.of(question, student) if _marked(grades[id], question) == own]

    def set_of(self, question: str, grade: Grade) -> Hashable:
        """A key that is equal for students who have the same answer, and the same mark so far."""
        return self.of(question, grade.id)[0], _marked(grade, question)


def _looks(grade: Grade, book: Gradebook) -> Iterator[tuple[str, Hashable]]:
    """Each of a student's answers that staff mark, with all that tells it from another."""
    if grade.student["handed_in"]:
        for name in book.rules.rubrics:
            yield name, _written_look(grade, name)
    for name in grade.decided_answers:
        answer = book.records.results[grade.id]["questions"][name]
        if answer.get("is_suggested"):
            # Equal code can read other variables, and so give other results.
            yield name, (answer["code"] or grade.id, answer["outputs"], answer["score"])


def _written_look(grade: Grade, question: str) -> Hashable:
    result, student = grade.result, grade.id
    answer = result["written"].get(question) if result else None
    if result is None or answer is None:
        return student
    # The answer may go on in another file, or lie in one that could not be read.
    is_whole = not result["other_files"] and (result["work"] or answer["text"])
    rest = "" if is_whole else result["graded_from"].get("submission", student)
    other = answer.get("unclaimed", "")
    is_aside = len(other) <= _LONGEST_ASIDE and "data-figure" not in other
    return answer["text"], answer["html"], *answer["figures"], "" if is_aside else other, rest


def _marked(grade: Grade, question: str) -> Hashable:
    mark = grade.marks.get(question)
    given = mark and (mark.points, mark.given.items, mark.given.adjustment, mark.given.comment)
    return given, mark and mark.given.by, question in grade.suggested
