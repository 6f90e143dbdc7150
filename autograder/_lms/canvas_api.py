"""One Canvas assignment, through the REST API.

The API is reached through canvasapi. That is slow to load, so it is imported late.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qs, urljoin, urlsplit

from dateutil.parser import isoparse

from .._errors import UserError
from .._model.records import Standing
from .._submissions.files import some
from .system import (
    Hiccup,
    Member,
    Page,
    Posted,
    Refused,
    RemoteFile,
    WebService,
    is_page,
    timing,
    typed_file,
)

if TYPE_CHECKING:
    from requests import Response

    from .connection import Connection

_ID = r"(\d+(?:~\d+)?)"
_ALIASES = {"sis": "sis_user_id", "login": "login_id", "email": "email"}
_COMMENT = "Your feedback is attached. Download it, and open it in a browser."
_ENROLLED = ("active", "invited")
_LEFT = {"inactive": "inactive", "completed": "concluded"}
"""The other states of an enrolment, as Canvas's pages call them."""
_MOST_PAGES = 2000
_CLASH_SUFFIX = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.py$)", re.I)

Row = dict[str, Any]


class _NotThere(Refused):
    """Canvas does not have it, or does not show it to this token."""


class Canvas(WebService):
    """One Canvas assignment, through the REST API."""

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
        from canvasapi.requester import Requester

        super().__init__(url, connection)
        site, _, course, _, assignment = url.rsplit("/", 4)
        self._requester = Requester(site, connection.token)
        self._requester._session = connection  # It offers no timeout and no retry of its own.
        self._course = f"courses/{_global_id(course)}"
        self._rows: dict[str, Row] = {}
        self._bearer = {"Authorization": f"Bearer {connection.token}"}
        with self._errors():
            path = f"{self._course}/assignments/{_global_id(assignment)}"
            self._settings = settings = self._call("GET", path)
            self.name, self.maximum = settings["name"], settings.get("points_possible") or 0
            self._path = f"{path}/submissions"
        if settings.get("grading_type") in ("pass_fail", "not_graded") or not self.maximum:
            self.why_no_grades = 'In its settings, give it points, and "Display Grade as" points.'
        if settings.get("moderated_grading") and not settings.get("grades_published"):
            self.why_no_grades = "Its grading is moderated. Turn that off, or release its grades."

    def members(self) -> list[Member]:
        with self._errors():
            users = self._list(
                f"{self._course}/users",
                enrollment_type=["student"],
                enrollment_state=[*_ENROLLED, *_LEFT],
                include=["email", "enrollments"],
            )
            everyone = {str(user["id"]): user for user in users}
            students = {id: it for id, it in everyone.items() if _enrolments(it, _ENROLLED)}
            rows = self._list(self._path, include=["submission_comments", "user"])
            self._rows = {str(row["user_id"]): row for row in rows}
            self.notes = list(self._left_out(everyone, students))

            listed = {id: students[id] for id in self._rows if id in students}
            charges, sections = self._charges_lateness(), self._sections()
            members = {id: self._member(it, charges, sections) for id, it in listed.items()}
            # A group's grade reaches its inactive members too, and those of other sections.
            graded = [*_ENROLLED, "inactive"]
            concluded = {id for id, it in everyone.items() if not _enrolments(it, graded)}
            for group in self._groups_with_one_grade():
                names = {str(user["id"]): self._name(user) for user in group["users"]}
                mates = {id: names[id] for id in names if id not in listed and id not in concluded}
                for id in names.keys() & listed.keys():
                    members[id] = replace(
                        members[id], graded_with=str(group["id"]), unlisted_mates=mates
                    )
            return list(members.values())

    def _name(self, user: Row) -> str:
        return "" if self._settings.get("anonymize_students") else user.get("name", "")

    def _left_out(self, everyone: dict[str, Row], students: dict[str, Row]) -> Iterator[str]:
        whys: dict[str, list[str]] = {}
        for id, user in everyone.items():
            if id not in students:
                why = _LEFT["inactive" if _enrolments(user, ["inactive"]) else "completed"]
                whys.setdefault(why, []).append(self._name(user) or id)
        # Only its test student has a submission, and is not enrolled as a student.
        for id, row in self._rows.items():
            if id not in everyone:
                whys.setdefault("not a student", []).append(self._name(row.get("user") or {}) or id)
        for why, names in sorted(whys.items()):
            yield f"Left out, as {why}: {some(names, len(names))}."

    def _sections(self) -> dict[int, str]:
        with suppress(_NotThere):  # Grading needs none of them.
            return {it["id"]: it["name"] for it in self._list(f"{self._course}/sections")}
        return {}

    def _charges_lateness(self) -> bool:
        with suppress(_NotThere):  # A course has no late policy until somebody sets one.
            policy = self._call("GET", f"{self._course}/late_policy")["late_policy"]
            percent = float(policy["late_submission_deduction"])
            return policy["late_submission_deduction_enabled"] and percent > 0
        return False

    def _groups_with_one_grade(self) -> list[Row]:
        """The groups that share one grade, as they are now, which is what Canvas goes by."""
        category = self._settings.get("group_category_id")
        if not category or self._settings.get("grade_group_students_individually"):
            return []
        groups = self._list(f"{self._course}/groups", include=["users"])
        return [group for group in groups if group["group_category_id"] == category]

    def _member(self, user: Row, charges: bool, sections: dict[int, str]) -> Member:
        id, is_anonymous = str(user["id"]), self._settings.get("anonymize_students")
        row = self._rows[id]
        own_sections = {it["course_section_id"] for it in _enrolments(user, _ENROLLED)}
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
            score=row.get("entered_score", row.get("score")),
            sections=sorted({sections[it] for it in own_sections & sections.keys()}),
        )

    def download(self, file: RemoteFile) -> bytes:
        # An address with a verifier needs no token, and some sites refuse it with one. Others
        # no longer honour verifiers.
        for headers in [{}, self._bearer] if "verifier=" in file.url else [self._bearer]:
            with self._errors():
                response = self.connection.get(file.url, headers=headers, allow_redirects=False)
                if response.status_code == 401 or _leads_to_sign_in(response):
                    continue
                if response.is_redirect:
                    response = self.connection.get(_target(response), headers=headers)
            return self._whole(file, response)
        if "WWW-Authenticate" in response.headers:
            raise self.refused_token()
        raise Refused("Canvas does not hand it out to this token, and asks for a sign-in.")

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
                response = self.connection.get(_target(response), headers=self._bearer)
            if not response.ok:
                raise Hiccup(f"Canvas did not take the page (HTTP {response.status_code}).")
            return response.json()["id"]

    def _list(self, path: str, **fields: Any) -> list[Row]:
        """Every page of a list.

        A link to the next page may spell the site otherwise, as behind a proxy or under a second
        name. So only its query is used, and the token stays at the assignment's host.
        """
        response, rows = self._request("GET", path, per_page=100, **fields), []
        for _ in range(_MOST_PAGES):
            rows += response.json()
            if "next" not in response.links:
                return rows
            response = self._request(
                "GET", f"{path}?{urlsplit(response.links['next']['url']).query}"
            )
        raise Refused(f"Canvas's list does not end after {_MOST_PAGES:,} pages.")

    def _call(self, method: str, path: str, **fields: Any) -> Any:
        with self._errors():
            return self._request(method, path, **fields).json()

    def _request(self, method: str, path: str, **fields: Any) -> "Response":
        from canvasapi.util import combine_kwargs

        with self._errors():
            return self._requester.request(method, path, _kwargs=combine_kwargs(**fields))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from canvasapi import exceptions

        try:
            with self._expecting_replies():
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
            if str(error).lstrip().startswith("<"):
                raise self._strange_reply() from None
            raise Refused(f"Canvas refused: {str(error)[:200]}") from None


