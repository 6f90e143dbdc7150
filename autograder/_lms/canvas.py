"""Canvas: its download, its gradebook export and its REST API.

A file of the download is called `NAME[_LATE]_USER_ATTACHMENT_FILE`, and a student chooses FILE.
Canvas takes `_12_` out of NAME, so USER is the first number, or the second after a name such as
`team_1`.

The API is reached through canvasapi. That is slow to load, so it is imported late.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from statistics import median_low
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import SplitResult, parse_qs, urljoin, urlsplit

from dateutil.parser import isoparse

from .._errors import UserError
from .._model.assignment import Assignment
from .._model.records import Standing
from .._sheets import Sheet, fold, to_number
from .._submissions.attempts import ANONYMOUS, Attempt, Author
from .._submissions.files import SubmittedFile, some
from .system import (
    Found,
    GradeSheet,
    Hiccup,
    Lms,
    Member,
    Page,
    Posted,
    Refused,
    RemoteFile,
    WebService,
    WhichColumn,
    is_page,
    timing,
    typed_file,
)

if TYPE_CHECKING:
    from requests import Response

    from .connection import Connection

PREFIX = re.compile(
    r"(LATE_)?(anon_[0-9A-Za-z]{5}|[^/ A-Z]*?(_LATE)?_[1-9][0-9]{2,})_[1-9][0-9]{2,}_(?=[^/]+$)"
)
_AFTER_NAME = re.compile(r"_(?=([0-9]+)_(?:([0-9]+)_(.+)|((?:text|link)\.html)$))")
# Otter's exports, for one, are called hw2_2031_02_03T21_05_00.zip.
_DATE = re.compile(r"_(19|20)\d\d_(0?\d|1[0-2])_[0-3]?\d(?!\d)")
_CLASH_SUFFIX = re.compile(r"(-\d+|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.py$)", re.I)
_ANONYMOUS = re.compile(r"(LATE_)?anon_([0-9A-Za-z]{5})_(?:([0-9]+)_([^/]+)|((?:text|link)\.html))")
_QUIZ = re.compile(r"([^/]*?)([0-9]+)_question_[0-9]+_([0-9]+)_([^/]+)")


class _Reading(NamedTuple):
    name: str
    late: bool
    user: str
    attachment: str
    file: str


class _Numbers(NamedTuple):
    user: int
    attachment: int


def _read_download(files: list[SubmittedFile]) -> Found:
    # Older versions put the user's id where the anonymous one is now.
    hidden = (_ANONYMOUS.fullmatch(file.name) for file in files)
    is_anonymous = any(match and not match[2].isdigit() for match in hidden)
    read = _anonymous_readings if is_anonymous else _readings
    readings = [(file, read(file.name)) for file in files]
    certain = [found[0] for _, found in readings if len(found) == 1 and found[0].attachment]
    usual = None
    if certain and not is_anonymous:
        usual = _Numbers(
            user=median_low(int(it.user) for it in certain),
            attachment=median_low(int(it.attachment) for it in certain),
        )

    attempts: dict[tuple[str, str], Attempt] = {}
    chosen = [(_choose(found, usual), file, found) for file, found in readings if found]
    for reading, file, found in sorted(chosen, key=lambda item: int(item[0].attachment or 0)):
        kind = ANONYMOUS if is_anonymous else "canvas"
        author = Author(kind, reading.user, "", reading.name, {kind: reading.user})
        attempt = attempts.setdefault((reading.user, reading.name), Attempt(file.name, [author]))
        attempt.files.append(replace(file, name=reading.file))
        attempt.serial = int(reading.attachment or 0)
        attempt.late_flag |= reading.late
        if len(found) > 1:
            attempt.notes.append(
                f"Of the numbers in {file.name}, {reading.user} is taken as the id."
            )
    if len({user for user, _ in attempts}) < len(attempts):
        # Canvas gives one user one name. These are files such as ida_101_2_hw and bo_101_2_hw.
        return [], files
    for attempt in attempts.values():
        names = _with_module_names([file.name for file in attempt.files])
        attempt.files = [replace(f, name=n) for f, n in zip(attempt.files, names, strict=True)]
    return list(attempts.values()), [file for file, found in readings if not found]


def _choose(readings: list[_Reading], usual: _Numbers | None) -> _Reading:
    """Goes by the first two numbers alone, since a student may have chosen any that follow."""
    first, last = readings[0], readings[-1]
    if first is last:
        return first
    if usual is None:
        return last if len(first.user) < 3 else first

    def distance(number: int) -> float:
        """Of the second number from this one, in orders of magnitude."""
        return abs(math.log10(int(last.user) + 1) - math.log10(number + 1))

    is_short = len(first.user) < len(str(usual.user))
    return last if is_short and distance(usual.user) < distance(usual.attachment) else first


def _readings(name: str) -> list[_Reading]:
    """One reading, and a second where the first number may be the end of the name."""
    if "/" in name:
        return []
    # An assignment's file may have "question" in its own name, but only after both numbers.
    if (quiz := _QUIZ.fullmatch(name)) and not _AFTER_NAME.search(f"{quiz[1]}{quiz[2]}_question"):
        return [_Reading(quiz[1].rstrip("_"), False, quiz[2], quiz[3], quiz[4])]
    first = _AFTER_NAME.search(name)
    if not first or _DATE.match(name, first.start()):
        return []
    if len(first[1]) < 3 and _DATE.match(name, first.end(1)):
        return []  # As in hw_2_2031_02_03.
    readings = [_reading(first)]
    second = _AFTER_NAME.match(name, first.end(1))
    if second and not readings[0].late:
        readings.append(_reading(second))
    return readings


def _reading(match: re.Match[str]) -> _Reading:
    before = match.string[: match.start()]
    who = "anon" if before == "LATE_anon" else before.removesuffix("_LATE")
    user, attachment, file, entry = match.groups("")
    return _Reading("" if who == "anon" else who, who != before, user, attachment, file or entry)


def _anonymous_readings(name: str) -> list[_Reading]:
    if not (match := _ANONYMOUS.fullmatch(name)):
        return []
    late, user, attachment, file, entry = match.groups("")
    return [_Reading("", bool(late), user, attachment, file or entry)]


def _with_module_names(uploaded: list[str]) -> list[str]:
    """Canvas calls a second upload helpers-1.py, which `import helpers` would not find."""
    names = list(uploaded)
    for index in reversed(range(len(names))):
        if (name := _CLASH_SUFFIX.sub("", names[index])) not in names:
            names[index] = name
    return names


_IDENTITY = ("id", "sis user id", "sis login id", "integration id", "root account", "section")
_ASSIGNMENT_TITLE = re.compile(r"(.*?)\s*\((\d+)\)\s*", re.S)


def _is_gradebook(sheet: Sheet) -> bool:
    if sheet.column("id") is None:
        return False
    return _maximum_row(sheet) is not None or (
        sheet.column("section") is not None
        and any(re.search(r"\(\d+\)\s*$|^\s*sis ", cell, re.I) for cell in sheet.header)
    )


def _maximum_row(sheet: Sheet) -> int | None:
    rows = (row for row in sheet.body if "points possible" in map(fold, sheet.rows[row]))
    return next(rows, None)


def _grade_column(
    sheet: Sheet, assignment: Assignment, named: str | None
) -> tuple[int, float | None]:
    # Any other title would make a new assignment on import, or is one of Canvas's totals.
    matches = {at: _ASSIGNMENT_TITLE.fullmatch(cell) for at, cell in enumerate(sheet.header)}
    titles = {at: match for at, match in matches.items() if match}
    if named is not None:
        found = [at for at, m in titles.items() if fold(named) in map(fold, (m[0], m[1], m[2]))]
    else:
        name, title = _words(assignment.name), _words(assignment.title)
        words = {at: _words(match[1]) for at, match in titles.items()}
        exact = [at for at in words if words[at] in (name, name + title[1:])]
        found = exact or [at for at in words if name in words[at] or words[at] == title]
    if len(found) != 1:
        count = "several columns" if found else "no column"
        problem = f"{sheet.path} has {count} for {named or assignment.name!r}."
        if not titles:
            raise UserError(f"{problem} Make the assignment in Canvas.")
        raise WhichColumn(problem, [sheet.header[at] for at in found or titles])
    row = _maximum_row(sheet)
    return found[0], None if row is None else to_number(sheet.cell(row, found[0]))


def _words(text: str) -> str:
    """Words and whole numbers between spaces, so that HW1 is in 'Homework 01' but not in HW10."""
    words = re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", fold(text).replace("homework", "hw"))
    return f" {' '.join(word.lstrip('0') or '0' for word in words)} "


def _upload(sheet: Sheet, at: int, filled: Sequence[int]) -> list[list[str]]:
    """Canvas posts every cell that differs, so an old one would undo a grade entered since."""
    # It finds the columns of identity by their places, so all up to the last of them stay.
    own_id = sheet.column("id") or 0
    columns = [*range(max(sheet.column(name) or 0 for name in _IDENTITY) + 1), at]
    # The rows of posting policies and of points possible have no id.
    rows = [sheet.header_index, *(row for row in sheet.body if not sheet.cell(row, own_id))]
    padded = (sheet.rows[row] + [""] * len(sheet.header) for row in [*rows, *filled])
    return [[cells[column] for column in columns] for cells in padded]


_CLOSED = {
    "ex": "Excused",
    "n/a": "Not assigned to them, or still anonymous (N/A), so Canvas would drop the score",
}

_SHEET = GradeSheet(
    title="Canvas's gradebook export",
    recognizes=_is_gradebook,
    columns=lambda sheet: {"canvas": sheet.column("id"), "id": None},
    grade_column=_grade_column,
    why_closed=lambda sheet, row, at: _CLOSED.get(fold(sheet.cell(row, at)), ""),
    upload=_upload,
    next_steps=lambda students: [
        "Upload it under Grades, Import. It holds only this assignment and these students.",
        # The sheet shows such a column as points, like any other.
        'Before you do, see that "Display Grade as" is not Complete/Incomplete in the '
        "assignment's settings. That turns any score above 0 into full points.",
        "Canvas ignores feedback.zip. To return the pages, use `autograder pull` and `push`.",
    ],
    nobodies=("student, test", "test student"),
)


_ID = r"(\d+(?:~\d+)?)"
_ALIASES = {"sis": "sis_user_id", "login": "login_id", "email": "email"}
_COMMENT = "Your feedback is attached. Download it, and open it in a browser."
_ENROLLED = ("active", "invited")
_LEFT = {"inactive": "inactive", "completed": "concluded"}
"""The other states of an enrolment, as Canvas's pages call them."""
_MOST_PAGES = 2000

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
        """The groups whose members share one grade, as they are now, which is what
        Canvas goes by.
        """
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
    names = _with_module_names([it["display_name"] for it in uploads])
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


LMS = Lms(
    "canvas",
    _read_download,
    PREFIX,
    hides_groups=True,
    has_own_ids=True,
    sheet=_SHEET,
    service=Canvas,
)
