"""Canvas's REST API as a TA sees it. Written from its docs and source, not from a real server."""

import csv
import io
import itertools
import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace as Record
from urllib.parse import urlencode

from flask import abort, make_response, redirect, request
from lms.stand_in import DUE, Person, StandIn

COURSE, ASSIGNMENT = 310, 8801
TA, TEACHER = Person(900001, "Synthetic Assistant"), Person(900002, "Synthetic Teacher")
TEST_STUDENT = Person(900003, "Test Student")
NOW = DUE + timedelta(days=30)
API = f"/api/v1/courses/{COURSE}"
SUBMISSIONS = f"{API}/assignments/{ASSIGNMENT}/submissions"
ACTIONS = {
    "index": "list",
    "blob": "download",
    "store": "upload",
    "update": "save",
    "destroy": "delete",
}
NOT_FOUND = {"errors": [{"message": "The specified resource does not exist."}]}
NOT_ALLOWED = {
    "status": "unauthorized",
    "errors": [{"message": "user not authorized to perform that action"}],
}
STORED = "attempt score grade excused grader_id graded_at posted_at points_deducted late_policy_status submitted_at"


def _stamp(time):
    return time and time.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def _refuse(*answer):
    abort(make_response(*answer))


def _is_on(name, default="false"):
    return request.values.get(name, default).lower() in ("true", "1", "yes", "on")


def _page(items, site):
    size = min(max(request.args.get("per_page", 10, int), 1), 100)
    page, last = request.args.get("page", 1, int), max(math.ceil(len(items) / size), 1)
    kept = [pair for pair in request.args.items(multi=True) if pair[0] not in ("page", "per_page")]
    pages = {"current": page, "next": page + 1, "prev": page - 1, "first": 1, "last": last}
    links = ",".join(
        f'<{site}{request.path}?{urlencode([*kept, ("page", n), ("per_page", size)])}>; rel="{rel}"'
        for rel, n in pages.items()
        if 1 <= n <= last
    )
    return items[(page - 1) * size : page * size], {"Link": links}


def _user(person):
    first, _, last = person.name.rpartition(" ")
    user = {"id": person.id, "name": person.name, "short_name": person.name}
    user["sortable_name"] = f"{last}, {first}" if first else last
    sis_id = None if person is TEST_STUDENT else f"S{person.id}"
    return user | {"sis_user_id": sis_id, "login_id": f"synthetic{person.id}"}


