"""The gradebook, from what the output folder holds. It changes no file, and runs no code."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime

from .._errors import Faults
from .._model.students import Student
from .._settings import LatePolicy
from .._store.decisions import Action, Decisions, Key, read_decisions
from .._store.folder import ResultsFolder
from .._store.records import ClassRecord, Result, graded_from, is_dropped
from .late import extended_due, lateness, read_extensions
from .mark_memory import left_out, read_marks
from .marks import maxima
from .model import MARKS_SHEET, TOTAL, Grade, Gradebook, Mark, Ruling
from .outside import outside_actions
from .prices import Prices
from .rubric import read_rubric, rubric_keys
from .staff_marks import shown, staff_marks
from .standing import is_stale
from .totals import grade_of, share_within_group


def build_gradebook(folder: ResultsFolder) -> Gradebook:
    files, decisions = ClassFiles(folder, folder.read_result), read_decisions(folder)
    for action in files.news(decisions):
        decisions.add(action)
    return Ledger(files, decisions).gradebook


class ClassFiles:
    """The class, its results and the staff's sheets, as the folder held them at one time."""

    def __init__(self, folder: ResultsFolder, read_result: Callable[[str], Result | None]) -> None:
        self.record = record = folder.graded_class()
        self.students = {student["id"]: student for student in record["students"]}
        self.policy = LatePolicy(**record["late"]) if record["late"] else None
        self.results = {
            id: read_result(id) if student["handed_in"] else None
            for id, student in self.students.items()
        }
        faults = Faults()
        with faults.gathered():
            self.marks = read_marks(folder, record, self.results)
        with faults.gathered():
            self.extensions = read_extensions(folder, record["students"], self.policy)
        faults.raise_any()
        self.stale = {
            id
            for id, result in self.results.items()
            if self.students[id]["handed_in"] and (not result or is_stale(folder, record, result))
        }
        self.maxima = maxima(record)
        self.dropped = [it["id"] for it in record["questions"] if is_dropped(it)]
        """By the course. What staff stored for these is left as it is, until they count again."""
        self.shown = {id: shown(result, self.maxima) for id, result in self.results.items()}
        self.kept: dict[str, str] = {}
        self.groups: dict[str, list[str]] = defaultdict(list)
        for id, student in self.students.items():
            kept = folder.kept_files(id, graded_from(record, id).get("submission", ""))
            self.kept[id] = f"{kept.parent.name}/{kept.name}" if kept.exists() else ""
            if group := student["aliases"].get("group"):
                self.groups[group].append(id)

    def news(self, decisions: Decisions) -> list[Action]:
        """What the sheets and the course have changed since the decisions last heard of them."""
        return list(outside_actions(decisions, self.record, self.marks, self.extensions))

    def group_of(self, student: str) -> list[str]:
        return self.groups.get(self.students[student]["aliases"].get("group", ""), [student])


