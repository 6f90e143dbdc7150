"""Strings, integers and a new kind of value, through the audit, the release and the grader."""

import os
import shutil
import subprocess
import sys

import pytest
from support import REPOSITORY, grade, lost, make_course, notebook, run, write_files

REFERENCE = """
    def words(text):
        return text.lower().split()


    def triangle(n):
        return n * (n + 1) // 2
"""
ASSIGNMENT = """
    words = hw.question(solutions.words, points=2)
    words.matches([("A b",), ("C d E",)], public=True)
    words.matches([("One two",), ("Three four Five",)])

    @words.mistake("The words keep their capitals.")
    def capitals(text):
        return text.split()

    triangle = hw.question(solutions.triangle, points=4)
    triangle.matches([(0,), (4,)], public=True)
    triangle.matches([(1000,), (2000,)])

    @triangle.mistake("The sum of no numbers is 0.")
    def one_for_none(n):
        return max(1, n * (n + 1) // 2)
"""
RIGHT = {"words": "text.lower().split()", "triangle": "sum(range(n + 1))"}
ANSWERS = {
    "capitals": ("words", "text.split()"),
    "codes": ("words", "text.encode().hex(' ').split()"),
    "codes-again": ("words", "[f'{ord(letter):x}' for letter in text]"),
    "stems": ("words", "[word[:-1] for word in text.split()]"),
    "one-for-none": ("triangle", "max(1, sum(range(n + 1)))"),
    "one-over": ("triangle", "sum(range(n + 1)) + (n > 9)"),
    "float": ("triangle", "n * (n + 1) / 2"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    course = make_course(folder / "course", REFERENCE, ASSIGNMENT)
    template = "def words(text):\n    return {words}\ndef triangle(n):\n    return {triangle}"
    files = {
        name: notebook(template.format(**RIGHT | {question: code}))
        for name, (question, code) in ANSWERS.items()
    }
    return folder, grade(folder, "hw", files, "--course", course)


def test_a_mistake_of_strings_and_one_that_fails_in_public_alone_are_audited_as_graded(graded):
    folder, results = graded
    assert "passes its audit" in run("audit", "hw", cwd=folder / "course").output
    for name, cause in [("capitals", "capitals"), ("one-for-none", "one_for_none")]:
        answer = results[name]["questions"][ANSWERS[name][0]]
        assert (answer["score"], answer["cause"]["id"]) == (0, f"mistake({cause})")


def test_wrong_lists_of_strings_are_grouped_by_what_they_hold(graded):
    folder, results = graded
    codes, again, stems = (
        results[name]["questions"]["words"]["outputs"] for name in ("codes", "codes-again", "stems")
    )
    assert codes == again != stems
    undiagnosed = (folder / "out/report.html").read_text().partition('id="undiagnosed"')[2]
    assert undiagnosed.count('</b> <span class="name">words</span>') == 2


def test_an_integer_that_is_off_by_one_fails_and_an_equal_float_passes(graded):
    assert (lost(graded[1]["one-over"]), lost(graded[1]["float"])) == ({"triangle"}, set())


BYTES = """
    from ..table import Kind


    class Bytes(Kind):
        tag = noun = "bytes"

        def claims(self, cls):
            return cls is bytes

        def pack(self, value, writer):
            writer.append(value)
            return [len(value)]

        def unpack(self, content, take):
            return bytes(take(*content))
"""


def test_adding_a_kind_takes_one_file(tmp_path):
    shutil.copytree(REPOSITORY / "autograder", tmp_path / "copy/autograder")
    write_files(tmp_path, {"copy/autograder/_checks/values/kinds/raw.py": BYTES})
    assignment = """
        twice = hw.question(solutions.twice, points=1)
        twice.matches([(b"a",), (b"bc",)], public=True)
        twice.matches([(b"def",), (b"g",)])

        @twice.mistake("It is there only once.")
        def once(data):
            return data
    """
    course = make_course(tmp_path / "course", "def twice(data):\n    return data * 2", assignment)
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "copy")}, "cwd": course}
    run("release", "hw", "--out", "out", **options)
    files = {f"times{n}": notebook(f"def twice(data):\n    return data * {n}") for n in (1, 2)}
    results = grade(tmp_path, "hw", files, **options)
    assert results["times2"]["score"] == 1
    assert results["times1"]["questions"]["twice"]["diagnosis"] == "It is there only once."
    program = (
        "import runpy; runpy.run_path('tests/twice.py')['public'].run_check(0, {'twice': bytes})"
    )
    public = subprocess.run(
        [sys.executable, "-c", program], cwd=course / "out/student", capture_output=True, text=True
    )
    assert "AssertionError: It is there only once." in public.stderr
