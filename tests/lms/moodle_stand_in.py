"""One assignment of a Moodle 4.5, as the mobile service shows it to a teacher's token."""

import itertools
import mimetypes
import re
import time
from dataclasses import dataclass, field
from datetime import datetime
from types import SimpleNamespace as Row
from urllib.parse import quote

from flask import Response, jsonify, redirect, request
from lms.moodle_protocol import EDITOR, ERRORS, FUNCTIONS, Refusal, parameters, require, validated
from lms.stand_in import DUE, StandIn

COURSE, CMID, ASSIGN, CONTEXT, TEACHER = range(70001, 70006)
SUBMITTED, FEEDBACK = "assignsubmission_file/submission_files", "assignfeedback_file/feedback_files"


def _stamp(moment):
    return int(moment.timestamp()) if moment else 0


def _warning(item, itemid, code, message):
    return {"item": item, "itemid": itemid, "warningcode": code, "message": message}


def _shown(row, names):
    return {name: getattr(row, name) for name in names.split()}


@dataclass
class Moodle(StandIn):
    title: str = "HW2"
    points: int = 100
    """Negative is a scale, of three steps."""
    due: datetime | None = DUE
    is_team: bool = False
    is_hidden: bool = False
    is_anonymous: bool = False
    takes_feedback_files: bool = True
    takes_comments: bool = True
    late_percent: int = 0
    redirects_files: bool = False
    is_editing_teacher: bool = False
    reopen_method: str = "manual"
    """Or "automatic", or "untilpass" with half of the points to pass."""
    max_attempts: int = -1
    own_groups: tuple[str, ...] = ()
    """With any, the groups are separate, and the token's owner is in only these."""
    filtered_out: set[int] = field(default_factory=set)
    """Those whom the filters that the teacher last set on the grading table leave out."""

    def __post_init__(self):
        self._ids, self._token_state = itertools.count(90001), "valid"
        self._submissions, self._grades, self._flags, self._drafts = {}, {}, {}, {}
        self._gradebook, self._locked, self._stored, self._groups = {}, set(), {}, {}

    @property
    def url(self):
        return f"{self._root}/mod/assign/view.php?id={CMID}"

    def hand_in(self, id, files, at, is_draft=False):
        if self._submission(self._owner(id)).status == "submitted":
            self.reopen(id)
        row = self._set_status(id, "draft" if is_draft else "submitted", _stamp(at))
        row.files = {f"/{name}": data for name, data in files.items()}

    def reopen(self, id):
        number = self._submission(self._owner(id)).attemptnumber + 1
        self._set_status(id, "reopened", int(time.time()), number)

    def set_grade(self, id, score):
        grade = self._grade(id)
        grade.grade, grade.timemodified = -1 if score is None else score, int(time.time())
        grade.grader, self._gradebook[id] = TEACHER + 1, score

    def add_comment(self, id, text, files=None):
        """Moodle has one comment for an attempt, so a second replaces the first."""
        grade = self._grade(id)
        if text:  # Files that are sent in a batch leave no trace on the grade.
            grade.comment, grade.grader, grade.timemodified = text, TEACHER + 1, int(time.time())
        grade.files |= {f"/{name}": data for name, data in (files or {}).items()}

    def grade_of(self, id):
        """What the gradebook has, or will have once the grade is no longer held back."""
        return self._gradebook.get(id)

    def pages_of(self, id):
        """Of every attempt, released or not."""
        return [(path[1:], data) for g in self._grades_of(id) for path, data in g.files.items()]

    def comments_of(self, id):
        return [grade.comment for grade in self._grades_of(id) if grade.comment]

    def state_of(self, id):
        return self._flags[id].workflowstate if id in self._flags else ""

    def set_state(self, id, state):
        self._flag(id).workflowstate = state

    def lock_grade(self, id):
        self._locked.add(id)

    def expire_token(self):
        self._token_state = "accessexception"

    def renew_token(self):
        self._token_state = "valid"

    def action(self, server):
        function = request.values.get("wsfunction", "")
        if server == "storage" or "/pluginfile.php" in request.path:
            return "download"
        if request.path.endswith("/upload.php"):
            return "upload"
        if function.startswith("mod_assign_save_grade"):
            return "save"
        return "list" if function == "mod_assign_get_submissions" else "other"

    def routes(self, lms, storage):
        for path, view in [
            ("rest/server.php", self._rest),
            ("upload.php", self._upload),
            ("pluginfile.php/<int:context>/<part>/<area>/<int:item>/<path:name>", self._download),
        ]:
            lms.add_url_rule(f"/moodle/webservice/{path}", view_func=view, methods=["GET", "POST"])
        lms.register_error_handler(Refusal, self._refuse)
        storage.add_url_rule("/<key>", "stored", lambda key: self._stored[key])

    # Requests

    @property
    def _root(self):
        return f"{self.origins['lms']}/moodle"

    def _authenticate(self, name):
        require(name == "wstoken" or name in request.values, "missingparam")
        require(request.values.get(name) == self.token, "invalidtoken")
        if (state := self._token_state) != "valid":
            self._token_state = "invalidtoken"  # An expired token is deleted at its first use.
            raise Refusal(state)

    def _refuse(self, refusal):
        code = refusal.args[0]
        exception, message = ERRORS[code]
        if request.path.endswith("/server.php"):
            return self._reply({"exception": exception, "errorcode": code, "message": message})
        body = {"error": message, "errorcode": code, "stacktrace": None, "debuginfo": None}
        return body | {"reproductionlink": None}, 404 if code == "filenotfound" else 200

    def _reply(self, body):
        if request.values.get("moodlewsrestformat") == "json":
            return jsonify(body)
        return Response('<?xml version="1.0" encoding="UTF-8" ?><RESPONSE/>', mimetype="text/xml")

    def _rest(self):
        self._authenticate("wstoken")
        sent = parameters()
        function = sent.pop("wsfunction", "")
        require(function, "invalidparameter")
        require(function in FUNCTIONS, "invalidrecord")
        general = r"wstoken|moodlewsrestformat|moodlewssetting(raw|fileurl|filter|lang|timezone)"
        sent = {key: value for key, value in sent.items() if not re.fullmatch(general, key)}
        given = validated(FUNCTIONS[function], sent)
        assign = given.pop("assignid", given.pop("assignmentid", ASSIGN))
        require(assign == ASSIGN, "invalidrecord")
        return self._reply(getattr(self, "_" + function.split("_", 2)[2])(**given))

    def _upload(self):
        self._authenticate("token")
        item = max(request.values.get("itemid", 0, type=int), 0) or next(self._ids)
        folder, draft = request.values.get("filepath", "/"), self._drafts.setdefault(item, {})
        results = []
        for file in (files[-1] for files in request.files.listvalues()):
            name = re.sub(r"""[\x00-\x1f&<>"`|':]""", "", re.split(r"[/\\]", file.filename)[-1])
            data, result = file.read(), {"filename": name, "filepath": folder}
            if folder + name in draft:
                result |= {"errortype": "filenameexist", "size": len(data)}
                result |= {"error": f"File name already exists: {name}"}
            else:
                draft[folder + name] = data
                result |= {"component": "user", "filearea": "draft", "itemid": item}
                result |= {"contextid": CONTEXT + 100, "userid": TEACHER, "filesize": len(data)}
            results.append(result)
        return jsonify(results)

    def _download(self, context, part, area, item, name):
        self._authenticate("token")
        rows = {SUBMITTED: self._submissions, FEEDBACK: self._grades}.get(f"{part}/{area}", {})
        files = next((row.files for row in rows.values() if row.id == item), {})
        require(context == CONTEXT and f"/{name}" in files, "filenotfound")
        if not self.redirects_files:
            return Response(files[f"/{name}"], mimetype=self._mimetype(name))
        self._stored[key := str(next(self._ids))] = files[f"/{name}"]
        return redirect(f"{self.origins['storage']}/{key}?signature=synthetic", 303)

    # Records. A submission's owner is (user id, 0) or (0, group id); (0, 0) is the default group.

    def _person(self, id, code="usernotincourse"):
        require(found := [person for person in self.people if person.id == id], code)
        return found[0]

    def _number(self, id):
        return 81999 - self.people.index(self._person(id))

    def _group(self, id):
        name = next((person.group for person in self.people if person.id == id), "")
        return self._groups.setdefault(name, 82001 + len(self._groups)) if name else 0

    def _owner(self, id):
        return (0, self._group(id)) if self.is_team else (id, 0)

    def _team(self, id):
        return [p.id for p in self.people if self._owner(p.id) == self._owner(id)] or [id]

    def _attempts(self, owner):
        return [row for key, row in sorted(self._submissions.items()) if key[0] == owner]

    def _submission(self, owner, number=-1):
        """Moodle makes the row that it does not find, even in calls that only read."""
        if number < 0:
            number = max((row.attemptnumber for row in self._attempts(owner)), default=0)
        if (owner, number) not in self._submissions:
            row = Row(id=next(self._ids), userid=owner[0], groupid=owner[1], attemptnumber=number)
            row.status, row.files, row.timestarted = "new", {}, None
            row.timecreated = row.timemodified = int(time.time())
            self._submissions[owner, number] = row
        return self._submissions[owner, number]

    def _set_status(self, id, status, at, number=-1):
        shared = self._submission(self._owner(id), number)
        own = [self._submission((member, 0), shared.attemptnumber) for member in self._team(id)]
        for row in [shared, *own]:
            row.status, row.timemodified, row.timecreated = status, at, min(at, row.timecreated)
        return shared

    def _grades_of(self, id):
        return [row for key, row in sorted(self._grades.items()) if key[0] == id]

    def _grade(self, id, number=-1, create=True):
        submission = self._submission(self._owner(id), number)
        key = (id, submission.attemptnumber)
        if create and key not in self._grades:
            row = Row(id=next(self._ids), userid=id, attemptnumber=key[1], grade=-1, grader=-1)
            row.timecreated, row.timemodified = int(time.time()), submission.timemodified
            row.comment, row.files, self._grades[key] = "", {}, row
        return self._grades.get(key)

    def _flag(self, id):
        row = Row(id=next(self._ids), userid=id, locked=0, mailed=2, allocatedmarker=0)
        row.workflowstate, row.extensionduedate = "", _stamp(self._person(id).extension)
        return self._flags.setdefault(id, row)

    def _is_held(self, id):
        return self.is_hidden and self.state_of(id) != "released"

    def _published(self, id):
        return None if self.is_anonymous or self._is_held(id) else self._gradebook.get(id)

    def _grading_status(self, id):
        if self.is_hidden:
            return self.state_of(id) or "notmarked"
        grade = self._grade(id or TEACHER, create=False)  # A group's row is asked about user 0.
        return "graded" if grade and grade.grade >= 0 else "notgraded"

    # Shapes

    def _mimetype(self, name):
        return mimetypes.guess_type(name)[0] or "document/unknown"

    def _file_plugin(self, title, area, row):
        base = f"{self._root}/webservice/pluginfile.php/{CONTEXT}/{area}/{row.id}"
        files = []
        for path, data in sorted(row.files.items()):
            folder, _, name = path.rpartition("/")
            file = {"filename": name, "filepath": f"{folder}/", "filesize": len(data)}
            file |= {"fileurl": base + quote(path), "timemodified": row.timemodified}
            files.append(file | {"mimetype": self._mimetype(name), "isexternalfile": False})
        areas = [{"area": area.split("/")[1], "files": files}]
        return {"type": "file", "name": title, "fileareas": areas}

    def _show_submission(self, row):
        shown = _shown(row, "id userid attemptnumber timecreated timemodified timestarted status")
        plugins = [self._file_plugin("File submissions", SUBMITTED, row)]
        plugins.append({"type": "comments", "name": "Submission comments"})
        return shown | {"groupid": row.groupid, "plugins": plugins}

    def _show_grade(self, row):
        shown = _shown(row, "id userid attemptnumber timecreated timemodified grader")
        return shown | {"grade": f"{row.grade:.5f}"}

    def _feedback_plugins(self, row):
        text, format, title = row.comment, 0, "Feedback comments"  # The stored format is not told.
        if text and request.values.get("moodlewssettingfileurl", "1") not in ("0", "false"):
            base = f"{self._root}/webservice/pluginfile.php/{CONTEXT}/assignfeedback_comments"
            text = text.replace("@@PLUGINFILE@@", f"{base}/feedback/{row.id}")
        if text and request.values.get("moodlewssettingraw", "0") in ("0", "false"):
            text, format = text.replace("\n", "<br />\n"), 1
        editor = {"name": "comments", "description": title, "text": text, "format": format}
        comments = {"type": "comments", "name": title, "editorfields": [editor]}
        comments["fileareas"] = [{"area": "feedback", "files": []}]
        files = self._file_plugin("File feedback", FEEDBACK, row)
        return [comments] * self.takes_comments + [files] * self.takes_feedback_files

    def _show_participant(self, person):
        own = (self._attempts((person.id, 0)) or [None])[-1]
        grade = own and self._grades.get((person.id, own.attemptnumber))
        status = own.status if own else ""
        is_fresh = status == "submitted" and (not grade or own.timemodified >= grade.timemodified)
        name = f"Participant {self._number(person.id)}" if self.is_anonymous else person.name
        shown = {"id": person.id, "fullname": name, "submitted": status == "submitted"}
        shown |= {"requiregrading": is_fresh, "grantedextension": bool(person.extension)}
        if self.is_team and person.group:
            shown |= {"groupid": self._group(person.id), "groupname": person.group}
        return shown | {"submissionstatus": status}

    def _listing(self, ids, key, rows, noun):
        found = [{"assignmentid": ASSIGN, key: rows}] if rows and ASSIGN in ids else []
        missing = [id for id in ids if id != ASSIGN or not rows]
        warnings = [_warning("assignment", id, "3", f"No {noun} found") for id in missing]
        return {"assignments": found, "warnings": warnings}

    # Functions, each named as in FUNCTIONS without the first two words

    def _get_course_module(self, cmid):
        require(cmid == CMID, "invalidrecord")
        module = {"id": CMID, "course": COURSE, "module": 1, "name": self.title}
        module["groupmode"] = int(bool(self.own_groups))
        module |= {"modname": "assign", "instance": ASSIGN, "groupingid": 0, "completion": 0}
        if self.is_editing_teacher:
            module |= {"grade": self.points, "visible": 1, "advancedgrading": []}
            module["advancedgrading"].append({"area": "submissions", "method": None})
        return {"cm": module, "warnings": []}

    def _get_activity_allowed_groups(self, cmid):
        ids = {self._group(p.id): p.group for p in self.people if p.group in self.own_groups}
        groups = [{"id": id, "name": name} for id, name in ids.items()]
        return {"groups": groups, "canaccessallgroups": False, "warnings": []}

    def _get_assignments(self, courseids=(COURSE,), **_):
        plugins = [("assignsubmission", "file")]
        plugins += [("assignfeedback", "comments")] * self.takes_comments
        plugins += [("assignfeedback", "file")] * self.takes_feedback_files
        on = {"name": "enabled", "value": "1"}
        shown = {"id": ASSIGN, "cmid": CMID, "course": COURSE, "name": self.title}
        shown |= {"duedate": _stamp(self.due), "grade": self.points, "submissiondrafts": 1}
        shown |= {"teamsubmission": int(self.is_team), "blindmarking": int(self.is_anonymous)}
        shown |= {"markingworkflow": int(self.is_hidden), "sendstudentnotifications": 1}
        shown |= {"attemptreopenmethod": self.reopen_method, "maxattempts": self.max_attempts}
        shown |= {"configs": [{"plugin": name, "subtype": kind} | on for kind, name in plugins]}
        off = """nosubmissions allowsubmissionsfromdate cutoffdate gradingduedate revealidentities
            requireallteammemberssubmit teamsubmissiongroupingid preventsubmissionnotingroup
            markingallocation markinganonymous hidegrader timelimit timemodified"""
        shown |= dict.fromkeys(off.split(), 0) | ({"gradepenalty": 1} if self.late_percent else {})
        course = {"id": COURSE, "fullname": "Synthetic", "shortname": "SYN101", "timemodified": 0}
        message = "User is not enrolled or does not have requested capability"
        warnings = [_warning("course", id, "2", message) for id in courseids if id != COURSE]
        courses = [course | {"assignments": [shown]}] * (COURSE in courseids)
        return {"courses": courses, "warnings": warnings}

    def _list_participants(self, groupid, filter, skip=0, limit=0, onlyids=0, tablesort=0, **_):
        rows, allowed = [], self._get_activity_allowed_groups(CMID)["groups"]
        require(not self.own_groups or groupid in [it["id"] for it in allowed], "notingroup")
        for person in sorted(self.people, key=lambda p: (p.name.split()[::-1], p.id)):
            row = self._show_participant(person)
            row["recordid"] = self._number(person.id) if self.is_anonymous else -1
            if not (self.is_anonymous or onlyids):
                first, _, last = person.name.rpartition(" ")
                row |= {"firstname": first, "lastname": last, "email": person.email}
                if not self.own_groups:  # Only those who may see all groups are told of them.
                    row["groups"] = [{"id": 1, "name": name} for name in person.sections]
            if groupid in (0, self._group(person.id)) and filter.lower() in row["fullname"].lower():
                rows += [] if tablesort and person.id in self.filtered_out else [row]
        return rows[skip:][: limit or None]

    def _get_participant(self, userid, embeduser=0):
        person = self._person(userid)
        require(userid not in self.filtered_out, "userisfilteredout")
        due = person.due or self.due
        shown = self._show_participant(person) | {"blindmarking": self.is_anonymous}
        shown |= {"duedate": _stamp(due), "duedatestr": f"{due:%d %B %Y, %I:%M %p}" if due else ""}
        if embeduser and not self.is_anonymous:
            shown["user"] = {"id": userid, "fullname": person.name, "email": person.email}
        return shown | {"allowsubmissionsfromdate": 0, "cutoffdate": 0}

    def _get_submissions(self, assignmentids, status="", since=0, before=0):
        if ASSIGN not in assignmentids:
            return {"assignments": [], "warnings": []}
        rows = [self._submission(owner) for owner in dict.fromkeys(k[0] for k in self._submissions)]
        rows = [row for row in rows if since <= row.timemodified <= (before or row.timemodified)]
        rows = [row for row in rows if status in ("", row.status)]
        warnings = [] if rows else [_warning("module", ASSIGN, "3", "No submissions found")]
        if self.is_team:  # Members' own rows count as the default group's, so they show with it.
            rows = [row for row in rows if row.groupid in {self._group(p.id) for p in self.people}]
        shown = [self._show_submission(row) for row in rows]
        shown = [row | {"gradingstatus": self._grading_status(row["userid"])} for row in shown]
        found = [{"assignmentid": ASSIGN, "submissions": shown}]
        return {"assignments": found, "warnings": warnings}

    def _get_user_flags(self, assignmentids):
        flags = [self._flag(p.id) for p in self.people if p.extension or p.id in self._flags]
        return self._listing(assignmentids, "userflags", list(map(vars, flags)), "user flags")

    def _get_grades(self, assignmentids, since=0):
        # Joined to the user's own latest submission, which a team's member may not have.
        own = [row for p in self.people for row in self._attempts((p.id, 0))[-1:]]
        grades = [self._grades.get((row.userid, row.attemptnumber)) for row in own]
        rows = [self._show_grade(row) for row in grades if row and row.timemodified >= since]
        return self._listing(assignmentids, "grades", rows, "grades")

    def _get_grade_items(self, courseid, userid=0, groupid=0):
        require(courseid == COURSE, "invalidrecord")
        users = []
        for person in [self._person(userid, "invalidrecord")] if userid else self.people:
            item = {"itemname": self.title, "itemtype": "mod", "itemmodule": "assign", "cmid": CMID}
            item |= {"iteminstance": ASSIGN, "graderaw": self._published(person.id)}
            item |= {"gradeislocked": person.id in self._locked, "gradeisoverridden": False}
            item |= {"gradeishidden": False, "locked": False}
            user = {"courseid": COURSE, "userid": person.id, "userfullname": person.name}
            users.append(user | {"gradeitems": [item]})
        return {"usergrades": users, "warnings": []}

    def _get_submission_status(self, userid=0, groupid=0):
        result = {"assignmentdata": {"attachments": {"intro": []}}, "warnings": []}
        if userid in (0, TEACHER):
            return result
        extension, owner = self._person(userid, "invalidrecord").extension, self._owner(userid)
        grade, score = self._grade(userid, create=False), self._published(userid)
        last = {"submissionsenabled": True, "locked": False, "blindmarking": self.is_anonymous}
        last["graded"] = bool(grade and grade.grade >= 0)
        last["extensionduedate"] = _stamp(extension) or (0 if userid in self._flags else None)
        last["gradingstatus"] = self._grading_status(userid)
        last["usergroups"] = [group] if (group := self._group(userid)) else []
        for key, whose in [("submission", (userid, 0)), ("teamsubmission", (0, group))]:
            if rows := self._attempts(whose):
                last[key] = self._show_submission(rows[-1]) | {"assignment": ASSIGN, "latest": 1}
        result["lastattempt"] = last | ({"submissiongroup": group} if owner[1] else {})
        # This is the student's view: unreleased feedback is kept from the teacher too.
        has_feedback = grade and (grade.comment or grade.files) and not self._is_held(userid)
        if has_feedback or score is not None:
            text = None if score is None else f"{score:.2f}&nbsp;/&nbsp;{self.points:.2f}"
            result["feedback"] = {"gradefordisplay": text, "gradeddate": text and int(time.time())}
            if grade:
                result["feedback"]["grade"] = self._show_grade(grade) | {"assignment": ASSIGN}
                result["feedback"]["plugins"] = self._feedback_plugins(grade)
        for row in reversed(self._attempts(owner)[:-1]):
            attempt = {"attemptnumber": row.attemptnumber, "submission": self._show_submission(row)}
            if old := self._grades.get((userid, row.attemptnumber)):
                attempt["grade"] = self._show_grade(old)
                attempt["feedbackplugins"] = self._feedback_plugins(old)
            result.setdefault("previousattempts", []).append(attempt)
        return result

    def _save_grade(self, applytoall, userid, attemptnumber, addattempt, **sent):
        self._person(userid, "invalidrecord")
        latest = self._submission(self._owner(userid)).attemptnumber
        number = latest if applytoall and attemptnumber < 0 else attemptnumber
        for id in self._team(userid) if applytoall else [userid]:
            row = self._grade(id, number)
            if not self._apply(row, addattempt, **sent) or row.attemptnumber < latest:
                continue
            if id not in self._locked:
                self._gradebook[id] = None if row.grade == -1 else row.grade
            has_failed = (score := self._published(id)) is not None and score < self.points / 2
            reopens = {"automatic": True, "untilpass": has_failed, "manual": addattempt}
            if reopens[self.reopen_method] and not 0 < self.max_attempts <= latest + 1:
                self._set_status(id, "reopened", int(time.time()), latest + 1)

    def _apply(self, row, addattempt, grade, workflowstate, plugindata=None, **_):
        """Whether the grade was written. The caller of the service is not told."""
        plugindata, before = plugindata or {}, (row.comment, row.files)
        if row.userid in self._locked:
            grade = row.grade
        else:
            self.set_state(row.userid, workflowstate)
        if self.takes_comments:
            # Moodle tries to erase a comment that is not sent, and the null format is refused.
            require(EDITOR in plugindata or not row.comment, "dmlwriteexception")
            row.comment = plugindata.get(EDITOR, {}).get("text", "")
        if self.takes_feedback_files and (draft := plugindata.get("files_filemanager")):
            row.files = dict(self._drafts.get(draft, {}))
        if not self._is_held(row.userid):
            self._flag(row.userid).mailed = 0  # The student will be notified.
        is_valid = grade == -1 or 0 <= grade <= (self.points if self.points > 0 else 3)
        is_idle = grade == row.grade == -1 and before == (row.comment, row.files) and not addattempt
        if is_idle or not is_valid:
            return False
        row.grade, row.grader, row.timemodified = round(grade, 5), TEACHER, int(time.time())
        return True
