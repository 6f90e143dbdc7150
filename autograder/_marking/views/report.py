"""The class report, in the app."""

from flask import Blueprint, Response

from ..._web.pages import report_values
from .. import visit

pages = Blueprint("report", __name__)


@pages.get("/report")
def class_report() -> Response:
    return visit.page("class_report.html", **report_values(visit.book()))