class Ledger:
    """Every grade under the present decisions. After a new one, call `follow`."""

    def __init__(self, files: ClassFiles, decisions: Decisions) -> None:
        self.files, self.decisions = files, decisions
        self.grades: dict[str, Grade] = {}
        self._read_class_decisions()
        self._update(files.students)

    def follow(self, keys: Iterable[Key]) -> None:
        """Work out again the grades that decisions on these keys can move."""
        students: set[str] = set()
        for key in keys:
            if key.student:
                students.add(key.student)
            elif key.kind != "noted":
                self._read_class_decisions()
                is_price = key.kind == "price"
                students.update(self.prices.reach(key.question) if is_price else self.grades)
        self._update(students)

    def _read_class_decisions(self) -> None:
        files, decisions = self.files, self.decisions
        questions = files.record["questions"]
        self.rulings = {
            question["id"]: Ruling(ruling["is_dropped"], ruling["reason"])
            for question in questions
            if (ruling := decisions.value(Key("ruling", question["id"])))
        }
        self.rulings |= dict.fromkeys(files.dropped, Ruling(True, "", by_course=True))
        dropped = {name for name, ruling in self.rulings.items() if ruling.is_dropped}
        self.record: ClassRecord = {
            **files.record,
            "questions": [{**q, "points": 0.0} if q["id"] in dropped else q for q in questions],
        }
        self.rubrics = {q["id"]: read_rubric(decisions, q) for q in questions if q["by_staff"]}
        current = {id: result for id, result in files.results.items() if id not in files.stale}
        self.prices = Prices(decisions, current)

    @property
    def gradebook(self) -> Gradebook:
        strayed = self.prices.strayed.items()
        return Gradebook(
            self.record,
            [self.grades[id] for id in self.files.students],
            self.files.marks,
            rulings=self.rulings,
            strayed=[(student, key.question) for key, students in strayed for student in students],
            priced_unseen=self.prices.unseen,
            noted=frozenset(key.topic for key in self.decisions.of_kind("noted")),
        )

    def _update(self, students: Iterable[str]) -> None:
        files = self.files
        for group in {tuple(files.group_of(id)) for id in students if id in files.students}:
            marks = [
                staff_marks(
                    self.decisions, id, files.marks.get(id, {}), self.rubrics, files.shown[id]
                )
                for id in group
            ]
            if len(group) > 1:
                share_within_group(marks)
            for id, own in zip(group, marks, strict=True):
                self.grades[id] = self._grade(files.students[id], own)

    def _grade(self, student: Student, marks: dict[str, Mark]) -> Grade:
        id, files = student["id"], self.files
        result, stale = files.results[id], id in files.stale
        for name in marks.keys() & files.dropped:
            # Its comment still serves the student. All else about it waits in the store.
            if (mark := marks.pop(name)).comment:
                marks[name] = Mark(None, mark.comment, False, by=mark.by)
        comments: dict[str, list[str]] = {}
        if result and not stale:
            result, comments = self.prices.priced(result)
        if TOTAL in marks:
            marks[TOTAL] = self._checked_total(id, marks)
        extension = self._extension(id)
        late = lateness(student, files.policy, extension, self.decisions.value(Key("late", "", id)))
        counts = bool(self.decisions.value(Key("draft", "", id)))
        grade = grade_of(
            student, result, stale, marks, late, self.record, self.rulings, counts_draft=counts
        )
        until = f"{extension:%Y-%m-%d %H:%M}" if extension else ""
        return replace(grade, files=files.kept[id], price_comments=comments, extension=until)

    def _extension(self, student: str) -> datetime | None:
        key, typed = Key("extension", "", student), self.files.extensions.get(student)
        own, rank, policy = self.decisions.value(key), self.decisions.rank, self.files.policy
        if not (own and policy) or (
            typed and rank(Key("sheet_extension", "", student)) > rank(key)
        ):
            return typed
        if own["days"]:
            return extended_due(own["days"], "", policy)
        # The course's own due time may have moved past it.
        return max(datetime.fromisoformat(own["until"]), policy._due_at).astimezone(
            policy._due_at.tzinfo
        )

    def _checked_total(self, student: str, marks: dict[str, Mark]) -> Mark:
        """A total stands in place of the sum, so staff confirm it when a part is decided anew."""
        total = marks[TOTAL]
        names = [it["id"] for it in self.record["questions"] if it["id"] not in self.files.dropped]
        later = [name for name in names if self._last_decided(student, name, marks) > total.rank]
        if total.points is None or total.outdated or not later:
            return total
        why = [f"{name}: {it.sentence}" for name, it in self.rulings.items() if name in later]
        if others := [name for name in later if name not in self.rulings]:
            why.append(left_out(others))
        return replace(total, outdated=" ".join(why))

    def _last_decided(self, student: str, name: str, marks: dict[str, Mark]) -> int:
        """The rank of the last decision on a question's points, even one that took some back."""
        keys, mark, own = self.prices.keys_for(student, name), marks.get(name), 0
        if self.files.results[student]:
            keys.append(Key("ruling", name))
        if mark is None:
            keys.append(Key("mark", name, student))
        # marked.json has already compared the sheet's own rows, which have no order here.
        elif mark.points is not None and not mark.by == marks[TOTAL].by == MARKS_SHEET:
            own = mark.rank
            keys += rubric_keys(name, mark.chosen) if mark.unbounded is not None else []
        return max([own, *map(self.decisions.rank, keys)])
