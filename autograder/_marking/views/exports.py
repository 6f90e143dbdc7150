"""Grades and feedback to take away, and the LMS's sheet filled in."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from flask import Blueprint, Response, abort, request, url_for
from werkzeug.utils import secure_filename

from ..._errors import UserError
from ..._export.sheets import export_sheet
from ..._gradebook.build import build_gradebook
from ..._gradebook.model import Gradebook
from ..._lms.people import read_people
from ..._lms.systems import SHEETS
from .. import visit
from .notebook import attachment

pages = Blueprint("exports", __name__)


@pages.get("/export/<any('grades.csv', 'feedback.zip', 'similar.csv'):name>")
def download(name: str) -> Response:
    state = visit.state()
    with visit.unlocked():
        state.publisher.catch_up()
        if not (path := state.folder.path / name).is_file():
            abort(404)
        return attachment(name, path.read_bytes())


@pages.post("/export")
def fill_sheet() -> Response:
    if not (upload := request.files.get("sheet")) or not upload.filename:
        raise UserError("Choose the sheet that you downloaded from the LMS.")
    name = secure_filename(upload.filename)[-100:] or "sheet.csv"
    with visit.unlocked(), tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        sheet, out = Path(scratch, name), Path(scratch, f"filled-{name}").with_suffix(".csv")
        upload.save(sheet)
        try:
            said = _export(current_gradebook(), sheet, out)
        except UserError as error:
            raise UserError(str(error).replace(scratch + os.sep, "")) from None
        visit.shared().filled_sheets[visit.marker().name] = out.name, out.read_bytes()
    report = said.replace(scratch + os.sep, "")
    return visit.done("The sheet is filled in.", report=report, download=url_for(".filled_sheet"))


@pages.get("/export/filled")
def filled_sheet() -> Response:
    return attachment(*(visit.shared().filled_sheets.get(visit.marker().name) or abort(404)))


def current_gradebook() -> Gradebook:
    """It is slow, and reads only the folder, so call it while `visit.unlocked`."""
    state = visit.state()
    state.publisher.soon()  # It looks for changes in the course and the downloads too.
    state.publisher.catch_up()
    return replace(build_gradebook(state.folder), changes=state.publisher.changes)


def _export(gradebook: Gradebook, sheet: Path, out: Path) -> str:
    if (lms := read_people(sheet)[1]) not in SHEETS:
        known = " or ".join(each.title for each in SHEETS.values())
        raise UserError(f"{sheet} is not {known}. Give that file as it was downloaded.")
    lines = export_sheet(
        lms,
        gradebook,
        sheet,
        out,
        column=visit.text("column") or None,
        allow_unmarked="allow_unmarked" in request.form,
        as_graded="as_graded" in request.form,
    )
    return "\n".join(lines)