def _global_id(text: str) -> int:
    """An id from another of Canvas's shards is written as in 123~456."""
    shard, _, local = text.rpartition("~")
    return int(shard or 0) * 10**13 + int(local)


def _enrolments(user: Row, states: Sequence[str]) -> list[Row]:
    """A user has one for each of their sections and roles."""
    own = (it for it in user["enrollments"] if it["type"] == "StudentEnrollment")
    return [it for it in own if it["enrollment_state"] in states]


def _target(response: "Response") -> str:
    return urljoin(response.url, response.headers["Location"])


def _leads_to_sign_in(response: "Response") -> bool:
    """Whether a response redirects to the login page, as when Canvas refuses a file."""
    return response.is_redirect and urlsplit(_target(response)).path.split("/")[1:2] == ["login"]


def _timing(row: Row) -> Standing:
    """A status that staff set by hand outranks the due time."""
    time, status = isoparse(row["submitted_at"]).timestamp(), row.get("late_policy_status")
    due = isoparse(row["cached_due_date"]).timestamp() if row.get("cached_due_date") else None
    if status == "late":
        due = time - (row.get("seconds_late") or 1)
    elif status or (due and not row.get("late")):
        due = max(due or time, time)
    return timing(time, due)


def _files(row: Row) -> list[RemoteFile]:
    uploads = sorted(row.get("attachments") or [], key=lambda it: it["id"])
    names = with_module_names([it["display_name"] for it in uploads])
    files = [
        RemoteFile(name, str(it["id"]), it["size"], it["url"])
        for name, it in zip(names, uploads, strict=True)
    ]
    # Work of any other kind still shows that the student handed something in.
    other = row.get("body") or row.get("url") or f"A submission of {row.get('submission_type')}."
    return files or [typed_file("text.html", other)]


def _pages(row: Row, page: Page) -> list[tuple[int, str]]:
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


def with_module_names(uploaded: list[str]) -> list[str]:
    """Canvas calls a second upload helpers-1.py, which `import helpers` would not find."""
    names = list(uploaded)
    for index in reversed(range(len(names))):
        if (name := _CLASH_SUFFIX.sub("", names[index])) not in names:
            names[index] = name
    return names
