"""`grader.submit()`: saves the notebook, and hands its zip in to the course's own server.

Run All reaches it too. So it asks before it sends anything that could cost the student points.
"""

import contextlib
import getpass
import hashlib
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

from ..written import find_answers
from .archive import Archive
from .course_server import CourseServer, Json, NoAnswer, ServerRefused
from .display import AMBER, GREY, RED, Panel, progress
from .gathering import Gathered, NoNotebook, file_warnings, gather, is_untouched, written_warnings
from .hand_in import try_on_colab
from .manifest import Destination, read_destination, read_manifest
from .personal_link import BadLink, PersonalLink, forget_link, store_link, stored_link
from .receipt import correction, receipt_panel
from .saving import has_a_person

_NOT_HANDED_IN = "NOT handed in."
_NO_SERVER = (
    "This handout did not come from a course's server. Run `hand_in(grader)`, and hand in the zip "
    "that it makes in the way that your course asks."
)
_NO_PERSON = "Nothing is sent while a program runs the notebook. Run this cell yourself."
_OTHER_COURSE = (
    "That link is for another course or term than this handout. Run this cell again with this "
    "course's link, or fetch the handout from the page of the link that you gave."
)
_OTHER_WAYS = (
    "Run this cell again. Or run `hand_in(grader)`, open your link, and drop the zip on the "
    "assignment's page. If you have a new link, run `grader.submit(new_link=True)`."
)
_UNTOUCHED = "You have not answered anything yet."
_WAITS, _WAIT_SECONDS = 3, 10


class _NotSent(Exception):
    """Nothing was handed in. The message tells the student why."""


def submit(grader: Any, *, new_link: bool = False) -> Panel:
    """Save the notebook, hand it in, and show the receipt and the public checks.

    It asks for your personal link once. With `new_link=True` it asks again.
    """
    namespace = sys._getframe(1).f_globals
    if (destination := read_destination()) is None:
        return Panel(RED, _NOT_HANDED_IN, [_NO_SERVER])
    if "google.colab" in sys.modules:
        return _on_colab(namespace)
    if not has_a_person():
        return Panel(GREY, _NOT_HANDED_IN, [_NO_PERSON])
    try:
        return _Submission(destination, namespace).run(new_link)
    finally:  # The prompts go, with whatever was typed at them.
        import_module("IPython.display").clear_output(wait=True)


def _on_colab(namespace: Mapping[str, Any]) -> Panel:
    manifest = read_manifest()
    warnings, blocks = try_on_colab(manifest, namespace)
    files = "".join(f", with `{path}`" for path in manifest.answer_files)
    step = (
        "To hand in, choose File > Download > Download .ipynb. Then open your link, and drop the "
        f"notebook on the assignment's page{files}."
    )
    return Panel(AMBER, _NOT_HANDED_IN, [step, *(f"• {it}" for it in warnings)], blocks)


