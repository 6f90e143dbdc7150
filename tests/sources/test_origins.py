"""What can be said of an assignment's files without loading the assignment."""

import json
import subprocess
import sys

from support import write_files
from ta_desk import Desk

from autograder._sources import SourceOptions, changes_since, grade_arguments, open_source

ASK = """
import json, sys
from autograder._sources import changes_since, grade_arguments
origin = json.loads(sys.argv[1])
loaded = lambda: sorted({"numpy", "otter", "assignments"} & sys.modules.keys())
print(json.dumps([changes_since(origin, "hw"), grade_arguments(origin, "hw"), loaded()]))
"""


def asked_afresh(origin):
    return json.loads(subprocess.check_output([sys.executable, "-c", ASK, json.dumps(origin)]))


def test_a_changed_course_is_noticed_without_its_code_or_numpy(tmp_path):
    desk = Desk(tmp_path)
    with open_source("hw", SourceOptions(course=tmp_path), [], tmp_path / "out", None) as source:
        origin = source.origin
    assert changes_since(origin, "hw") == []
    desk.edit(more="raise SystemExit")
    said = f"The course in {tmp_path} has changed: assignments/hw/assignment.py."
    assert asked_afresh(origin) == [[said], ["hw", "--course", str(tmp_path)], []]


def test_the_newest_zip_takes_the_place_of_one_that_is_gone(tmp_path):
    write_files(tmp_path, {"hw-autograder_2.zip": b"second", "hw-autograder_3.zip": b"third"})
    first, newest = (str(tmp_path / f"hw-autograder_{number}.zip") for number in (1, 3))
    origin = {"kind": "otter", "path": first, "files": {"hw-autograder_1.zip": "0" * 16}}
    said = f"The assignment has been made again: {newest}."
    assert asked_afresh(origin) == [[said], [newest], []]


def test_an_unknown_place_gets_a_placeholder():
    for kind, arguments in {"course": ["hw", "--course", "COURSE"], "otter": ["OTTER.zip"]}.items():
        origin = {"kind": kind, "path": "", "files": {}}
        assert (changes_since(origin, "hw"), grade_arguments(origin, "hw")) == ([], arguments)
