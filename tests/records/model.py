"""What the grades of a small class should be, in plain arithmetic. It imports no product code.

The class has `double` and `triple`, which checks score, and `why`, which staff mark.
"""

from dataclasses import dataclass, field, replace

TEAMS = [("101",), ("102",), ("103", "104")]
TEAM_OF = {id: team for team in TEAMS for id in team}
QUESTIONS = ("double", "triple", "why")
TOTAL = "(total)"
LOSE_THE_SIGN = ("2 * abs(x)", "abs(x + x)")
"""Two bodies of `double` with the same wrong outputs."""
BODIES = ("2 * x", *LOSE_THE_SIGN, "x")


@dataclass(frozen=True)
class Work:
    body: str
    answer: str
    days_late: int = 0


@dataclass(frozen=True)
class Files:
    """The assignment and the download."""

    work: dict
    double: int = 10
    triple: int = 4
    why: int = 10
    second_case: int = -1
    rubric: dict = field(default_factory=dict)
    percent_per_day: int = 0
    scale: int | None = None
    is_repaired: bool = False
    """Whether a repair explains the lost sign. If so, its price reaches code that nobody saw."""


@dataclass(frozen=True)
class Mark:
    points: float | None = None
    items: tuple = ()
    answer: str = ""
    """The text of `why` that it was given on."""
    row: str = ""
    """Whose row in marks.csv gave it."""


@dataclass
class Action:
    by: str
    values: dict
    """By kind, student and topic. None withdraws."""
    is_undone: bool = False


class Model:
    def __init__(self, files):
        self.files = self.graded = files
        self.actions = []
        self.seen = {}
        """For each student whose grade was exported, its parts as staff know them."""
        self.known_scores = {}
        """The scores that an export may carry: the last one, and those that staff have seen."""

    def decisions(self, kind):
        found = {}
        for action in self.actions:
            if not action.is_undone:
                found |= action.values
        return {key[1:]: it for key, it in found.items() if key[0] == kind and it is not None}

    def mark(self, student, question):
        return self.decisions("mark").get((student, question))

    def beneath_row(self, student, question):
        """The last mark from the app, or None."""
        key = "mark", student, question
        marks = [it.values[key] for it in self.actions if key in it.values and not it.is_undone]
        return next((it for it in reversed(marks) if not (it and it.row)), None)

    def ruling(self, question):
        return self.decisions("ruling").get(("", question))

    def added_items(self):
        return {text: points for (_, text), points in self.decisions("item").items()}

    def has_priced_fault(self, student, files):
        return files.work[TEAM_OF[student]].body in LOSE_THE_SIGN and files.second_case < 0

    def checks_score(self, student, question, files):
        body = files.work[TEAM_OF[student]].body
        if question == "triple":
            return files.triple
        if body == "x":
            return 0
        if not self.has_priced_fault(student, files):
            return files.double
        share, seen_bodies = self.decisions("price").get(("", "double"), (None, ()))
        is_priced = share is not None and (files.is_repaired or body in seen_bodies)
        return files.double * (1 - share if is_priced else 0.5)

    def marked(self, student, question, files):
        """The points of the student's mark, or None."""
        mark = self.mark(student, question)
        if mark is None or mark.points is not None:
            return mark and mark.points
        if mark.items == ("Full marks",):
            return files.why
        rubric = files.rubric | self.added_items()
        if not (held := [rubric[text] for text in mark.items if text in rubric]):
            return None
        start = 0 if self.decisions("start").get(("", "why")) == "zero" else files.why
        return max(0, min(files.why, start + sum(held)))

    def parts(self, student, files):
        parts = {}
        for name in QUESTIONS:
            most, points = getattr(files, name), self.marked(student, name, files)
            if points is None and name != "why":
                points = self.checks_score(student, name, files)
            if self.ruling(name) == "drop" or not most:
                most, points = 0, 0
            elif self.ruling(name) == "give":
                points = max(most, points or 0)
            parts[name], parts[f"most of {name}"] = points, most
        extension = self.decisions("extension").get((student, ""), 0)
        days = max(0, files.work[TEAM_OF[student]].days_late - extension)
        parts["percent off"] = days * files.percent_per_day
        return parts | {TOTAL: self.marked(student, TOTAL, files), "scale": files.scale}

    def scores(self):
        return {id: final_score(self.parts(id, self.files)) for id in TEAM_OF}

    def changed_answers(self):
        """The students whose mark on `why` was given on another text, and so must be confirmed."""
        return [
            id
            for id, team in TEAM_OF.items()
            if self.marked(id, "why", self.files) is not None
            and self.mark(id, "why").answer != self.files.work[team].answer
            and not self.ruling("why")
        ]

    def decide(self, by, values):
        before = self._all_parts()
        self.actions.append(Action(by, values))
        self._see(before, values)

    def toggle(self, action, is_list_shown):
        """Undo or redo."""
        before = self._all_parts()
        action.is_undone = not action.is_undone
        self._see(before, action.values, also=TEAM_OF if is_list_shown else ())

    def is_overtaken(self, action):
        later = self.actions[[id(it) for it in self.actions].index(id(action)) + 1 :]
        return any(it.values.keys() & action.values.keys() for it in later if not it.is_undone)

    def accept(self, students):
        for id in students:
            self.seen[id] = self.parts(id, self.graded)
            self.known_scores[id].add(final_score(self.seen[id]))

    def export(self):
        for id, score in self.scores().items():
            self.seen[id], self.known_scores[id] = self.parts(id, self.files), {score}

    def change_files(self, **changes):
        self.files = replace(self.files, **changes)

    def _all_parts(self):
        return {id: self.parts(id, self.graded) for id in TEAM_OF}

    def _see(self, before, values, also=()):
        """A decision that names a student shows the parts that it sets or moves, and no others."""
        for id in self.seen.keys() & {*also, *(student for _, student, _ in values)}:
            now = self.parts(id, self.graded)
            is_total_gone = before[id][TOTAL] is not None and now[TOTAL] is None
            for name, points in now.items():
                mark = values.get(("mark", id, name))
                is_set = mark and mark.points is not None and not self.ruling(name)
                is_uncovered = is_total_gone and name != "percent off"
                if points != before[id][name] or is_set or is_uncovered:
                    self.seen[id][name] = points
            self.known_scores[id].add(final_score(self.seen[id]))


def final_score(parts):
    earned = parts["double"] + parts["triple"]
    if parts["scale"]:
        earned *= parts["scale"] / (parts["most of double"] + parts["most of triple"])
    raw = earned + (parts["why"] or 0) if parts[TOTAL] is None else parts[TOTAL]
    return raw * (1 - parts["percent off"] / 100)
