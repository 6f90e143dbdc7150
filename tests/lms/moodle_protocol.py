"""How Moodle reads a call to its web services, and the errors by which it refuses one."""

import re

from flask import request

EDITOR = "assignfeedbackcomments_editor"
ERRORS = {
    "invalidtoken": ("core\\exception\\moodle_exception", "Invalid token - token not found"),
    "accessexception": ("webservice_access_exception", "Access control exception"),
    "invalidparameter": (
        "core\\exception\\invalid_parameter_exception",
        "Invalid parameter value detected",
    ),
    "invalidrecord": ("dml_missing_record_exception", "Can't find data record in database."),
    "dmlwriteexception": ("dml_write_exception", "Error writing to database"),
    "usernotincourse": ("core\\exception\\moodle_exception", "This user is not in this course!"),
    "userisfilteredout": (
        "core\\exception\\moodle_exception",
        "This user does not match filters and table preferences!",
    ),
    "notingroup": ("core\\exception\\moodle_exception", "You need to be part of a group"),
    "missingparam": ("", "A required parameter (token) was missing"),
    "filenotfound": ("", "Sorry, the requested file could not be found"),
}

# A parameter is a pattern and a conversion, a list of one parameter, or a dict. "?" is optional.
INT, BOOL = (r"0|-?[1-9]\d*", int), (r"[01]", int)
FLOAT = (r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", float)
ALPHA, RAW = (r"[A-Za-z]*", str), (r"(?s).*", str)
IDS = {"assignmentids": [INT]}
GRADE = {"userid": INT, "grade": FLOAT, "attemptnumber": INT, "addattempt": BOOL}
GRADE |= {"workflowstate": ALPHA, "advancedgradingdata?": {}}
GRADE |= {"plugindata?": {f"{EDITOR}?": {"text": RAW, "format": INT}, "files_filemanager?": INT}}
PAGING = {"skip?": INT, "limit?": INT, "onlyids?": BOOL, "includeenrolments?": BOOL}
COURSES = {"courseids?": [INT], "capabilities?": [RAW], "includenotenrolledcourses?": BOOL}
FUNCTIONS = {
    "core_course_get_course_module": {"cmid": INT},
    "core_group_get_activity_allowed_groups": {"cmid": INT, "userid?": INT},
    "gradereport_user_get_grade_items": {"courseid": INT, "userid?": INT, "groupid?": INT},
    "mod_assign_get_assignments": COURSES,
    "mod_assign_list_participants": {"assignid": INT, "groupid": INT, "filter": RAW}
    | {**PAGING, "tablesort?": BOOL},
    "mod_assign_get_participant": {"assignid": INT, "userid": INT, "embeduser?": BOOL},
    "mod_assign_get_submissions": IDS | {"status?": ALPHA, "since?": INT, "before?": INT},
    "mod_assign_get_user_flags": IDS,
    "mod_assign_get_grades": IDS | {"since?": INT},
    "mod_assign_get_submission_status": {"assignid": INT, "userid?": INT, "groupid?": INT},
    "mod_assign_save_grade": {"assignmentid": INT, "applytoall": BOOL} | GRADE,
}


class Refusal(Exception):
    """Its argument is a key of ERRORS."""


def require(condition, code):
    if not condition:
        raise Refusal(code)


def validated(spec, value):
    require(isinstance(value, str if isinstance(spec, tuple) else dict), "invalidparameter")
    if isinstance(spec, tuple):
        require(re.fullmatch(spec[0], value), "invalidparameter")
        return spec[1](value)
    if isinstance(spec, list):
        return [validated(spec[0], item) for item in value.values()]
    known = {key.rstrip("?"): inner for key, inner in spec.items()}
    require({k for k in spec if k[-1] != "?"} <= value.keys() <= known.keys(), "invalidparameter")
    return {key: validated(known[key], item) for key, item in value.items()}


def parameters():
    """Nest `a[0][b]` as PHP does: a repeated key overwrites, and the 1001st variable is lost."""
    root = {}
    for source in (request.args, request.form):
        for key, value in list(source.items(multi=True))[:1000]:
            node, names = root, key.replace("]", "").split("[")
            for name in names[:-1]:
                node = node.setdefault(name or str(len(node)), {})
            node[names[-1] or str(len(node))] = value
    return root
