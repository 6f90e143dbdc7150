"""The decisions that staff can make, such as marks and extensions, and the log that keeps them.

Each decision says whom it covers and what it was based on. The current state, the history and undo
are all derived from the log.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Literal, NamedTuple, TypeVar, cast

TOTAL = "(total)"
"""In place of a question: a mark on it is the whole submission's raw score."""
MARKS_SHEET, EXTENSIONS_SHEET, COURSE = "marks.csv", "extensions.csv", "the course"
ROSTER, STUDENT = "the roster", "the student"
NOT_PEOPLE = (MARKS_SHEET, EXTENSIONS_SHEET, COURSE, ROSTER, STUDENT)
"""What can stand as an action's marker, besides a person's name."""


def question_label(question: str) -> str:
    """A question's id, or `TOTAL`, as people read it."""
    return "Total" if question == TOTAL else question


class Key(NamedTuple):
    """Identifies what a decision is about. The latest decision with a key replaces earlier ones."""

    kind: str
    question: str = ""
    student: str = ""
    topic: str = ""


@dataclass(frozen=True, kw_only=True)
class BaseDecision:
    """The fields that every decision has. Together they make its `key`."""

    kind: str = ""
    student: str = ""
    """Whom it covers, or "" for the class. A decision for a group is stored for each member."""
    question: str = ""
    topic: str = ""
    """Which one it is, where a question or the class can have several of its kind."""

    @property
    def key(self) -> Key:
        return Key(self.kind, self.question, self.student, self.topic)


@dataclass(frozen=True)
class Basis:
    """What a marker saw when they gave a mark. If that changes, the mark must be confirmed."""

    answer: str | None
    """A digest of the answer. None where nothing was handed in."""
    score: float | None
    """What the checks gave."""
    maximum: float
    parts: dict[str, float | None] = field(default_factory=dict)
    """For a total: the points of each question whose place it takes."""


@dataclass(frozen=True, kw_only=True)
class Mark(BaseDecision):
    """Staff's verdict on one answer: points, rubric items, or only a comment.

    On an autograded question it overrides the checks' score.
    """

    kind: Literal["mark"] = "mark"
    by: str
    basis: Basis
    points: float | None = None
    items: tuple[str, ...] = ()
    adjustment: float | None = None
    comment: str = ""
    shared_by: str = ""
    """The member of their group whose row in marks.csv gave it, if it is not their own."""


@dataclass(frozen=True, kw_only=True)
class RubricItem(BaseDecision):
    """One line of a question's rubric. Marks refer to it by its `topic`."""

    kind: Literal["item"] = "item"
    text: str
    points: float
    """Negative for a deduction."""


@dataclass(frozen=True, kw_only=True)
class RubricRules(BaseDecision):
    """Whether a rubric counts down from full points or up from zero, and may pass the maximum.

    This is stored and not inferred from the items, so a new item cannot reverse the direction.
    """

    kind: Literal["rules"] = "rules"
    starts_full: bool
    allows_extra: bool | None = None
    """None leaves it to the course."""


@dataclass(frozen=True, kw_only=True)
class Ruling(BaseDecision):
    """Drops a question for the whole class, or gives its points to everyone who handed in."""

    kind: Literal["ruling"] = "ruling"
    is_dropped: bool
    reason: str
    by_course: bool = False
    """Whether `points=0` dropped it, which the app cannot take back."""


@dataclass(frozen=True)
class SeenAnswer:
    """Digests of an answer that staff saw when they set a price."""

    code: str
    submission: str


@dataclass(frozen=True, kw_only=True)
class Price(BaseDecision):
    """Sets how many points one fault costs each student who has it. `topic` is the fault's id."""

    kind: Literal["price"] = "price"
    cost: float | None
    """None leaves each answer the cost that the checks gave it."""
    maximum: float
    """The question's points when the cost was set."""
    comment: str
    seen: dict[str, SeenAnswer]
    """By student."""


