"""Students' routes. Each names only the link's own student, so none can reach another's work."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from flask import Blueprint, Response, abort, g, jsonify, redirect, request, send_file, url_for
from werkzeug.wrappers import Response as AnyResponse

from .._errors import UserError
from .._gradebook.serving import published_grade
from .._model.records import Facts
from .._services import attempts
from .._services.links import link_of
from .._services.regrades import ask_for_regrade
from .._settings import MEGABYTE
from .._web.pages import embedder
from . import visit
from .pages import page
from .work import ShownAttempt, StudentWork

pages = Blueprint("students", __name__)

_USUAL_WAIT, _LONGEST_WAIT = 3, 10


@pages.get("/", strict_slashes=False)
def home() -> Response:
    student = visit.student()
    with visit.portal().classes.term() as term:
        works = visit.works(term)
        if request.accept_mimetypes.best == "application/json":
            return jsonify(
                student=student.name or student.id,
                assignments=[it.as_json() for it in works.values()],
            )
        published = {name: it.published for name, it in works.items() if it.published}
        return page(
            "home.html",
            works=works.values(),
            grade=published_grade(student, published, term.term),
            slip_days=term.term.slip_days_of(student.id),
            slip_days_left=term.slip_days_left(student),
            link=link_of(term, student.id),
        )


@pages.get("/work/<name>")
def assignment(name: str) -> Response:
    with visit.work(name) as work:
        if request.accept_mimetypes.best == "application/json":
            return jsonify(work.as_json() | {"upload_mb": visit.portal().upload_mb})
        return page("work.html", work=work, link=link_of(work.term, visit.student().id))


@pages.get("/handout/<name>")
def handout(name: str) -> Response:
    with visit.work(name) as work:
        digest, graded = work.opening["handout"] or abort(404), work.graded
        with suppress(UserError), graded.changing() as change:  # A full disk holds up no handout.
            fetched = graded.records.facts.get("fetched", {}) | {work.id: digest}
            change.writer.put_facts(Facts(fetched=fetched))
    return _download(graded.folder.handout(digest), f"{work.name}.zip")


@pages.post("/submit/<name>")
def submit(name: str) -> AnyResponse:
    portal, files = visit.portal(), request.files.getlist("file")
    with visit.work(name) as work:
        name = work.name
    streams = [(file.filename, file.stream) for file in files if file.filename]
    most = portal.upload_mb * MEGABYTE
    with attempts.uploaded(streams, portal.classes.path, most) as upload, visit.work(name) as work:
        received = attempts.receive(work.graded, work.id, upload, visit.now())
    g.is_stored = True
    portal.queue.add(name, received)
    visit.wait_for_preview(received.id, _seconds_to_wait(_USUAL_WAIT))
    with visit.work(name) as work:
        return _answer(work, next(it for it in work.attempts if it.id == received.id))


@pages.get("/attempt/<name>/<int:number>")
def attempt(name: str, number: int) -> AnyResponse:
    with visit.work(name) as work:
        id = _numbered(work, number).id
    visit.wait_for_preview(id, _seconds_to_wait(0))
    with visit.work(name) as work:
        shown = _numbered(work, number)
        if visit.wants_json():
            return _answer(work, shown)
        embedded = embedder(work.graded.folder.path)
        return page("attempt.html", work=work, attempt=shown, embedded=embedded)


@pages.get("/attempt/<name>/<int:number>/files")
def files(name: str, number: int) -> Response:
    with visit.work(name) as work:
        receipt = _numbered(work, number).receipt
    path = work.graded.folder.kept_zip(receipt.by, receipt.digest)
    return _download(path, f"{work.name}-attempt-{number}.zip")


@pages.post("/attempt/<name>/<int:number>/count")
def choose(name: str, number: int) -> AnyResponse:
    with visit.work(name) as work:
        chosen = attempts.choose(work.graded, work.id, _numbered(work, number).id, visit.now())
    visit.portal().queue.add(work.name, chosen)
    with visit.work(name) as work:
        return _answer(work, _numbered(work, number))


@pages.post("/attempt/<name>/<int:number>/score")
def score(name: str, number: int) -> AnyResponse:
    with visit.work(name) as work:
        id = _numbered(work, number).id
        scored = attempts.spend_scored_attempt(work.graded, work.id, id, visit.now())
    visit.portal().queue.add(work.name, scored)
    with visit.work(name) as work:
        return _answer(work, _numbered(work, number))


@pages.get("/feedback/<name>")
def feedback(name: str) -> Response:
    with visit.work(name) as work:
        if not (work.published and work.published["page"]):
            abort(404, "Your feedback is not published yet.")
        path = work.graded.folder.published_page(work.published["page"])
    return Response(path.read_bytes())


@pages.post("/regrade/<name>")
def regrade(name: str) -> AnyResponse:
    question, text = request.form.get("question", ""), request.form.get("text", "")
    with visit.work(name) as work:
        ask_for_regrade(work.graded, work.id, question, text, visit.now())
    if visit.wants_json():
        return jsonify(assignment=work.name, question=question)
    return redirect(url_for(".assignment", name=work.name, _anchor="regrades"), 303)


def _numbered(work: StudentWork, number: int) -> ShownAttempt:
    if not 1 <= number <= len(work.attempts):
        abort(404, "You have no attempt with this number.")
    return work.attempts[number - 1]


def _seconds_to_wait(usual: float) -> float:
    return max(0, min(request.values.get("wait", usual, type=int), _LONGEST_WAIT))


def _answer(work: StudentWork, attempt: ShownAttempt) -> AnyResponse:
    path = url_for(".attempt", name=work.name, number=attempt.number)
    if visit.wants_json():
        link = link_of(work.term, visit.student().id)
        return jsonify(work.attempt_as_json(attempt) | {"url": urljoin(link, path)})
    return redirect(path, 303)


def _download(path: Path, name: str) -> Response:
    return send_file(path.resolve(), "application/zip", True, name, etag=False)
