"""Writes the pages. They depend on the gradebook alone, so an unchanged class changes no file."""

import base64
import hashlib
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from .._folders import write_whole
from .._gradebook.matters import counted
from .._gradebook.model import MARKS_SHEET, TOTAL, Grade, Gradebook
from .._markup import MATH_CSS, render_markdown, with_pictures
from .._model.result_json import from_json
from .._report.html import answer_html, inline_code, notes_html, number
from .._store.folder import ResultsFolder
from .._store.otter import scale_in_words
from .._store.records import CheckResult, QuestionResult, is_right
from . import attention, summary
from .figures import embedder

_TEMPLATES = Path(__file__).with_name("templates")


def write_pages(gradebook: Gradebook, folder: ResultsFolder) -> None:
    def write(path: str, template: str, **values: object) -> None:
        page = environment().get_template(template).render(shared | values)
        write_whole(folder.path / path, page.encode(errors="replace"))

    record, shared = gradebook.record, shared_values(gradebook)
    feedback = feedback_renderer(gradebook, folder)
    with_result = [grade for grade in gradebook.grades if grade.result]
    for grade in gradebook.grades:
        path = f"feedback/{grade.student['id']}.html"
        if grade.has_feedback:
            write_whole(folder.path / path, feedback(grade))
        elif not grade.student["handed_in"]:  # A zero can be withdrawn.
            (folder.path / path).unlink(missing_ok=True)
    for question in record["questions"]:
        if question["by_staff"]:
            write(
                f"written/{question['id']}.html",
                "written.html",
                question=question,
                grades=with_result,
            )
    questions = summary.question_rates(gradebook)
    write(
        "report.html",
        "report.html",
        grades=gradebook.grades,
        concerns=attention.concerns(gradebook),
        distribution=summary.distribution(gradebook),
        questions=questions,
        mistakes=summary.diagnosed(gradebook),
        undiagnosed=summary.undiagnosed(gradebook),
    )


def feedback_renderer(gradebook: Gradebook, folder: ResultsFolder) -> Callable[[Grade], bytes]:
    template, shared = environment().get_template("feedback.html"), shared_values(gradebook)

    def render(grade: Grade) -> bytes:
        page = template.render(shared, grade=grade, embedded=embedder(folder))
        return page.encode(errors="replace")

    return render


def shared_values(gradebook: Gradebook) -> dict[str, object]:
    """What every page's template may use."""
    record = gradebook.record
    possible = sum(it["points"] for it in record["questions"] if not it["by_staff"])
    return {
        "record": record,
        "scale": scale_in_words(record["scale"], possible) if "scale" in record else "",
        "max_score": gradebook.max_score,
        "rulings": gradebook.rulings,
        "dropped": gradebook.dropped,
    }


@cache
def environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    script = _asset("lists.js")
    environment.globals.update(
        TOTAL=TOTAL,
        answer_html=answer_html,
        notes_html=notes_html,
        MARKS_SHEET=MARKS_SHEET,
        asset=_asset,
        math_css=Markup(MATH_CSS),
        script=script,
        script_hash=script_hash(script),
    )
    environment.filters.update(
        number=number,
        signed=lambda value: ("\N{MINUS SIGN}" if value < 0 else "+") + number(abs(value)),
        markdown=_markdown,
        percent=_percent,
        counted=counted,
        is_right=is_right,
        failed_checks=_failed_checks,
        from_json=from_json,
        lost_points_on=summary.lost_points_on,
        inline_code=inline_code,
        illustrated=_illustrated,
        quoted=lambda name: quote(name, safe="", errors="replace"),
    )
    # A class has few distinct scores, and this macro would take a third of a feedback page's time.
    macros: Any = environment.get_template("score.html").module
    environment.filters["with_score"] = lru_cache(maxsize=4096)(macros.with_score)
    return environment


def script_hash(script: str) -> str:
    """By which a page's policy allows this one script."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _asset(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


@lru_cache(maxsize=1024)
def _markdown(text: str) -> Markup:
    return Markup(render_markdown(text))


def _percent(part: float, whole: float) -> int:
    """Rounded, but 0 only for none and 100 only for all."""
    if part <= 0 or part >= whole:
        return 100 if part > 0 else 0
    return min(max(round(100 * part / whole), 1), 99)


def _failed_checks(answer: QuestionResult) -> list[CheckResult]:
    return [check for check in answer["checks"] if answer["answered"] and not check["passed"]]


def _illustrated(html: str) -> Markup:
    """A stored answer with its pictures put in, each a link to its file."""
    image = (
        '<a href="../figures/{0}" target="_blank" title="Open at full size">'
        '<img src="../figures/{0}" loading="lazy" alt="{1}"></a>'
    )
    return Markup(with_pictures(html, image.format))