@dataclass(frozen=True, kw_only=True)
class Exemption(BaseDecision):
    """Exempts one student from a `Price`, so the checks' cost applies. `topic` is the price's."""

    kind: Literal["exemption"] = "exemption"


@dataclass(frozen=True, kw_only=True)
class Extension(BaseDecision):
    """Moves one student's due time, by a number of `days` or `until` a time in ISO 8601."""

    kind: Literal["extension"] = "extension"
    by: str
    days: float | None = None
    until: str = ""


@dataclass(frozen=True, kw_only=True)
class DaysLate(BaseDecision):
    """States how late a submission is, where the download gives no time."""

    kind: Literal["late"] = "late"
    days: int
    percent_per_day: float
    """It counts only where the assignment has no late policy."""
    upload: tuple[float, ...] = ()
    """The attempt that they were stated for, as `Roll.upload_of` gives it."""


@dataclass(frozen=True, kw_only=True)
class Excusal(BaseDecision):
    """Excuses one student, so that the assignment does not count for them."""

    kind: Literal["excusal"] = "excusal"
    reason: str
    until_scored: bool = False
    """Whether it ends once they hand in or get a total, as it does for a late joiner."""


@dataclass(frozen=True, kw_only=True)
class CountedDraft(BaseDecision):
    """Counts a student's draft in the LMS as handed in."""

    kind: Literal["draft"] = "draft"


@dataclass(frozen=True, kw_only=True)
class GroupWork(BaseDecision):
    """Whether the LMS gives one grade to a whole group, where its download does not tell."""

    kind: Literal["group_work"] = "group_work"
    is_group_work: bool


@dataclass(frozen=True, kw_only=True)
class Dismissal(BaseDecision):
    """Hides a notice from the to-do list. `topic` is a digest of the notice."""

    kind: Literal["dismissal"] = "dismissal"


@dataclass(frozen=True, kw_only=True)
class ClearedPair(BaseDecision):
    """Staff have read a pair with similar work, and dismissed it. Its `topic` names the pair."""

    kind: Literal["cleared_pair"] = "cleared_pair"
    note: str
    evidence: str
    """A digest of each thing that the two shared then. A new one lists the pair again."""


@dataclass(frozen=True, kw_only=True)
class RegradeRequest(BaseDecision):
    """A student asks staff to look at a question again. Its `topic` is `Published.since`."""

    kind: Literal["request"] = "request"
    text: str


@dataclass(frozen=True, kw_only=True)
class RegradeReply(BaseDecision):
    """What the student reads in answer to the request with the same `topic`."""

    kind: Literal["reply"] = "reply"
    text: str


@dataclass(frozen=True, kw_only=True)
class Withdrawal(BaseDecision):
    """Cancels the decision of kind `withdrawn_kind` with the same question, student and topic."""

    kind: Literal["withdrawal"] = "withdrawal"
    withdrawn_kind: str

    @property
    def key(self) -> Key:
        return Key(self.withdrawn_kind, self.question, self.student, self.topic)


Decision = (
    Mark
    | RubricItem
    | RubricRules
    | Ruling
    | Price
    | Exemption
    | Extension
    | DaysLate
    | Excusal
    | CountedDraft
    | GroupWork
    | Dismissal
    | ClearedPair
    | RegradeRequest
    | RegradeReply
    | Withdrawal
)


def withdrawal(key: Key) -> Withdrawal:
    """Make the decision that cancels whatever is in effect for this key."""
    kind, question, student, topic = key
    return Withdrawal(withdrawn_kind=kind, question=question, student=student, topic=topic)


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