@dataclass
class Canvas(StandIn):
    title: str = "HW2"
    points: float = 100
    due: datetime | None = DUE
    grading_type: str = "points"
    is_team: bool = False
    grades_individually: bool = False
    is_hidden: bool = False
    is_anonymous: bool = False
    is_moderated: bool = False
    late_percent: float = 0
    upload_style: str = "inst_fs"
    has_verifiers: bool = True
    """A site may drop the secret from its files' URLs. Then a download needs the token."""
    honours_verifiers: bool = True
    takes_tokens_for_files: bool = True
    own_sections: tuple[str, ...] = ()
    """Those to which the TA is limited."""
    site_in_links: str = ""
    """How `Link` headers spell the site, if not as the request did."""

    def __post_init__(self):
        self._ids, self._rows, self._files = itertools.count(70001), {}, {}
        self._is_expired = False

    @property
    def url(self):
        return f"{self.origins['lms']}/courses/{COURSE}/assignments/{ASSIGNMENT}"

    def hand_in(self, id, files, at):
        stored = [self._new_file(name, data, id) for name, data in files.items()]
        for row in self._team(id):
            row.attempt, row.submitted_at, row.files = (row.attempt or 0) + 1, at, stored
            row.late_policy_status, row.group = None, self._group(row)
            # An earlier score stays, and so does its deduction.
            row.is_current = row.score is None
            self._deduct(row)

    def set_grade(self, id, score):
        self._grade(id, "" if score is None else str(score), TEACHER)

    def add_comment(self, id, text, files=None):
        stored = [self._new_file(name, data, TEACHER.id) for name, data in (files or {}).items()]
        self._comment([self._row(id)], TEACHER, text, stored, self._row(id).attempt)

    def grade_of(self, id):
        return self._row(id).score

    def pages_of(self, id):
        comments = self._row(id).comments if self._row(id).posted_at else []
        return [(f.name, f.data) for c in comments for f in c.files if f.is_ready]

    def comments_of(self, id):
        return [comment.text for comment in self._row(id).comments]

    def expire_token(self):
        self._is_expired = True

    def renew_token(self):
        self._is_expired = False

    def excuse(self, id):
        row = self._row(id)
        row.excused, row.grader_id, row.graded_at = True, TEACHER.id, NOW
        row.score = row.grade = row.points_deducted = row.late_policy_status = None
        self._post(row)

    def set_late_status(self, id, status, seconds=None):
        for row in self._graded_with(id):
            row.late_policy_status, row.seconds = status, seconds
            row.excused = row.excused and not status
            self._deduct(row)

    def post_grades(self):
        """A teacher presses "Post grades"."""
        for row in self._all():
            row.posted_at = row.posted_at or NOW

    def export_gradebook(self):
        """Its sheet shows points, whatever the grading type."""
        rows = [["Student", "ID", "SIS Login ID", "Section", f"{self.title} ({ASSIGNMENT})"]]
        rows.append(["    Points Possible", "", "", "", f"{self.points:.2f}"])
        for person in filter(self._is_listed, self.people):
            row = self._row(person.id)
            cell = "EX" if row.excused else "" if row.score is None else f"{row.score:.2f}"
            sections = " and ".join(person.sections)
            rows.append([person.name, person.id, "", sections, self._shown(person, cell)])
        csv.writer(text := io.StringIO()).writerows(rows)
        return text.getvalue()

    def import_gradebook(self, text):
        """Row by row, so a group keeps the score of its last."""
        for _, id, _, _, cell in list(csv.reader(io.StringIO(text)))[2:]:
            if self._shown(self._row(int(id)).person, cell) != "N/A":
                if self.grading_type == "pass_fail":
                    cell = "complete" if float(cell) > 0 else "incomplete"
                self._grade(int(id), cell, TA)

    def _shown(self, person, cell):
        return cell if person.is_assigned and not self._hides_names() else "N/A"

    def _is_listed(self, person, states=("active", "invited")):
        is_in_sight = not self.own_sections or set(self.own_sections) & set(person.sections)
        return is_in_sight and person.state in states

    def _sections(self):
        names = sorted({name for person in [*self.people, TA] for name in person.sections})
        return {name: id for id, name in enumerate(names, 601)}

    def _page(self, items):
        return _page(items, self.site_in_links or self.origins["lms"])

    def _all(self):
        for person in [*self.people, TEST_STUDENT]:
            if person.id not in self._rows:
                row = Record(**dict.fromkeys(STORED.split()), id=next(self._ids), person=person)
                row.files, row.comments, row.group, row.is_current = [], [], "", True
                self._rows[person.id] = row
        return [self._rows[id] for id in sorted(p.id for p in [*self.people, TEST_STUDENT])]

    def _row(self, id):
        return next((row for row in self._all() if row.person.id == id), None) or abort(404)

    def _group(self, row):
        return row.person.group if self.is_team else ""

    def _team(self, id):
        group = self._group(self._row(id))
        # It goes by no section, and leaves out only the concluded.
        members = (row for row in self._all() if row.person.state != "completed")
        return [row for row in members if row.person.group == group] if group else [self._row(id)]

    def _graded_with(self, id):
        return [self._row(id)] if self.grades_individually else self._team(id)

    def _is_manual(self):
        return self.is_hidden or self.is_anonymous or self.is_moderated

    def _hides_names(self):
        return self.is_anonymous and not all(self._row(p.id).posted_at for p in self.people)

    def _post(self, row):
        row.posted_at = row.posted_at or (None if self._is_manual() else NOW)

    def _due_of(self, person):
        return person.extension or person.due or self.due

    def _lateness(self, row):
        """The seconds go on counting when a teacher has waived them, or when nothing came."""
        due, status = self._due_of(row.person), row.late_policy_status
        if status == "late":
            return True, row.seconds or 0
        seconds = max(int(((row.submitted_at or NOW) - due).total_seconds()), 0) if due else 0
        return bool(seconds and row.submitted_at and not status and not row.excused), seconds

    def _entered(self, row):
        return row.score if row.score is None else row.score + (row.points_deducted or 0)

    def _deduct(self, row):
        if row.is_current:
            (is_late, seconds), entered, loss = self._lateness(row), self._entered(row), 0.0
            if is_late and entered and self.grading_type != "pass_fail":
                loss = self.points * self.late_percent * math.ceil(seconds / 86400) / 100
                loss = round(min(loss, max(entered, 0)), 2)
            row.score, row.points_deducted = entered and entered - loss, loss if is_late else None

    def _score(self, text):
        """What Canvas cannot read, such as 1e-05, erases the score and is no error."""
        score = {"pass": self.points, "complete": self.points, "fail": 0, "incomplete": 0}.get(text)
        if re.fullmatch(r"[+-]?\d*\.?\d+%?", text):
            score = float(text[:-1]) * self.points / 100 if "%" in text else float(text)
        is_partial = self.grading_type == "pass_fail" and score not in (0, self.points)
        is_void = score is None or is_partial or self.grading_type == "not_graded"
        return None if is_void else float(score)

    def _label(self, row, score):
        if score is None:
            return row.grade
        percent = round(100 * score / (self.points or 100), 2)
        return {
            "percent": f"{percent:g}%",
            "pass_fail": "complete" if score else "incomplete",
            "letter_grade": "FDCBA"[sum(percent >= least for least in (61, 70, 80, 90))],
        }.get(self.grading_type, f"{score:g}")

    def _grade(self, id, text, grader):
        rows = [row for row in self._graded_with(id) if row.person.id == id or not row.excused]
        for row in rows:
            row.score, row.grade, row.points_deducted = self._score(text), text or None, None
            row.excused, row.grader_id, row.group = False, grader.id, self._group(row)
            if row.score is not None:
                row.is_current, row.graded_at = True, NOW + timedelta(seconds=len(self.calls))
                self._post(row)
            self._deduct(row)
        return rows

    def _comment(self, rows, author, text, files, attempt):
        text, batch = text.strip() or ("Please see attached files." if files else ""), object()
        for row in rows:
            row.group = self._group(row)
            self._post(row)
            if (attempt or 0) > (row.attempt or 1):
                message = "attempt must not be larger than number of submission attempts"
                _refuse({"errors": {"attempt": [{"message": message}]}}, 400)
            if text:
                comment = Record(id=next(self._ids), author=author, text=text, files=files)
                comment.attempt, comment.batch = attempt, batch
                row.comments.append(comment)

    def _new_file(self, name, data, owner):
        file = Record(id=next(self._ids), name=name, data=data, owner=owner)
        file.is_ready, file.secret = data is not None, f"synthetic-verifier-{file.id}"
        self._files[file.id] = file
        return file

    def _signed_file(self, id, parameter):
        file = self._files.get(id)
        return file if file and request.values.get(parameter) == file.secret else _refuse("", 400)

    def _file_json(self, file):
        url = f"{self.origins['lms']}/files/{file.id}/download?download_frd=1"
        return {
            "id": file.id,
            "display_name": file.name,
            "filename": urlencode({"": file.name})[1:],
            "size": len(file.data) if file.is_ready else None,
            "url": url + (f"&verifier={file.secret}" if self.has_verifiers else ""),
        }

    def _comment_json(self, comment):
        found = {"id": comment.id, "comment": comment.text, "attempt": comment.attempt}
        found |= {"author_id": comment.author.id, "author_name": comment.author.name}
        if comment.author is not TA and self._hides_names():
            found |= {"author_id": None, "author_name": "Anonymous User"}
        files = [self._file_json(file) for file in comment.files]
        return found | {"created_at": _stamp(NOW)} | ({"attachments": files} if files else {})

    def _row_json(self, row, include):
        found = {name: getattr(row, name) for name in STORED.split()}
        found |= {name: _stamp(found[name]) for name in found if name.endswith("_at")}
        found["late"], found["seconds_late"] = self._lateness(row)
        is_absent = not (row.attempt or row.grader_id or row.late_policy_status)
        is_graded = row.excused or (row.score is not None and row.is_current)
        state = "submitted" if row.attempt else "unsubmitted"
        found |= {
            "id": row.id,
            "user_id": row.person.id,
            "assignment_id": ASSIGNMENT,
            "workflow_state": "graded" if is_graded else state,
            "submission_type": row.attempt and "online_upload",
            "body": None,
            "cached_due_date": _stamp(self._due_of(row.person)),
            "missing": row.late_policy_status == "missing"
            or (is_absent and found["seconds_late"] > 0),
            "grade": self._label(row, row.score),
            "entered_score": self._entered(row),
            "entered_grade": self._label(row, self._entered(row)),
            "grade_matches_current_submission": row.is_current,
        }
        if row.files:
            found["attachments"] = [self._file_json(file) for file in row.files]
        if "user" in include and not self._hides_names():
            found["user"] = _user(row.person)
        if "group" in include:
            # It is copied in when work, a grade or a comment is saved: no roster of the groups.
            groups = sorted({person.group for person in self.people} | {row.group})
            id = 501 + groups.index(row.group) if row.group else None
            found["group"] = {"id": id, "name": row.group or None}
        if "submission_comments" in include:
            found["submission_comments"] = [self._comment_json(c) for c in row.comments]
        return found

    def _check_token(self):
        sent = request.headers.get("Authorization")
        if sent != f"Bearer {self.token}" or self._is_expired:
            reason = "Expired" if sent == f"Bearer {self.token}" else "Invalid"
            message = f"{reason} access token." if sent else "user authorization required"
            challenge = {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
            _refuse({"errors": [{"message": message}]}, 401, challenge)

    def action(self, server):
        return ACTIONS.get(request.endpoint, "other")

    def routes(self, lms, storage):
        lms.register_error_handler(404, lambda _: (NOT_FOUND, 404))
        self._course_routes(lms)
        self._submission_routes(lms)
        self._file_routes(lms, storage)

        @lms.before_request
        def authenticate():
            # The confirmation's own secret suffices, whatever the docs say: canvasapi relies on it.
            if request.path.startswith("/api/") and request.endpoint != "confirm":
                self._check_token()

    def _course_routes(self, lms):
        @lms.get(f"{API}/users")
        def users():
            include = request.args.getlist("include[]")
            kinds = request.args.getlist("enrollment_type[]") or request.args.getlist(
                "enrollment_type"
            )
            roles = {"student": self.people, "ta": [TA], "teacher": [TEACHER]}
            if "test_student" in include or "student_view" in kinds:
                roles["student_view"] = [TEST_STUDENT]
            states = request.args.getlist("enrollment_state[]") or ("active", "invited")
            found, ids = [], self._sections()
            for kind in kinds or roles:
                for person in (it for it in roles.get(kind, []) if self._is_listed(it, states)):
                    own = {"type": f"{kind.title()}Enrollment", "enrollment_state": person.state}
                    enrolments = [own | {"course_section_id": ids[it]} for it in person.sections]
                    more = {"email": person.email, "enrollments": enrolments}
                    found.append(_user(person) | {key: more[key] for key in more.keys() & include})
            return self._page(sorted(found, key=lambda user: user["sortable_name"]))

        @lms.get(f"{API}/sections")
        def sections():
            return self._page([{"id": id, "name": name} for name, id in self._sections().items()])

        @lms.get(f"{API}/assignments/{ASSIGNMENT}")
        def assignment():
            overrides = [p.extension or p.due for p in self.people if p.extension or p.due]
            # Unless they opt out, staff are told the latest date that anybody has.
            is_lenient = self.due and _is_on("override_assignment_dates", "true")
            return {
                "id": ASSIGNMENT,
                "course_id": COURSE,
                "name": self.title,
                "html_url": self.url,
                "points_possible": float(self.points),
                "grading_type": self.grading_type,
                "due_at": _stamp(max([self.due, *overrides]) if is_lenient else self.due),
                "has_overrides": bool(overrides),
                "submission_types": ["online_upload"],
                "published": True,
                "group_category_id": 41 if self.is_team else None,
                "grade_group_students_individually": self.grades_individually,
                "post_manually": self._is_manual(),
                "anonymous_grading": self.is_anonymous,
                "anonymize_students": self._hides_names(),
                "moderated_grading": self.is_moderated,
            }

        @lms.get(f"{API}/groups")
        def groups():
            found = [{"id": 500, "name": "Study group", "group_category_id": 40, "users": []}]
            found[0]["users"] = [_user(person) for person in self.people[:2]]
            for number, name in enumerate(sorted({p.group for p in self.people} - {""}), 501):
                users = [_user(person) for person in self.people if person.group == name]
                found.append({"id": number, "name": name, "group_category_id": 41, "users": users})
            if "users" not in request.args.getlist("include[]"):
                found = [{key: group[key] for key in group.keys() - {"users"}} for group in found]
            return self._page(found)

        @lms.get(f"{API}/late_policy")
        def late_policy():
            policy = {
                "late_submission_deduction_enabled": True,
                "late_submission_deduction": float(self.late_percent),
                "late_submission_interval": "day",
                "late_submission_minimum_percent_enabled": False,
                "missing_submission_deduction_enabled": False,
            }
            return {"late_policy": policy} if self.late_percent else abort(404)

    def _submission_routes(self, lms):
        @lms.get(SUBMISSIONS)
        def index():
            listed = [row for row in self._all() if self._is_listed(row.person)]
            rows, headers = self._page([row for row in listed if row.person.is_assigned])
            return [self._row_json(row, request.args.getlist("include[]")) for row in rows], headers

        @lms.get(f"{SUBMISSIONS}/<int:id>")
        def show(id):
            return self._row_json(self._row(id), request.args.getlist("include[]"))

        @lms.put(f"{SUBMISSIONS}/<int:id>")
        def update(id):
            form, rows = request.values, [self._row(id)]
            if "submission[posted_grade]" in form:
                if self.is_moderated:
                    return NOT_ALLOWED, 403
                rows = self._grade(id, form["submission[posted_grade]"], TA)
            # After a team's grade, the comment and the answer are those of the lowest user id.
            row = rows[0]
            if any(name.startswith("comment[") for name in form):
                ids = sorted(set(form.getlist("comment[file_ids][]", int)))
                files = [self._files[id] for id in ids if id in self._files]
                if any(file.owner != TA.id for file in files):
                    return NOT_ALLOWED, 403  # The grade stays.
                text = form.get("comment[text_comment]")
                is_shared = text is not None and _is_on("comment[group_comment]")
                attempt = form.get("comment[attempt]", type=int)
                self._comment(
                    self._team(id) if is_shared else [row], TA, text or "", files, attempt
                )
            everyone = {"all_submissions": [self._row_json(row, []) for row in rows]}
            return self._row_json(row, ["submission_comments"]) | everyone

        @lms.delete(f"{SUBMISSIONS}/<int:id>/comments/<int:comment_id>")
        def destroy(id, comment_id):
            # Whoever may grade may delete anybody's comment. A team's copies go with it.
            comments = (c for row in self._all() for c in row.comments if c.id == comment_id)
            comment = next(comments, None) or abort(404)
            for row in self._all():
                row.comments = [c for c in row.comments if c.batch is not comment.batch]
            return {"id": comment.id, "comment": comment.text, "author_id": comment.author.id}

    def _file_routes(self, lms, storage):
        @lms.post(f"{SUBMISSIONS}/<int:id>/comments/files")
        def announce(id):
            self._row(id)
            file = self._new_file(request.values["name"], None, TA.id)
            url = f"{self.origins['storage']}/files/{file.id}"
            return {"upload_url": url, "upload_params": {"signature": file.secret}}

        @storage.post("/files/<int:id>")
        def store(id):
            file, api = self._signed_file(id, "signature"), f"{self.origins['lms']}/api/v1/files"
            file.data = request.files["file"].read()
            if self.upload_style == "s3":
                return redirect(f"{api}/{id}/create_success?uuid={file.secret}", 303)
            # The same name and bytes again give the earlier file's id.
            file.is_ready, key = True, (file.name, file.data, TA.id)
            file = next(f for f in self._files.values() if (f.name, f.data, f.owner) == key)
            return self._file_json(file), 201, {"Location": f"{api}/{file.id}"}

        @lms.route("/api/v1/files/<int:id>/create_success", methods=["GET", "POST"])
        def confirm(id):
            file = self._signed_file(id, "uuid")
            if file.is_ready or file.data is None:
                return "", 400
            file.is_ready = True
            return self._file_json(file)

        @lms.get("/api/v1/files/<int:id>")
        def describe(id):
            return self._file_json(self._files.get(id) or abort(404))

        @lms.get("/files/<int:id>/download")
        def download(id):
            file = self._files.get(id) or abort(404)
            is_verified = self.has_verifiers and request.args.get("verifier") == file.secret
            if not (is_verified and self.honours_verifiers):
                if not (self.takes_tokens_for_files and "Authorization" in request.headers):
                    return redirect("/login")
                self._check_token()
            return redirect(f"{self.origins['storage']}/files/{id}?signature={file.secret}")

        @lms.get("/login")
        def sign_in():
            return "<html>Sign in</html>"

        @storage.get("/files/<int:id>")
        def blob(id):
            file = self._signed_file(id, "signature")
            return file.data if file.is_ready else abort(404)
