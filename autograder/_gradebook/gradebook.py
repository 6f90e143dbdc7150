"""Every grade of a class. Each is worked out again only when something that it rests on changes."""

from collections.abc import Iterable

from .._model.decisions import (
    TOTAL,
    Basis,
    Dismissal,
    Exemption,
    GroupWork,
    Key,
    Mark,
    Price,
    Ruling,
)
from .._model.records import Records
from .basis import basis_of
from .grade import Grade, grade_of, total_basis
from .rules import class_rules


class Gradebook:
    def __init__(self, records: Records) -> None:
        self.records = records
        self.rules = class_rules(records)
        self.grades: dict[str, Grade] = {}
        """By student, in the order of their ids."""
        self._work_out(records.roll.students)

    @property
    def maximum(self) -> float:
        return self.rules.assignment.maximum

    def basis(self, student: str, question: str) -> Basis:
        """What a marker who marks this now has in front of them."""
        grade = self.grades[student]
        result = self.records.results.get(student) if grade.result else None
        if question == TOTAL:
            return total_basis(result, grade.points, self.rules)
        return basis_of(result, question, self.rules.maxima[question])

    def follow_decisions(self, keys: Iterable[Key]) -> dict[str, Grade]:
        """Take in new decisions on these keys. Returns the earlier grades of those they reach."""
        students, is_for_class = set(), False
        for key in keys:
            if key.student and key.kind != Exemption.kind:
                students.add(key.student)
            elif key.kind not in (Dismissal.kind, GroupWork.kind):
                students.update(self._reach(key))
                is_for_class = True
        if is_for_class:
            self.rules = class_rules(self.records)
        before = {id: self.grades[id] for id in sorted(students) if id in self.grades}
        self._work_out(before)
        return before

    def follow_results(self, students: Iterable[str]) -> None:
        """Take in these students' new results."""
        if self.rules.prices.questions:
            # One student's new result can show that a priced fault has another id for everyone.
            self.rules, students = class_rules(self.records), self.grades
        self._work_out(id for id in students if id in self.grades)

    def _reach(self, key: Key) -> Iterable[str]:
        """Those whom a decision about a whole question could move."""
        if key.kind == Ruling.kind:
            return self.grades
        if key.kind in (Price.kind, Exemption.kind):
            results = self.records.results.items()
            answers = ((id, result["questions"].get(key.question)) for id, result in results)
            return [id for id, it in answers if it and it["score"] < it["max_score"]]
        return [it.student for it in self.records.log.all(Mark) if it.question == key.question]

    def _work_out(self, students: Iterable[str]) -> None:
        for id in students:
            self.grades[id] = grade_of(id, self.records, self.rules)