@dataclass
class Action:
    """One thing that a marker did: the decisions of one click, or of one row of a sheet."""

    marker: str
    summary: str
    """For the history, which leaves out an action that has none."""
    decisions: list[Decision] = field(default_factory=list)
    students: list[str] = field(default_factory=list)
    """The students in whose history it stands, although none of its decisions names them."""
    page: str = ""
    """Where in the app it was done, so that undo can lead there.

    The saves of one comment, as it was typed, share an ending such as "#typing-1f3a".
    """
    undoes: int | None = None
    """The id of the action that it takes back. To take back an undo is to redo."""
    settles: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By student, the accepted points of moves that it overrode unlisted. Undo puts them back."""
    at: str = field(default_factory=_now)
    id: int = 0
    is_undone: bool = False


_Kind = TypeVar("_Kind", bound=BaseDecision)


class DecisionLog:
    """The append-only log of staff's actions, and the decisions that are now in effect.

    For each key, the latest decision that has not been undone is in effect. For example,
    `log.get(Mark, "nll", "4217")` returns student 4217's mark on the question `nll`, or None.
    """

    def __init__(self) -> None:
        self.actions: dict[int, Action] = {}
        self._made: dict[Key, list[tuple[Action, Decision]]] = {}
        self._holding: dict[str, dict[Key, Decision]] = defaultdict(dict)
        self._last_touch: dict[Key, list[Action]] = defaultdict(list)

    @property
    def last_id(self) -> int:
        return next(reversed(self.actions), 0)

    def add(self, action: Action) -> None:
        """Append an action, and update which decisions are in effect."""
        self.actions[action.id] = action
        for decision in action.decisions:
            self._made.setdefault(decision.key, []).append((action, decision))
        self._toggle_undone(action)
        for key in self.keys_of(action):
            self._last_touch[key].append(action)
            self._settle(key)

    def remove_last(self) -> None:
        """Forget an action that was only tried, to see whose grade it would move."""
        _, action = self.actions.popitem()
        for decision in action.decisions:
            self._made[decision.key].pop()
        self._toggle_undone(action)
        for key in self.keys_of(action):
            self._last_touch[key].pop()
            self._settle(key)

    def original(self, action: Action) -> Action:
        """The action itself, or the one that it undoes or redoes."""
        while action.undoes:
            action = self.actions[action.undoes]
        return action

    def keys_of(self, action: Action) -> list[Key]:
        return [decision.key for decision in self.original(action).decisions]

    def get(
        self, kind: type[_Kind], question: str = "", student: str = "", topic: str = ""
    ) -> _Kind | None:
        """The decision of this kind that holds, if there is one."""
        found = self._holding[kind.kind].get((kind.kind, question, student, topic))  # type: ignore[call-overload]
        return cast("_Kind | None", found)

    def holding(self, key: Key) -> Decision | None:
        """The decision that is in effect for this key, if there is one."""
        return self._holding[key.kind].get(key)

    def all(self, kind: type[_Kind]) -> list[_Kind]:
        """Every decision of this kind that is in effect."""
        return cast("list[_Kind]", list(self._holding[kind.kind].values()))

    def standing(self, key: Key) -> list[tuple[Action, Decision]]:
        """The decisions on a key that are not undone, the latest last."""
        return [made for made in self._made.get(key, ()) if not made[0].is_undone]

    def source(self, key: Key) -> Action | None:
        """The action that last decided this key, and is not undone."""
        standing = self.standing(key)
        return standing[-1][0] if standing else None

    def first_id(self, key: Key) -> int:
        """The id of the action that first decided this key."""
        return self._made[key][0][0].id

    def last_touch(self, key: Key) -> Action | None:
        """Like `source`, but an undo or a redo counts too."""
        touches = self._last_touch.get(key)
        return touches[-1] if touches else None

    def _toggle_undone(self, action: Action) -> None:
        """Flip `is_undone` along the chain of actions that this one takes back.

        An undo turns one action off. A redo turns the undo off, and so that action on again.
        """
        while action.undoes:
            action = self.actions[action.undoes]
            action.is_undone = not action.is_undone

    def _settle(self, key: Key) -> None:
        """Work out again which decision is in effect for this key."""
        last = next((it for by, it in reversed(self._made[key]) if not by.is_undone), None)
        if last is None or isinstance(last, Withdrawal):
            self._holding[key.kind].pop(key, None)
        else:
            self._holding[key.kind][key] = last
