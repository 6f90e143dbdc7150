"""Pairs of students whose work is alike, side by side."""

from flask import Blueprint, Response

from ..._similar.pairs import pairs_of
from .. import visit

pages = Blueprint("similar", __name__)

_PAIRS_ON_A_PAGE = 20


@pages.get("/similar")
def pairs() -> Response:
    records = visit.book().records
    return visit.page(
        "similar.html",
        is_compared="similar" in records.facts,
        pairs=visit.paged(pairs_of(records), _PAIRS_ON_A_PAGE),
    )
