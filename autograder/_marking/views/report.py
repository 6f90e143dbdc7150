"""The class report, in the app."""

from flask import Blueprint, Response

from .. import visit

pages = Blueprint("report", __name__)


@pages.get("/report")
def class_report() -> Response:
    return visit.page("refusal.html", message="The report is report.html, in the results folder.")
