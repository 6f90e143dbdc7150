"""One Moodle assignment, through the functions of the site's mobile service."""

import itertools
import json
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qs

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
    from .connection import Connection

Row = dict[str, Any]

_PAGE = "/mod/assign/view.php"
_STUDENTS_AT_ONCE = 100
_SEPARATE_GROUPS = 1
_ALIASES = {"sis": "idnumber", "login": "username", "email": "email"}
_OVERRIDE_UNKNOWN = (
    "These count as late, but Moodle would not tell whether they have an override: {}. It tells "
    "only for those in your table of submissions. Clear its filters, or have a teacher pull."
)
_NO_GRADER = "The token's owner may not grade this assignment."
_ADVICE = {
    "enablewsdescription": "This Moodle has its web services turned off. Ask its administrator "
    "for the mobile service, or grade the download and fill in the grading worksheet.",
    "invalidrecord": "Moodle does not find this assignment or student. Check the address.",
    "requireloginerror": "The token's owner is not enrolled in this course.",
    "nopermission": _NO_GRADER,
    "nopermissions": _NO_GRADER,
}


class _Fault(Refused):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(_ADVICE.get(code, f"Moodle refused: {message} ({code})."))
        self.code = code


class Moodle(WebService):
    """One Moodle assignment, through the mobile web service."""

    title = "Moodle"
    id_kind = "moodle_user"
    token_variable = "MOODLE_TOKEN"
    token_help = "It must be one for Moodle's mobile service: docs/lms.md says how to get it."
    example_url = "https://moodle.example.edu/mod/assign/view.php?id=345"
    takes_extra_credit = False
    to_show = "To show it, release them in the marking workflow, or unhide the grade item."

    @staticmethod
    def address(url: SplitResult) -> str:
        number = parse_qs(url.query).get("id", [""])[0]
        is_known = url.path.endswith(_PAGE) and re.fullmatch("[0-9]+", number)
        return f"{url.scheme}://{url.netloc}{url.path}?id={number}" if is_known else ""

    def __init__(self, url: str, connection: "Connection") -> None:
        super().__init__(url, connection)
        site, _, number = url.partition(f"{_PAGE}?id=")
        self._root = f"{site}/webservice"
        self._grades: dict[str, Row] = {}
        self._reading_grades = threading.Lock()
        self._statuses: dict[str, Row] = {}
        self._gradebook: dict[str, Row] = {}
        self._context = ""
        with self._expecting_replies():
            self._module = module = self._call("core_course_get_course_module", cmid=number)["cm"]
            courses = self._call(
                "mod_assign_get_assignments",
                courseids=[module["course"]],
                includenotenrolledcourses=1,
            )["courses"]
            found = [a for c in courses for a in c["assignments"] if a["cmid"] == module["id"]]
            if not found:
                raise UserError(f"The token's owner sees no assignment at {url}.")
            self._read_settings(found[0])

    def _read_settings(self, settings: Row) -> None:
        self._settings, self._id = settings, settings["id"]
        self.name, self.maximum = settings["name"], settings["grade"]
        enabled = {
            config["plugin"]
            for config in settings["configs"]
            if (config["subtype"], config["name"], config["value"])
            == ("assignfeedback", "enabled", "1")
        }
        self.takes_pages, self._takes_comments = "file" in enabled, "comments" in enabled
        if self.maximum <= 0 or any(it["method"] for it in self._module.get("advancedgrading", [])):
            self.why_no_grades = 'In its settings, choose "Point" and "Simple direct grading".'
        if not self.takes_pages:
            self.cautions.append(
                'Only grades are sent. For the pages, tick "Feedback files" in the assignment\'s '
                "settings, and push again."
            )
        if settings["attemptreopenmethod"] in ("automatic", "untilpass"):
            if settings["maxattempts"] != 1:
                self.cautions.append(
                    "Saving a grade may make Moodle open a new attempt for that student."
                )
        if settings["blindmarking"] and not settings["revealidentities"]:
            self.cautions.append(
                "Moodle holds the grades back until identities are revealed. The pages, and the "
                "scores on them, do not wait for that."
            )

    def members(self) -> list[Member]:
        with self._expecting_replies():
            people = {person["id"]: person for person in self._participants()}
            rows = self._list("submissions", "mod_assign_get_submissions")
            flags = self._list("userflags", "mod_assign_get_user_flags")
            self._read_grades()
            work = {(row["userid"], row["groupid"]): row for row in rows}
            extensions = {flag["userid"]: flag["extensionduedate"] for flag in flags}

            def member(person: Row) -> Member:
                # A team's row has no user, and the default group's has no group either.
                is_team = self._settings["teamsubmission"]
                row = work.get((0, person.get("groupid") or 0) if is_team else (person["id"], 0))
                found = self._member(person, row, extensions.get(person["id"]))
                # A course's groups are what Moodle has for sections.
                sections = sorted(group["name"] for group in person.get("groups") or [])
                score = _score_in(self._grades.get(found.id, {}))
                return replace(found, score=score, sections=sections)

            members = self.connection.each("Reading the class", member, list(people.values()))
        unsure = (it for it in members if it.standing.get("is_override_unknown"))
        if late := [it.id for it in unsure if it.standing.get("seconds_late")]:
            self.notes = [_OVERRIDE_UNKNOWN.format(some(late, len(late)))]
        return members

    def _participants(self) -> Iterator[Row]:
        for group in self._own_groups():
            whom = {"assignid": self._id, "groupid": group, "filter": "", "includeenrolments": 0}
            for skip in itertools.count(0, _STUDENTS_AT_ONCE):
                page = self._call(
                    "mod_assign_list_participants", **whom, skip=skip, limit=_STUDENTS_AT_ONCE
                )
                if not page:
                    break
                yield from page

    def _own_groups(self) -> list[int]:
        """Under separate groups, a TA may list only their own. The group 0 is everyone."""
        if self._module["groupmode"] != _SEPARATE_GROUPS:
            return [0]
        allowed = self._call("core_group_get_activity_allowed_groups", cmid=self._module["id"])
        return [0] if allowed.get("canaccessallgroups") else [it["id"] for it in allowed["groups"]]

    def _list(self, key: str, function: str, **more: int) -> list[Row]:
        reply = self._call(function, assignmentids=[self._id], **more)
        if any(warning["warningcode"] == "1" for warning in reply.get("warnings", [])):
            raise UserError(_NO_GRADER)
        return [row for assignment in reply["assignments"] for row in assignment[key]]

    def _member(self, person: Row, row: Row | None, extension: int | None) -> Member:
        id = str(person["id"])
        if row and row["attemptnumber"] and not files_in(row):
            earlier = (it.get("submission") for it in _earlier_attempts(self._status(id)))
            row = next((it for it in earlier if it and files_in(it)), None)
        aliases = {kind: person[key] for kind, key in _ALIASES.items() if person.get(key)}
        if (person.get("recordid") or 0) > 0:
            aliases["moodle"] = str(person["recordid"])
        if not row or not (files := files_in(row)):
            return Member(id, person["fullname"], aliases, {"is_draft": False})
        if place := re.search(r"/pluginfile\.php/\d+/", files[0].url):
            self._context = place[0]
        standing = self._timing(id, row["timemodified"], extension)
        standing["is_draft"] = row["status"] != "submitted"
        is_late = bool(standing.get("seconds_late"))
        standing["is_charged"] = is_late and bool(self._settings.get("gradepenalty"))
        return Member(id, person["fullname"], aliases, standing, row["attemptnumber"] + 1, files)

    def _timing(self, id: str, time: int, extension: int | None) -> Standing:
        if extension:
            return timing(time, extension)
        try:
            own = self._call("mod_assign_get_participant", assignid=self._id, userid=id)
        except _Fault as fault:
            # It answers only for those in the caller's grading table, with its filters and group.
            if fault.code != "userisfilteredout":
                raise
            return timing(time, self._settings["duedate"]) | {"is_override_unknown": True}
        return timing(time, own["duedate"])

    def download(self, file: RemoteFile) -> bytes:
        # With raw settings, an address may be the browser's, which takes no token.
        place = file.url.partition("/pluginfile.php/")[2]
        with self._expecting_replies():
            url = f"{self._root}/pluginfile.php/{place}"
            response = self.connection.post(url, {"token": self.connection.token})
        if len(response.content) != file.size or not response.ok:
            with suppress(ValueError):
                self._raise_any(json.loads(response.content))
        return self._whole(file, response)

    def posted(self, member: Member, page: Page, *, is_fresh: bool) -> Posted:
        with self._expecting_replies():
            status = self._statuses[member.id] = self._status(member.id)
            grade, plugins = self._feedback(member, status, is_fresh)
            pages = [file.name for file in files_in({"plugins": plugins}) if is_page(file.name)]
            is_held = self._is_held(status)
            # A file that is sent in a batch leaves no grader behind, so any record counts.
            unread = f"{grade['timemodified']} {grade['grader']}" if is_held and grade else ""
            if unread and self._holds(grade, page):
                pages = [page.name]
            item = self._gradebook_item(member.id)
            is_closed = item.get("gradeislocked") or item.get("gradeisoverridden")
            is_hidden = is_held or item.get("gradeishidden")
            return Posted(
                _score_in(grade),
                pages,
                None if is_hidden is None else not is_hidden,
                "Locked or overridden in Moodle's gradebook" if is_closed else "",
                unread,
            )

    def _feedback(self, member: Member, status: Row, is_fresh: bool) -> tuple[Row, list[Row]]:
        """The latest attempt's grade and feedback, or the graded one's if a later one is empty."""
        feedback = status.get("feedback") or {}
        if not (grade := feedback.get("grade")):
            if is_fresh:
                self._read_grades()
            grade = self._grades.get(member.id, {})
        if _score_in(grade) is None:
            for it in _earlier_attempts(status):
                if it["attemptnumber"] + 1 >= member.attempt and "grade" in it:
                    return it["grade"], it.get("feedbackplugins", [])
        return grade, feedback.get("plugins", [])

    def _read_grades(self) -> None:
        """Read the grades that changed since the last reading.

        Only this list has unreleased ones.
        """
        with self._reading_grades:
            # A row with no grade may carry the submission's time in place of its own.
            graded = (row for row in self._grades.values() if _score_in(row) is not None)
            newest = max((row["timemodified"] for row in graded), default=0)
            for row in self._list("grades", "mod_assign_get_grades", since=max(newest - 60, 0)):
                self._grades[str(row["userid"])] = row

    def _is_held(self, status: Row) -> bool:
        """Moodle then keeps the feedback from its web services, even for a teacher."""
        return self._settings["markingworkflow"] and _workflow_state(status) != "released"

    def _holds(self, grade: Row, page: Page) -> bool:
        url = f"{self._context}assignfeedback_file/feedback_files/{grade['id']}/{page.name}"
        try:
            return bool(self.download(RemoteFile(page.name, "", len(page.content), url)))
        except Hiccup:
            raise
        except Refused:
            return False

    def _gradebook_item(self, id: str) -> Row:
        if id not in self._gradebook:
            self._gradebook[id] = {}
            with suppress(Refused):  # A site may keep this report from TAs.
                report = self._call(
                    "gradereport_user_get_grade_items", courseid=self._module["course"], userid=id
                )
                for item in (it for user in report["usergrades"] for it in user["gradeitems"]):
                    if item.get("cmid") == self._module["id"] and not item.get("outcomeid"):
                        self._gradebook[id] = item
        return self._gradebook[id]

    def send(self, member: Member, score: float, page: Page) -> None:
        """A save replaces the comment, the files and the workflow's state, so each is sent back."""
        status, data = self._statuses[member.id], dict[str, Any]()
        with self._expecting_replies():
            plugins = (status.get("feedback") or {}).get("plugins", [])
            if self._takes_comments and not self._is_held(status):
                comments = [it for it in plugins if it["type"] == "comments"]
                texts = [field["text"] for it in comments for field in it.get("editorfields", [])]
                data["assignfeedbackcomments_editor"] = {"text": "".join(texts), "format": 1}
            if self.takes_pages:
                others = [it for it in files_in({"plugins": plugins}) if not is_page(it.name)]
                files = {f"/{file.name}": self.download(file) for file in others}
                data["files_filemanager"] = self._draft_of(files | {f"/{page.name}": page.content})
            state = _workflow_state(status) if self._settings["markingworkflow"] else ""
        whose = {"assignmentid": self._id, "userid": member.id, "attemptnumber": -1}
        grade = {"grade": f"{score:.2f}", "workflowstate": state, "plugindata": data}
        try:
            with self.connection.once():  # A save may open a new attempt.
                self._call("mod_assign_save_grade", **whose, **grade, addattempt=0, applytoall=0)
        except _Fault as fault:
            # That is how Moodle fails to erase a comment that was not sent back.
            if fault.code != "dmlwriteexception" or not self._is_held(status):
                raise
            raise Refused(
                "They have an unreleased comment, which a save would erase. Release their grade "
                "in Moodle first, or enter it by hand."
            ) from None

    def _status(self, id: str) -> Row:
        return self._call("mod_assign_get_submission_status", assignid=self._id, userid=id)

    def _call(self, function: str, **arguments: Any) -> Any:
        """The token travels in a request's body, so that no server's log holds it."""
        token = self.connection.token
        fields = {"wstoken": token, "wsfunction": function, "moodlewsrestformat": "json"}
        # A comment must come as it is stored, to be sent back unchanged.
        if function == "mod_assign_get_submission_status":
            fields |= {"moodlewssettingraw": "1", "moodlewssettingfileurl": "0"}
        return self._post("rest/server.php", fields | dict(_flat("", arguments)))

    def _draft_of(self, files: Mapping[str, bytes]) -> int:
        """Upload files, by path, to a new draft area, and return its id."""
        item = 0
        for path, content in files.items():
            folder, _, name = path.rpartition("/")
            fields = {"token": self.connection.token, "itemid": str(item), "filepath": f"{folder}/"}
            with self.connection.once():
                (stored,) = self._post("upload.php", fields, {"file": (name, content)})
            if "itemid" not in stored:
                raise Refused(
                    f"Moodle did not take {name} ({stored.get('error')}). Its {len(content):,} "
                    "bytes may be past the site's limit for uploads."
                )
            item = stored["itemid"]
        return item

    def _post(self, path: str, fields: dict[str, str], files: Any = None) -> Any:
        with self._expecting_replies():
            response = self.connection.post(f"{self._root}/{path}", fields, files=files)
            if response.status_code == 403 and not response.content:
                raise UserError(_ADVICE["enablewsdescription"])
            reply = response.json()
        self._raise_any(reply)
        return reply

    def _raise_any(self, reply: Any) -> None:
        """Moodle reports an error in the body, with HTTP 200."""
        if not isinstance(reply, dict) or not (code := reply.get("errorcode")):
            return
        if code in ("invalidtoken", "accessexception"):
            raise self.refused_token()
        raise _Fault(code, str(reply.get("message") or reply.get("error"))[:200].rstrip("."))


