"""Canvas's REST API, through canvasapi. That is slow to load, so it is imported late."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qs, urljoin

from dateutil.parser import isoparse

from ..._errors import UserError
from ..._model.students import Standing
from ..._submissions.files import some
from ..replies import expected_of, timing, typed_file, whole
from ..service import Hiccup, Member, Page, Posted, Refused, RemoteFile, WebService, is_page
from .download import with_module_names

if TYPE_CHECKING:
    from ..connection import Connection

_ID = r"(\d+(?:~\d+)?)"
_ALIASES = {"sis": "sis_user_id", "login": "login_id", "email": "email"}
_COMMENT = "Your feedback is attached. Download it, and open it in a browser."


class _NotThere(Refused):
    """Canvas does not have it, or does not show it to this token."""


class Canvas(WebService):
    title = "Canvas"
    id_kind = "canvas"
    token_variable = "CANVAS_TOKEN"
    token_help = "Make one in Canvas under Account, Settings, New Access Token."
    example_url = "https://canvas.example.edu/courses/12/assignments/345"
    to_show = "To show it, post the grades in Canvas's gradebook."

    @staticmethod
    def address(url: SplitResult) -> str:
        path = url.path
        if path.endswith("/gradebook/speed_grader"):
            number = parse_qs(url.query).get("assignment_id", [""])[0]
            path = path.replace("gradebook/speed_grader", f"assignments/{number}")
        if re.match(rf"/courses/{_ID}/quizzes/", path):
            raise UserError(
                "Canvas's API does not list a quiz's uploads. Download them from the quiz's "
                "page, and give that zip to `autograder grade`."
            )
        match = re.match(rf"/courses/{_ID}/assignments/{_ID}(?=/|$)", path)
        return f"{url.scheme}://{url.netloc}{match[0]}" if match else ""

    def __init__(self, url: str, connection: "Connection") -> None:
        from canvasapi.course import Course
        from canvasapi.requester import Requester

        super().__init__(url, connection)
        site, _, course, _, assignment = url.rsplit("/", 4)
        self._requester = Requester(site, connection.token)
        self._requester._session = connection  # It offers no timeout and no retry of its own.
        self._course = Course(self._requester, {"id": _global_id(course)})
        self._rows: dict[str, dict[str, Any]] = {}
        self._bearer = {"Authorization": f"Bearer {connection.token}"}
        with self._errors():
            self._assignment = self._course.get_assignment(_global_id(assignment))
            self._settings = settings = vars(self._assignment)
            self.name, self.maximum = settings["name"], settings.get("points_possible") or 0
            self._path = f"courses/{self._course.id}/assignments/{settings['id']}/submissions"
        if settings.get("grading_type") in ("pass_fail", "not_graded") or not self.maximum:
            self.why_no_grades = 'In its settings, give it points, and "Display Grade as" points.'
        if settings.get("moderated_grading") and not settings.get("grades_published"):
            self.why_no_grades = "Its grading is moderated. Turn that off, or release its grades."

    def members(self) -> list[Member]:
        with self._errors():
            users = self._course.get_users(
                enrollment_type=["student"],
                enrollment_state=["active", "invited"],
                include=["email"],
            )
            students = {str(user.id): vars(user) for user in users}
            rows = self._assignment.get_submissions(include=["submission_comments", "user"])
            self._rows = {str(row.user_id): _plain(row) for row in rows}
            # Only its test student has a submission, and is not enrolled as a student.
            others = [
                (row.get("user") or {}).get("name", id)
                for id, row in self._rows.items()
                if id not in students
            ]
            self.notes = [f"Left out, as not a student: {some(others)}."] if others else []
            charges, groups = self._charges_lateness(), self._groups()
            return [
                self._member(students[id], row, charges, groups.get(id, ""))
                for id, row in self._rows.items()
                if id in students
            ]

    def _charges_lateness(self) -> bool:
        with suppress(_NotThere):  # A course has no late policy until somebody sets one.
            policy = self._call("GET", f"courses/{self._course.id}/late_policy")["late_policy"]
            percent = float(policy["late_submission_deduction"])
            return policy["late_submission_deduction_enabled"] and percent > 0
        return False

    def _groups(self) -> dict[str, str]:
        """As they are now, which is what a grade goes by."""
        category = self._settings.get("group_category_id")
        groups = self._course.get_groups(include=["users"]) if category else []
        return {
            str(user["id"]): group.name
            for group in groups
            if group.group_category_id == category
            for user in group.users
        }

    def _member(
        self, user: dict[str, Any], row: dict[str, Any], charges: bool, group: str
    ) -> Member:
        id, is_anonymous = str(user["id"]), self._settings.get("anonymize_students")
        known = {} if is_anonymous else user
        aliases = {kind: str(known[key]) for kind, key in _ALIASES.items() if known.get(key)}
        standing: Standing = {"is_excused": bool(row.get("excused"))}
        if row.get("submitted_at"):
            standing |= _timing(row)
            is_deducted = charges or bool(row.get("points_deducted"))
            standing["is_charged"] = bool(row.get("late")) and is_deducted
        return Member(
            id,
            known.get("name", ""),
            aliases,
            standing,
            row.get("attempt") or 0,
            _files(row) if row.get("submitted_at") else [],
            "" if self._settings.get("grade_group_students_individually") else group,
        )

    def download(self, file: RemoteFile) -> bytes:
        with self._errors():
            # An address with a verifier needs no token, and some sites refuse it with one.
            headers = {} if "verifier=" in file.url else self._bearer
            response = self.connection.get(file.url, headers=headers)
            if response.status_code == 401 and not headers:
                response = self.connection.get(file.url, headers=self._bearer)
        if response.status_code == 401 and "WWW-Authenticate" in response.headers:
            raise self.refused_token()
        if not response.ok:
            raise Refused(f"Canvas does not hand it out (HTTP {response.status_code}).")
        return whole(file, response.content)

    def posted(self, member: Member, page: Page, *, is_fresh: bool) -> Posted:
        if is_fresh:
            path = f"{self._path}/{member.id}"
            self._rows[member.id] = self._call("GET", path, include=["submission_comments"])
        row = self._rows[member.id]
        with self._errors():
            return Posted(
                row.get("entered_score", row["score"]),
                [name for _, name in _pages(row, page)],
                bool(row.get("posted_at")) or not self._settings.get("post_manually"),
                "Excused" if row.get("excused") else "",
            )

    def send(self, member: Member, score: float, page: Page) -> None:
        row, path = self._rows[member.id], f"{self._path}/{member.id}"
        pages = _pages(row, page)
        kept = next((id for id, name in pages if name == page.name), None)
        # Sent with a group's grade, a comment would land on another member. So each goes alone.
        if row.get("entered_score") != score or not row.get("grade_matches_current_submission"):
            grade = {"posted_grade": f"{score:.2f}"}
            self._call("PUT", path, submission=grade, prefer_points_over_scheme=True)
        if kept is None:
            comment = {"text_comment": _COMMENT, "file_ids": [self._upload(path, page)]}
            # Without its attempt, a comment is shown under the first.
            comment |= {"attempt": row["attempt"]} if row.get("attempt") else {}
            with self.connection.once():
                self._call("PUT", path, comment=comment)
        for id, _ in pages:
            if id != kept:
                with suppress(_NotThere):  # The read-back tells whether it is gone.
                    self._call("DELETE", f"{path}/comments/{id}")

    def _upload(self, path: str, page: Page) -> int:
        details = {"name": page.name, "size": len(page.content), "content_type": "text/html"}
        ticket = self._call("POST", f"{path}/comments/files", **details)
        with self._errors(), self.connection.once():
            response = self.connection.post(
                ticket["upload_url"],
                ticket["upload_params"],
                files={"file": (page.name, page.content, "text/html")},
                allow_redirects=False,
            )
            if response.ok and (response.is_redirect or b'"id"' not in response.content):
                confirmation = urljoin(response.url, response.headers["Location"])
                response = self.connection.get(confirmation, headers=self._bearer)
            if not response.ok:
                raise Hiccup(f"Canvas did not take the page (HTTP {response.status_code}).")
            return response.json()["id"]

    def _call(self, method: str, path: str, **fields: Any) -> Any:
        from canvasapi.util import combine_kwargs

        with self._errors():
            return self._requester.request(method, path, _kwargs=combine_kwargs(**fields)).json()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from canvasapi import exceptions

        try:
            with expected_of(self.title):
                yield
        except exceptions.InvalidAccessToken:
            raise self.refused_token() from None
        except (exceptions.Unauthorized, exceptions.Forbidden):
            raise _NotThere(
                "Canvas does not allow this. The token's owner must be able to grade in this "
                "course, and the grading period must be open."
            ) from None
        except exceptions.ResourceDoesNotExist:
            raise _NotThere(f"Canvas does not find this at {self.url}.") from None
        except exceptions.CanvasException as error:
            raise Refused(f"Canvas refused: {str(error)[:200]}") from None


def _global_id(text: str) -> int:
    """An id from another of Canvas's shards is written as in 123~456."""
    shard, _, local = text.rpartition("~")
    return int(shard or 0) * 10**13 + int(local)


