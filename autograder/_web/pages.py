"""Writes the pages. They depend on the gradebook alone, so an unchanged class changes no file."""

import base64
import hashlib
import secrets
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from .._folders import write_whole
from .._gradebook import matters
from .._gradebook.grade import Grade, Gradebook
from .._gradebook.rules import ruling_in_words
from .._markup import MATH_CSS, embedded_picture, not_shown, render_markdown, with_pictures
from .._model.decisions import MARKS_SHEET, TOTAL, question_label
from .._model.results import (
    CheckResult,
    QuestionResult,
    deductions,
    holds,
    is_right,
    is_suggested,
    pattern,
)
from .._model.words import counted
from .._report.html import answer_html, code_html, inline_code, notes_html, number
from . import summary
from .rubric_lines import rubric_lines
from .staff_text import render_staff_text

_ROOM_MB = 10


def embedder(
    folder: Path, picture: Callable[[str, bytes, str], str] = embedded_picture
) -> Callable[[str], Markup]:
    """A function that puts the figures into a stored answer's HTML. Make one for each page."""
    room = _ROOM_MB * 1_000_000

    def image(name: str, label: str) -> str:
        nonlocal room
        path = folder / "figures" / name
        if not path.is_file():
            return not_shown("a picture that is no longer stored")
        if (size := path.stat().st_size) > room:
            return not_shown(f"a picture past this page's {_ROOM_MB} MB, which staff do see")
        room -= size
        return picture(name, path.read_bytes(), label)

    return lambda html: Markup(with_pictures(html, image))


_TEMPLATES = Path(__file__).with_name("templates")


def write_feedback_pages(book: Gradebook, folder: Path) -> None:
    feedback = feedback_renderer(book, folder)
    for grade in book.grades.values():
        path = folder / "feedback" / f"{grade.id}.html"
        if grade.has_feedback:
            write_whole(path, feedback(grade))
        elif not grade.student["handed_in"]:  # A zero can be withdrawn.
            path.unlink(missing_ok=True)


def write_staff_pages(book: Gradebook, folder: Path, changes: Sequence[str]) -> None:
    """Write the report, and a page of the answers to each written question.

    `changes` say what has changed in the course or the downloads, and is not graded yet.
    """

    def write(path: str, template: str, **values: object) -> None:
        page = environment().get_template(template).render(shared_values(book) | values)
        write_whole(folder / path, page.encode(errors="replace"))

    grades = list(book.grades.values())
    with_result = [grade for grade in grades if grade.result]
    for question in book.rules.assignment.questions:
        if question.by_staff:
            path_in_folder = f"written/{question.id}.html"
            write(path_in_folder, "written.html", question=question, grades=with_result)
    write(
        "report.html",
        "report.html",
        grades=grades,
        open_matters=matters.open_matters(book, changes),
        **report_values(book),
    )


def report_values(book: Gradebook) -> dict[str, object]:
    """The figures that the class report shows, as a file and in the app."""
    return {
        "distribution": summary.distribution(book),
        "questions": summary.question_rates(book),
        "mistakes": summary.mistakes_across_questions(book),
        "undiagnosed": summary.undiagnosed(book),
    }


def feedback_renderer(book: Gradebook, folder: Path) -> Callable[[Grade], bytes]:
    template, shared = environment().get_template("feedback.html"), shared_values(book)

    def render(grade: Grade) -> bytes:
        # Pictures go in last, since the template would copy their megabytes at every step.
        pictures, token = [], secrets.token_hex(16)

        def set_aside(name: str, data: bytes, label: str) -> str:
            pictures.append(embedded_picture(name, data, label).encode(errors="replace"))
            return f"{token}{len(pictures) - 1}{token}"

        page = template.render(shared, grade=grade, embedded=embedder(folder, set_aside))
        parts = page.encode(errors="replace").split(token.encode())
        parts[1::2] = [pictures[int(number)] for number in parts[1::2]]
        return b"".join(parts)

    return render


def shared_values(book: Gradebook) -> dict[str, object]:
    """What every page's template may use."""
    assignment = book.rules.assignment
    possible = sum(assignment.autograded.values())
    return {
        "book": book,
        "assignment": assignment,
        "scale": assignment.scale.in_words(possible) if assignment.scale else "",
        "max_score": book.maximum,
        "rulings": book.rules.rulings,
        "dropped": book.rules.dropped,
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
    script = asset("lists.js")
    environment.globals.update(
        TOTAL=TOTAL,
        question_label=question_label,
        MARKS_SHEET=MARKS_SHEET,
        matters=matters,
        answer_html=answer_html,
        code_html=code_html,
        notes_html=notes_html,
        asset=asset,
        math_css=Markup(MATH_CSS),
        script=script,
        script_hash=script_hash(script),
    )
    environment.filters.update(
        number=number,
        signed=lambda value: ("\N{MINUS SIGN}" if value < 0 else "+") + number(abs(value)),
        markdown=_staff_text,
        handout_markdown=_handout_markdown,
        rubric_lines=rubric_lines,
        percent=_percent,
        counted=counted,
        is_right=is_right,
        is_suggested=is_suggested,
        failed_checks=_failed_checks,
        holds=holds,
        deductions=deductions,
        pattern=pattern,
        in_words=ruling_in_words,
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
    """The hash by which a page's Content-Security-Policy allows this one script."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def asset(name: str, folder: Path = _TEMPLATES) -> Markup:
    return Markup((folder / name).read_text(encoding="utf-8"))


@lru_cache(maxsize=1024)
def _staff_text(text: str) -> Markup:
    return Markup(render_staff_text(text))


@lru_cache(maxsize=1024)
def _handout_markdown(text: str) -> Markup:
    """A question or a model answer, which must look as it does in Jupyter."""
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