class _Submission:
    """One run of `grader.submit()`: signs in, asks where needed, and sends the zip."""

    _server: CourseServer

    def __init__(self, destination: Destination, namespace: Mapping[str, Any]) -> None:
        self._destination, self._namespace = destination, namespace
        self._manifest, self._archive = read_manifest(), Archive()
        self._footnotes: list[str] = []
        self._standing: Json = {}
        """What the server last said of this student's part of the assignment."""

    def run(self, new_link: bool) -> Panel:
        try:
            self._sign_in(None if new_link else stored_link(self._destination.course))
            work = self._agreed_work()
            self._archive.write(work.files)
            return self._send(work, self._archive.path.read_bytes())
        except (_NotSent, BadLink, NoNotebook, ServerRefused) as why:
            lines = [str(why)]
        except NoAnswer as why:
            lines = [str(why), _OTHER_WAYS]
        except OSError as error:
            lines = [f"A file could not be read or written: {error}."]
        except (KeyboardInterrupt, EOFError):
            lines = ["The cell was interrupted, and nothing was sent."]
        if self._standing.get("attempts"):
            lines.append("The server keeps what was handed in before.")
        return Panel(RED, _NOT_HANDED_IN, lines, (), self._footnotes)

    def _sign_in(self, stored: PersonalLink | None, reason: str = "") -> None:
        course, assignment = self._destination
        link = stored or PersonalLink(
            getpass.getpass(f"{reason}To hand in {assignment}, paste your personal link: ")
        )
        self._server = CourseServer(link, assignment)
        try:
            standing = self._server.standing()
        except ServerRefused as refusal:
            if not stored and refusal.status == 404:
                raise _NotSent(f"{refusal} Is that your link for this course?") from None
            if not (stored and refusal.status == 403):
                raise
            forget_link(course)
            return self._sign_in(None, "Your stored link no longer works. ")
        if standing.get("course") != course:
            raise _NotSent(_OTHER_COURSE)
        self._standing = standing
        if not stored:
            self._footnotes.append(store_link(course, link))

    def _agreed_work(self) -> Gathered:
        """Gather the work, once the student has agreed to all that is at stake.

        It is saved anew after each question, during which the due time may also pass.
        """
        agreed: list[str] = []
        while True:
            if self._standing["closed"]:
                raise _NotSent(self._standing["closed"])
            if new := [it for it in self._stakes() if it not in agreed]:
                _confirm([*new, *correction(self._standing)], self._standing["student"])
                agreed += new
            self._archive.set_aside()
            work = gather(self._manifest, self._namespace)
            self._refuse_the_link_in(work)
            doubts = list(work.doubts)
            if is_untouched(self._manifest, work):
                doubts.append(_UNTOUCHED)
            if new := [it for it in doubts if it not in agreed]:
                _confirm([*new, f"The zip would hold {work.in_words}."], self._standing["student"])
                agreed += new
            self._standing = self._server.standing()
            if set(self._stakes()) <= set(agreed):
                return work

    def _stakes(self) -> Iterator[str]:
        if late := self._standing["late_now"]:
            yield f"An attempt that you hand in now is {late}"
        if count := self._standing["attempts"]:
            who = "Your group has" if self._standing["group"] else "You have"
            yield (
                f"{who} handed in {count} attempt{'s' * (count > 1)}. The new one would count "
                "instead, unless you then choose an earlier one on your page."
            )
        elif self._standing["has_work_from_staff"]:
            yield "Staff have put in a file for you. This attempt would count instead."

    def _refuse_the_link_in(self, work: Gathered) -> None:
        for name, content in work.files.items():
            if self._server.link.secret.encode() in content:
                raise _NotSent(
                    f"`{name}` holds your personal link, which anybody who gets that file could "
                    "use. Delete it from the cells and their outputs, and run this cell again."
                )

    def _send(self, work: Gathered, content: bytes) -> Panel:
        # A server that refuses an upload for its size may hang up before it has said why.
        if (megabytes := len(content) / 2**20) > (most := self._standing["upload_mb"]):
            raise _NotSent(
                f"The zip has {megabytes:.1f} MB, and the server takes up to {most:g} MB. Clear "
                "long outputs, make large pictures smaller, and run this cell again."
            )
        answers = find_answers(work.notebook.cells, self._manifest.cells, self._manifest.by_staff)
        warnings = [*work.doubts, *file_warnings(self._manifest, work.beside)]
        warnings += written_warnings(answers, work.beside)
        with progress("Handing in.", f"Sending {megabytes:.1f} MB.") as show:
            try:
                attempt = self._upload(content)
            except (NoAnswer, KeyboardInterrupt) as why:
                lines = [
                    str(why) or "The cell was interrupted.",
                    "No receipt came, so take it as NOT handed in. It may still have arrived: "
                    "your page lists every attempt that did.",
                    _OTHER_WAYS,
                ]
                return Panel(RED, "No receipt.", lines, (), self._footnotes)
            # From here on it is handed in, whatever becomes of the wait.
            with contextlib.suppress(NoAnswer, ServerRefused, KeyboardInterrupt):
                show(
                    f"It has arrived, with receipt {attempt['receipt']['id']}. It is being graded."
                )
                for _ in range(_WAITS):
                    if not attempt["result"]:
                        attempt = self._server.attempt(attempt["attempt"], _WAIT_SECONDS)
        footnotes = [f"`{self._archive.path.name}` holds {work.in_words}.", *self._footnotes]
        return receipt_panel(attempt, self._standing, warnings, footnotes)

    def _upload(self, content: bytes) -> Json:
        """The attempt, once the server is known to have these very bytes."""
        digest = hashlib.sha256(content).hexdigest()
        try:
            attempt = self._server.upload(self._archive.path.name, content)
        except (NoAnswer, ServerRefused) as why:
            if isinstance(why, ServerRefused) and why.status < 500:
                raise
            # Only the reply may have been lost.
            with contextlib.suppress(NoAnswer, ServerRefused):
                if (count := self._server.standing()["attempts"]) > self._standing["attempts"]:
                    if (latest := self._server.attempt(count))["receipt"]["sha256"] == digest:
                        return latest
            raise
        if attempt["receipt"]["sha256"] != digest:
            raise _NotSent(
                f"The zip was damaged on its way: attempt {attempt['attempt']} on the server is "
                "not what was sent. It counts until you hand in again, so run this cell again."
            )
        return attempt


def _confirm(stakes: Sequence[str], student: str) -> None:
    shown = import_module("IPython.display")
    shown.display(Panel(AMBER, f"Before you hand in as {student}:", stakes))
    time.sleep(0.2)  # The prompt goes by another channel. If it came first, it could be cleared.
    if input("Type yes to hand in, or press Enter not to: ").strip().lower() not in ("y", "yes"):
        raise _NotSent(" ".join(["You did not type yes, so nothing was sent.", *stakes]))