def _plain(submission: Any) -> dict[str, Any]:
    return vars(submission) | {"attachments": list(map(vars, submission.attachments))}


def _timing(row: dict[str, Any]) -> Standing:
    """A status that staff set by hand outranks the due time."""
    time, status = isoparse(row["submitted_at"]).timestamp(), row.get("late_policy_status")
    due = isoparse(row["cached_due_date"]).timestamp() if row.get("cached_due_date") else None
    if status == "late":
        due = time - (row.get("seconds_late") or 1)
    elif status or (due and not row.get("late")):
        due = max(due or time, time)
    return timing(time, due)


def _files(row: dict[str, Any]) -> list[RemoteFile]:
    uploads = sorted(row.get("attachments") or [], key=lambda it: it["id"])
    names = with_module_names([it["display_name"] for it in uploads])
    files = [
        RemoteFile(name, str(it["id"]), it["size"], it["url"])
        for name, it in zip(names, uploads, strict=True)
    ]
    # Work of any other kind still shows that the student handed something in.
    other = row.get("body") or row.get("url") or f"A submission of {row.get('submission_type')}."
    return files or [typed_file("text.html", other)]


def _pages(row: dict[str, Any], page: Page) -> list[tuple[int, str]]:
    """The comments that `push` made, each with its page. One that staff reworded must stay."""
    found = [
        (comment["id"], file["display_name"], comment["comment"] == _COMMENT)
        for comment in row.get("submission_comments") or []
        for file in comment.get("attachments") or []
        if comment.get("author_id") != row["user_id"] and is_page(file["display_name"])
    ]
    pages = [(id, name) for id, name, is_unedited in found if is_unedited]
    reworded = [
        (id, name) for id, name, is_unedited in found if not is_unedited and name == page.name
    ]
    return [*reworded[:1], *pages]
