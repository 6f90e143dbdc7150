"""Pairs of students whose work is alike, side by side."""

from flask import Blueprint, Response

from ..._gradebook.similar import read_pairs
from .. import visit

pages = Blueprint("similar", __name__)

_PAIRS_ON_A_PAGE = 20


@pages.get("/similar")
def pairs() -> Response:
    found = read_pairs(visit.state().folder)
    return visit.page(
        "similar.html",
        is_compared=(visit.state().folder.path / "similar.json").exists(),
        pairs=visit.paged(found, _PAIRS_ON_A_PAGE),
    )
