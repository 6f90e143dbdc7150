"""Pairs of students whose work is alike: side by side, and dismissed with a note."""

from flask import Blueprint, Response, abort
from markupsafe import Markup

from ..._errors import UserError
from ..._model.decisions import ClearedPair, Key, withdrawal
from ..._report.listing import between, coloured
from ..._similar.pairs import (
    Reason,
    SimilarPair,
    evidence_of,
    pairs_of,
    status_of,
    terms_of,
    topic_of,
)
from ..._similar.reasons import WITH_PARTNERS, partners_sentence
from ..._similar.search import has_uncompared_work
from ..._similar.work import Stretch
from .. import visit

pages = Blueprint("similar", __name__)

_PAIRS_ON_A_PAGE = 20


@pages.get("/similar")
def pairs() -> Response:
    records = visit.book().records
    statuses = [status_of(pair, records) for pair in pairs_of(records)]
    statuses.sort(key=lambda status: status.is_dismissed)
    return visit.page(
        "similar.html",
        is_compared="similar" in records.facts,
        is_behind=has_uncompared_work(records),
        terms=terms_of(records),
        statuses=visit.paged(statuses, _PAIRS_ON_A_PAGE),
        dismissed=sum(status.is_dismissed for status in statuses),
        topic_of=topic_of,
        evidence_of=evidence_of,
        earlier_student=_earlier_student,
        sentence_of=_sentence_of,
        highlighted=_highlighted,
    )


@pages.post("/similar/<topic>/dismiss")
def dismiss(topic: str) -> Response:
    evidence = evidence_of(_pair_named(topic))
    if visit.text("evidence") != evidence:
        raise UserError("This pair was compared anew after the page was loaded. Reload the page.")
    note = visit.text("note", needed_as="a note that says why this pair needs nothing more")
    # A summary is shown to markers who hide names, so it names nobody.
    return visit.decide(
        "Dismissed a pair with similar work.",
        [ClearedPair(topic=topic, note=note, evidence=evidence)],
        "The pair is now at the end of the list.",
    )


@pages.post("/similar/<topic>/restore")
def restore(topic: str) -> Response:
    _pair_named(topic)
    key = Key(ClearedPair.kind, topic=topic)
    return visit.decide("Restored a pair with similar work.", [withdrawal(key)])


def _pair_named(topic: str) -> SimilarPair:
    for pair in pairs_of(visit.book().records):
        if topic_of(pair) == topic:
            return pair
    abort(404)


def _earlier_student(pair: SimilarPair) -> str:
    """The second of a pair across terms, as this marker may see them."""
    if visit.marker().hides_names or not pair["second_name"]:
        return visit.who(pair["second"])
    return f"{pair['second_name']} ({pair['second']})"


def _sentence_of(reason: Reason) -> str:
    if not visit.marker().hides_names or WITH_PARTNERS not in reason["sentence"]:
        return reason["sentence"]
    # A pair that was stored without the list of partners cannot say whose they are.
    shown = [visit.who(id) for id in reason.get("partners", [])]
    return partners_sentence(shown or ["One of them", "others"])


def _highlighted(text: str, marks: list[Stretch], is_code: bool) -> Markup:
    """A student's text as HTML, with these stretches marked. Code is coloured."""
    tokens = [("", text)]
    if is_code:
        tokens = [token for line in coloured(text) for token in [*line, ("", "\n")]]

    def part(start: int, end: int) -> Markup:
        return Markup().join(
            Markup('<span class="{}">{}</span>').format(colour, piece) if colour else piece
            for colour, piece in between(tokens, start, end)
        )

    parts, done = [], 0
    for start, end in marks:
        parts += [part(done, start), Markup("<mark>{}</mark>").format(part(start, end))]
        done = end
    return Markup().join([*parts, part(done, len(text))])
