"""Students' requests for a regrade. Each is in the log of decisions, and so is its reply."""

from datetime import datetime

from .._gradebook.serving import open_to_regrade, regrade_deadline
from .._model.decisions import STUDENT, Action, RegradeRequest
from .attempts import NotTaken, Unfit
from .graded_class import GradedClass

LONGEST_REQUEST = 2000


def ask_for_regrade(
    graded: GradedClass, student: str, question: str, text: str, now: datetime
) -> None:
    assert graded.term
    if not (text := text.replace("\r\n", "\n").strip()):
        raise Unfit("Say what you think was marked wrongly.")
    if len(text) > LONGEST_REQUEST:
        raise Unfit(f"A request may have {LONGEST_REQUEST:,} characters, not {len(text):,}.")
    with graded.changing() as change:
        records = graded.records
        days = graded.term.term.policy.of(graded.folder.name).regrade_days
        if (deadline := regrade_deadline(records, student, days)) is None:
            raise NotTaken("There is no published grade that you can ask about here.")
        if now > deadline:
            raise NotTaken("The time to ask for a regrade has ended.")
        if question not in open_to_regrade(records, student):
            raise NotTaken("Choose a question that you have not asked about yet.")
        since = records.facts["published"][student]["since"]
        request = RegradeRequest(student=student, question=question, topic=since, text=text)
        # It moves no points, so there is nothing for staff to accept by it.
        summary = f"{question}: asked for a regrade."
        change.writer.add_action(
            Action(STUDENT, summary, [request], id=change.writer.next_action_id())
        )