def _flat(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Nested arguments as PHP reads them, such as `plugindata[files_filemanager]`."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{name}[{key}]" if name else str(key), inner)
    else:
        yield name, str(value)


def _score_in(grade: Row) -> float | None:
    score = float(grade.get("grade") or -1)
    return score if score >= 0 else None


def _workflow_state(status: Row) -> str:
    return status["lastattempt"]["gradingstatus"]


def _earlier_attempts(status: Row) -> list[Row]:
    """The attempts before the latest, the newest first."""
    return sorted(status.get("previousattempts", []), key=lambda it: -it["attemptnumber"])


def files_in(row: Row) -> list[RemoteFile]:
    """The files of a submission, or of feedback. Online text counts where there is no file."""
    plugins = {plugin["type"]: plugin for plugin in row.get("plugins", [])}
    files = [
        RemoteFile(
            f"{it['filepath']}{it['filename']}".lstrip("/"),
            f"{row.get('id')} {it['timemodified']}",
            it["filesize"],
            it["fileurl"],
        )
        for area in plugins.get("file", {}).get("fileareas", [])
        for it in area.get("files", [])
    ]
    text = "".join(it["text"] for it in plugins.get("onlinetext", {}).get("editorfields", []))
    return files or ([typed_file("onlinetext.html", text)] if text else [])
