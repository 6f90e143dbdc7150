"""What the forms that push grades and fill in a sheet share: their options, words and reports."""

from typing import Any

from flask import request

from ..._checks.findings import Finding
from ..._export.outgoing import Options
from ..._export.wording import Who, Wording
from ..._gradebook import matters
from ..._model.decisions import question_label
from ..._services.changes import ungraded_changes
from ..._services.graded_class import GradedClass
from ..._services.opening import load_class
from .. import visit

LABELS = {
    "allow_unmarked": "Go on with unmarked answers",
    "as_graded": "Go on although the course or the work has changed",
    "overwrite": "Replace grades that somebody changed there",
    "column": "Column",
}
"""The labels of the forms' options. Messages quote them."""


def class_to_send(*, is_read_first: bool = False) -> tuple[GradedClass, Options]:
    """The class with the sheets taken in, for this request alone, and the options of its form."""
    state = visit.state()
    state.import_sheets()
    with visit.unlocked():
        graded = load_class(state.folder)
        changes = [it.sentence for it in ungraded_changes(graded.records, state.folder.root)]
    return graded, Options(
        changes,
        allow_unmarked="allow_unmarked" in request.form,
        as_graded="as_graded" in request.form,
        overwrite="overwrite" in request.form,
        is_read_first=is_read_first,
        wording=_WORDING,
    )


def report(template: str, **values: Any) -> str:
    """The HTML that a form shows beneath its button."""
    page = visit.shared().templates.get_template(template)
    return page.render(values, student=_student, marker=visit.marker())


def _tick(option: str) -> str:
    return f"tick “{LABELS[option]}” under “Options”"


def _student(who: Who) -> str:
    if visit.marker().hides_names:
        return visit.who(who.id)
    return f"{who.name} ({who.id})" if who.name else who.id


def _case(finding: Finding) -> str:
    questions = map(question_label, finding.questions)
    return ": ".join([_student(Who(finding.student, "")), *questions])


def _item(item: list[Finding]) -> list[str]:
    """The to-do list on the same page has its cases, and what settles each."""
    advice = "See “To do” on the overview"
    if item[0].name == matters.CHANGED.name:
        advice += f", or {_tick('as_graded')}"
    return [f"{item[0].sentence().removesuffix('.')}. {advice}."]


_WORDING = Wording(
    allow_unmarked=_tick("allow_unmarked"),
    as_graded=_tick("as_graded"),
    overwrite=_tick("overwrite"),
    column=f"“{LABELS['column']}”, under “Options”,",
    group_work="choose an answer under “Is this group work?”",
    roster="the roster",
    where_to_mark="from “To do” on the overview",
    where_to_settle="from “To do” on the overview",
    student=_student,
    case=_case,
    item=_item,
)
