"""A class that reads only what another process has changed ends up as one that reads it all."""

from synthetic_records import answer, records, result, stored, student

from autograder._model.assignment import Assignment, Question
from autograder._model.records import Roll
from autograder._services.graded_class import GradedClass

ASSIGNMENT = Assignment("hw", "Synthetic", (Question("f", 10),))
ATTEMPT = {"digest": "new", "earlier": [], "lms": "", "order": [], "saved": 0}


def test_a_new_submission_changes_its_own_grade_alone(tmp_path):
    results = {id: result({"f": answer()}) for id in "abc"}
    writer = stored(tmp_path, records(ASSIGNMENT, map(student, "abc"), results))
    reader = GradedClass(writer.folder)
    untouched = reader.book.grades["a"]

    with writer.changing() as change:
        change.writer.put_students(Roll({"b": student("b", name="B")}, {"b": ATTEMPT}))
    reader.refresh()
    assert reader.book.grades["b"].is_stale
    assert reader.book.grades["a"] is untouched
    assert reader.book.grades == GradedClass(writer.folder).book.grades

    with writer.changing() as change:
        change.writer.put_roll(Roll({id: student(id) for id in "0ab"}, {}))
    reader.refresh()
    fresh = GradedClass(writer.folder)
    assert list(reader.book.grades) == ["0", "a", "b"]
    assert reader.records.roll == fresh.records.roll
    assert reader.records.results == fresh.records.results
    assert reader.book.grades == fresh.book.grades
