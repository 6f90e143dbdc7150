"""Grades and feedback to take away, and the LMS's sheet filled in."""

import os
import tempfile
from copy import copy
from pathlib import Path

from flask import Blueprint, Response, abort, request, url_for
from werkzeug.utils import secure_filename

from ..._errors import UserError
from ..._export.outgoing import Options
from ..._gradebook.moves import moves
from ..._lms.roster import read_people
from ..._lms.systems import SHEETS
from ..._services.changes import ungraded_changes
from ..._services.export import FilledSheet, export_sheet, group_work_answer
from ..._services.graded_class import GradedClass
from ..._services.publish import grades_csv
from .. import visit
from .notebook import attachment
from .sending import class_to_send, report

pages = Blueprint("exports", __name__)


@pages.get("/export/<any('grades.csv', 'feedback.zip', 'similar.csv'):name>")
def download(name: str) -> Response:
    """All staff may have the similar pairs. Grades leave only through an instructor."""
    if name == "grades.csv":
        return visit.for_instructors(_grades)()
    return _published(name) if name == "similar.csv" else visit.for_instructors(_published)(name)


def _grades() -> Response:
    """grades.csv. Its scores may go anywhere, so they count as sent."""
    graded, _ = class_to_send()
    with visit.unlocked():
        book, changes = graded.book, ungraded_changes(graded.records, graded.folder.root)
        content, unseen = grades_csv(book, changes), moves(book)
        # A grade that has moved stays on the list, since a download does not show that list.
        scored = (it for it in book.grades.values() if it.final_score is not None)
        graded.record_sent(it for it in scored if it.id not in unseen)
    return attachment("grades.csv", content)


def _published(name: str) -> Response:
    state, records = visit.state(), copy(visit.book().records)
    state.import_sheets()
    with visit.unlocked():
        # The files must say so if the course or a download has changed since they were written.
        if not state.publisher.is_behind:
            changes = ungraded_changes(records, state.folder.root)
            if [change.sentence for change in changes] != state.ungraded_changes:
                state.publish_soon()
        state.publisher.catch_up(state.name)
        if not (path := state.folder.path / name).is_file():
            abort(404)
        return attachment(name, path.read_bytes())


@pages.post("/export")
@visit.for_instructors
def fill_sheet() -> Response:
    if not (upload := request.files.get("sheet")) or not upload.filename:
        raise UserError("Choose the sheet that you downloaded from the LMS.")
    name = secure_filename(upload.filename)[-100:] or "sheet.csv"
    if answer := visit.text("group_work"):
        visit.state().decide(group_work_answer(visit.marker().name, answer == "yes"), None)
    graded, options = class_to_send()
    with visit.unlocked(), tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        sheet, out = Path(scratch, name), Path(scratch, f"filled-{name}").with_suffix(".csv")
        upload.save(sheet)
        try:
            filled = _export(graded, options, sheet, out)
        except UserError as error:
            raise UserError(str(error).replace(scratch + os.sep, "")) from None
        visit.state().filled_sheets[visit.marker().name] = out.name, out.read_bytes()
    visit.state().publish_soon()  # feedback.zip follows whom the export left out.
    shown = report("filled_sheet.html", filled=filled, name=out.name)
    return visit.done("The sheet is filled in.", report=shown, download=url_for(".filled_sheet"))


@pages.get("/export/filled")
@visit.for_instructors
def filled_sheet() -> Response:
    return attachment(*(visit.state().filled_sheets.get(visit.marker().name) or abort(404)))


def _export(graded: GradedClass, options: Options, sheet: Path, out: Path) -> FilledSheet:
    if (lms := read_people(sheet)[1]) not in SHEETS:
        known = " or ".join(each.title for each in SHEETS.values())
        raise UserError(f"{sheet} is not {known}. Give that file as it was downloaded.")
    column, sender = visit.text("column") or None, visit.marker().name
    return export_sheet(lms, graded, sheet, out, column, options, sender)
