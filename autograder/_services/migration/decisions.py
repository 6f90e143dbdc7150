"""Format 1's log as typed decisions, with the same grades and the same history.

Each action is converted as it stands. But format 1 worked some things out on reading: how a row
and a mark combine, who shares a group's mark, which way a rubric counts, and where a price has
gone after a regrade. Those are worked out once more, and stored by actions that no history shows.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..._gradebook.grade import Gradebook, basis_of
from ..._gradebook.prices import as_seen, faults
from ..._model import decisions as new
from ..._model.decisions import COURSE, EXTENSIONS_SHEET, MARKS_SHEET, TOTAL, Action, Key, Mark
from ..._model.records import Records
from ..._model.words import digest
from ..staff_sheets import Rows, typed_extension
from .old_log import OldLog

_KINDS = {"sheet_mark": "mark", "sheet_extension": "extension", "declared": "item"}
_KINDS |= {"exception": "exemption", "noted": "dismissal"}
_PLAIN: dict[str, Any] = {"rules": new.RubricRules, "ruling": new.Ruling, "late": new.DaysLate}
_PLAIN |= {"item": new.RubricItem, "draft": new.CountedDraft}
_PLAIN |= {"exemption": new.Exemption, "dismissal": new.Dismissal}


def _shared(mark: Mark, member: str, comment: str) -> Mark:
    basis = replace(mark.basis, parts={})
    return replace(mark, student=member, comment=comment, basis=basis, shared_by=mark.student)


class Conversion:
    """Converts format 1's log and sheets into today's decisions. Call `fill_log`."""

    def __init__(self, old: OldLog, records: Records, memory: Any, marks: Rows, extensions: Rows):
        """`memory` is marked.json: what each row of marks.csv was given on."""
        self._old, self._records, self._memory = old, records, memory
        self._marks, self._extensions = marks, extensions
        assignment = records.assignment
        self._maxima = assignment.autograded | assignment.written | {TOTAL: assignment.maximum}
        keys = (key for _, values in old.entries for key in values)
        self._ever_marked = {(it.question, it.student) for it in keys if it.kind.endswith("mark")}
        self._faults: dict[tuple[str, str], dict[str, new.SeenAnswer]] = defaultdict(dict)
        """By question and fault, the answers that have it."""
        for id, result in records.results.items():
            for name, answer in result["questions"].items():
                for fault in faults(answer):
                    self._faults[name, fault.id][id] = as_seen(result, name)

    def fill_log(self) -> None:
        log, roll, followed = self._records.log, self._records.roll, self._followed_prices()
        for action, values in self._old.entries:
            action.decisions = [self._converted(*each, action) for each in values.items()]
            action.decisions += list(self._shares(action.decisions))
            # A student's history held all that concerned their group, or their present faults.
            students = {
                id
                for it in values
                if it.student in roll.students
                for id in roll.group_of(it.student)
            }
            for fault in (fault for fault, key in followed.items() if key in values):
                students.update(self._faults[fault])
            action.students = sorted(students - {key.student for key in values})
            log.add(action)
        for marker, decision in [*self._in_effect(), *self._copied_prices(followed)]:
            is_withdrawn = isinstance(decision, new.Withdrawal)
            if log.holding(decision.key) != (None if is_withdrawn else decision):
                log.add(Action(marker, "", [decision], id=log.last_id + 1))
        self._complete_totals(Gradebook(self._records))

    def _shares(self, decisions: list[new.Decision]) -> Iterator[new.Decision]:
        """Copy a group's marks to the members who had none, so that undo reaches them."""
        roll = self._records.roll
        for it in decisions:
            if it.key.kind != Mark.kind or it.student not in roll.students:
                continue
            for id in roll.group_of(it.student):
                if (it.question, id) in self._ever_marked:
                    continue
                if isinstance(it, Mark):
                    yield _shared(it, id, it.comment)
                else:
                    yield replace(it, student=id)

    def _converted(self, old: Key, value: Any, action: Action) -> new.Decision:
        key = old._replace(kind=_KINDS.get(old.kind, old.kind))
        where: dict[str, Any] = {
            "question": key.question,
            "student": key.student,
            "topic": key.topic,
        }
        fields = value if isinstance(value, dict) else {}
        if value is None or fields.get("is_removed"):
            return new.withdrawal(key)
        if old.kind == "sheet_mark":
            return Mark(**where, by=MARKS_SHEET, basis=self._row_basis(key, value), **value)
        if old.kind == "mark":
            basis = new.Basis(*(value["basis"][it] for it in ("answer", "score", "maximum")))
            fields = fields | {"items": tuple(value["items"]), "basis": basis}
            return Mark(**where, by=action.marker, **fields)
        if old.kind == "sheet_extension":
            return new.Extension(**where, by=EXTENSIONS_SHEET, until=value)
        if old.kind == "extension":
            days = float(value["days"].replace(",", ".")) if value["days"] else None
            return new.Extension(**where, by=action.marker, days=days, until=value["until"])
        if old.kind == "price":
            # It reached all code with its fault. Of the others, the submission is not known.
            seen = {id: new.SeenAnswer(code, "?") for id, code in value["members"].items()}
            seen |= self._faults[key.question, key.topic]
            fields = {name: value[name] for name in ("cost", "maximum", "comment")}
            return new.Price(**where, **fields, seen=seen)
        if old.kind == "late":
            fields = fields | {"upload": self._records.roll.upload_of(key.student)}
        return _PLAIN[key.kind](**where, **fields)

    def _row_basis(self, key: Key, row: dict[str, Any]) -> new.Basis:
        memory, (_, name, id, _) = self._memory, key
        now = basis_of(self._records.results.get(id), name, self._maxima.get(name, 0))
        basis: dict[str, Any] = vars(now) | {
            "maximum": memory.get("shown_maxima", {}).get(name, now.maximum)
        }
        for part, shown in (("answer", "shown"), ("score", "shown_scores")):
            if shown in memory:
                basis[part] = memory[shown].get(id, {}).get(name)
        known = memory.get("marks", {}).get(id, {}).get(name, {})
        if known.get("mark") == digest(row["points"], " ".join(row["comment"].split())):
            basis |= known
        stated = self._marks.get((id, name), {}).get("max_points")
        if stated not in (None, known.get("max_points")):
            basis["maximum"] = stated
        return new.Basis(basis["answer"], basis["score"], basis["maximum"])

    def _latest(self, kind: str, outside: str) -> dict[Key, list[tuple[str, new.Decision]]]:
        """For each key, the app's decision and the sheet's or the course's, the later last."""
        found: dict[Key, list[tuple[str, new.Decision]]] = defaultdict(list)
        values = self._old.of_kind(kind) | self._old.of_kind(outside)
        for key in sorted(values, key=self._old.rank):
            action = self._old.source(key)
            decision = self._converted(key, values[key], action)
            found[decision.key].append((action.marker, decision))
        return found

    def _in_effect(self) -> Iterator[tuple[str, new.Decision]]:
        for both in self._latest("item", "declared").values():
            yield both[-1]
        for both in self._latest("extension", "sheet_extension").values():
            marker, extension = both[-1]
            if marker == EXTENSIONS_SHEET:  # Its days follow the due time.
                cells, policy = (
                    self._extensions[extension.student, ""],
                    self._records.assignment.late,
                )
                typed = typed_extension(cells["days"], cells["until"], policy)
                extension = new.Extension(student=extension.student, by=marker, **typed)
            yield marker, extension
        for question in self._records.assignment.questions:
            if sum(question.rubric.values()) > 0 and not self._records.log.get(
                new.RubricRules, question.id
            ):
                yield COURSE, new.RubricRules(question=question.id, starts_full=False)
        marks = {mark.key: mark for mark in self._marks_in_effect()}
        yield from ((mark.by, mark) for mark in marks.values())
        for mark in self._records.log.all(Mark):
            if mark.shared_by and mark.key not in marks:  # Members who disagreed shared nothing.
                yield mark.by, new.withdrawal(mark.key)

    def _marks_in_effect(self) -> Iterator[Mark]:
        roll, by_group = self._records.roll, defaultdict[tuple[str, str], list[Mark]](list)
        for key, both in sorted(self._latest("mark", "sheet_mark").items()):
            *earlier, mark = (decision for _, decision in both if isinstance(decision, Mark))
            if earlier and mark.by == MARKS_SHEET and mark.points is None:
                comment = "\n\n".join(filter(None, [earlier[0].comment, mark.comment]))
                mark = replace(earlier[0], comment=comment)
            if key.student in roll.students and (self._gives(mark) is not None or mark.comment):
                by_group[key.question, roll.group_of(key.student)[0]].append(mark)
        for (_, first), marks in by_group.items():
            own = {mark.student: mark for mark in marks}
            scored = [mark for mark in marks if self._gives(mark) is not None]
            if len({self._gives(mark) for mark in scored}) <= 1:
                shared = (scored or marks)[0]
                for id in roll.group_of(first):
                    if id not in own or (scored and own[id] not in scored):
                        own[id] = _shared(shared, id, own.get(id, shared).comment)
            yield from own.values()

    def _gives(self, mark: Mark) -> object:
        """A key that is equal for marks with the same points, and None for a mark with none."""
        if mark.points is not None:
            return mark.points
        return (mark.items, mark.adjustment) if mark.items or mark.adjustment is not None else None

    def _followed_prices(self) -> dict[tuple[str, str], Key]:
        """The faults to which format 1 had moved a price, each with that price's key.

        A price moved to another fault if its students made up half of those who have that.
        """
        prices, followed = self._old.of_kind("price"), dict[tuple[str, str], Key]()
        for key, price in prices.items():
            moved: dict[str, int] = defaultdict(int)
            for id, code in price["members"].items():
                result = self._records.results.get(id)
                answer = result["questions"].get(key.question) if result else None
                now = [fault.id for fault in faults(answer)] if answer else []
                if answer and now and key.topic not in now and digest(answer["code"]) == code:
                    moved[now[0]] += 1
            for fault, count in moved.items():
                is_most = 2 * count >= len(self._faults[key.question, fault])
                if is_most and key._replace(topic=fault) not in prices:
                    followed.setdefault((key.question, fault), key)
        return followed

    def unread_code(self) -> Iterator[str]:
        """Notices of code that a price reaches although staff never saw it, as format 1 allowed."""
        for key, price in self._old.of_kind("price").items():
            for id, seen in self._faults[key.question, key.topic].items():
                answer = self._records.results[id]["questions"][key.question]
                if not answer["is_explained"] and seen.code not in price["members"].values():
                    yield (
                        f"{id}: {key.question}: a price from before the upgrade applies to code "
                        "that it was not set on. Read it on the Code page, and make an exception "
                        "if it is other work."
                    )

    def _copied_prices(
        self, followed: dict[tuple[str, str], Key]
    ) -> Iterator[tuple[str, new.Decision]]:
        log = self._records.log
        for (question, fault), key in followed.items():
            price, marker = (
                log.get(new.Price, question, topic=key.topic),
                self._old.source(key).marker,
            )
            assert price
            yield marker, replace(price, topic=fault, seen=self._faults[question, fault])
            for exemption in log.all(new.Exemption):
                if (exemption.question, exemption.topic) == (question, key.topic):
                    yield marker, replace(exemption, topic=fault)

    def _complete_totals(self, book: Gradebook) -> None:
        """Fill in each total's basis with today's points, but for those decided after the total."""
        log = self._records.log
        for grade in (it for it in book.grades.values() if it.total is not None):
            total = grade.marks[TOTAL].given
            owner = total.shared_by or grade.id
            rank = max(self._old.rank(Key(kind, TOTAL, owner)) for kind in ("mark", "sheet_mark"))
            later = {it for it in grade.points if self._last_decided(book, total, it) > rank}
            if total.by == MARKS_SHEET:
                later |= self._later_rows(owner)
            basis = book.basis(grade.id, TOTAL)
            total.basis.parts.update({k: it for k, it in basis.parts.items() if k not in later})
            # Its maximum still held a question that staff had dropped in the app.
            if total.basis.maximum == self._maxima[TOTAL] != book.maximum and later.isdisjoint(
                book.rules.dropped
            ):
                rescaled = replace(total, basis=replace(total.basis, maximum=book.maximum))
                log.add(Action(total.by, "", [rescaled], id=log.last_id + 1))

    def _last_decided(self, book: Gradebook, total: Mark, name: str) -> int:
        grade, keys = book.grades[total.student], [Key("ruling", name)]
        mark = grade.marks.get(name)
        owner = (mark and mark.given.shared_by) or grade.id
        keys.append(Key("mark", name, owner))
        if total.by != MARKS_SHEET:
            keys.append(Key("sheet_mark", name, owner))
        if mark and mark.rubric_sum is not None:
            keys.append(Key("rules", name))
            keys += [
                Key(it, name, "", id) for id in mark.given.items for it in ("declared", "item")
            ]
        for question, fault in self._faults:
            if question == name and grade.id in self._faults[name, fault]:
                keys += [Key("price", name, "", fault), Key("exception", name, grade.id, fault)]
        return max(map(self._old.rank, keys))

    def _later_rows(self, student: str) -> set[str]:
        """The rows of marks.csv that differ from what they said when its total was typed."""
        row, known = (
            self._marks[student, TOTAL],
            self._memory.get("marks", {}).get(student, {}).get(TOTAL, {}),
        )
        if "marks" not in known or known["mark"] != digest(
            row["points"], " ".join(row["comment"].split())
        ):
            return set()
        now = {name: self._marks.get((student, name), {}).get("points") for name in self._maxima}
        return {name for name in now if name != TOTAL and now[name] != known["marks"].get(name)}
