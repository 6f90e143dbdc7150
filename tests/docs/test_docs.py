"""Runs the commands and the code on each page, as they stand there."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from lms.canvas_stand_in import Canvas
from lms.stand_in import DUE, Person
from marking_app import App
from nbgrader_course import answer, check, write_course
from nginx import free_port, nginx
from otter_courses import assign
from serving_desk import Server
from support import (
    REPOSITORY,
    copy_course,
    handout,
    homework,
    notebook,
    read_results,
    run,
    write_files,
)
from unit_course import GRADESCOPE, WRONG_MEAN, Course

from autograder._adopted.homework import LIMITS

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
# These install, or run this very suite. `.ci/run` runs them.
SET_UP = re.compile(r"(?m)^(make|pip install) .*$")
# These run until they are stopped, so `follow` starts them when the others have ended.
APPS = re.compile(r"(?m)^autograder (mark|serve) (\S+).*$")


def blocks(page, language, section=None):
    text = (REPOSITORY / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


def follow(commands, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    log = folder / "log"
    with log.open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-e", "-c", APPS.sub("", SET_UP.sub("", "".join(commands)))],
            cwd=folder,
            env=os.environ | {"PATH": path} | variables,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert shell.wait() == 0, log.read_text()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    for command, results in APPS.findall("".join(commands)):
        with {"mark": App, "serve": Server}[command](folder / results) as app:
            assert "To do" in app.page().text
    return log.read_text()


@pytest.fixture
def desk(tmp_path):
    """A TA's folder, with a synthetic Canvas download and the sheets that the pages name."""
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as archive:
        archive.writestr("sampleida_4217_901_hw2.ipynb", handout())
        archive.writestr("samplejo_4300_902_hw2.ipynb", "{")
    sheets = {
        "roster.csv": blocks("docs/lms.md", "csv")[0],
        "gradebook.csv": "Student,ID,HW2 (7)\n    Points Possible,,100\nIda,4217,\nJo,4300,\n",
        "worksheet.csv": "Identifier,Email address,Grade,Maximum grade\n"
        "Participant 9,ida@example.edu,,100\n",
    }
    return write_files(tmp_path, sheets)


def test_every_page_with_commands_or_code_has_a_test_here():
    runnable = {page.stem for page in PAGES if blocks(page, "sh") or blocks(page, "python")}
    assert runnable == {
        "README",
        "instructor",
        "ta",
        "lms",
        "authoring",
        "student",
        "grading",
        "recipes",
        "other-tools",
        "term",
        "server",
    }


def test_each_recipe_stands_in_a_course_that_the_tests_run():
    sources = [path.read_text() for path in (REPOSITORY / "tests/courses").glob("*/*/**/*.py")]
    recipes = blocks("docs/recipes.md", "python")
    assert [code for code in recipes if not any(code in source for source in sources)] == []


def write_nbgrader_course(folder):
    def cells(numbers):
        squares = answer("squares", f"def squares(n):\n    return [i**2 for i in {numbers}]")
        return [squares, check("test", "assert squares(1) == [1]\nassert squares(2) == [1, 4]")]

    write_course(folder / "course", cells("range(1, n + 1)"), {"ida": cells("range(n)")})


def test_readme(desk):
    write_nbgrader_course(desk)
    follow(blocks("README.md", "sh"), desk)
    message = read_results(desk / "graded-ps1")["ida"]["questions"]["test"]["message"]
    assert blocks("README.md", "text")[0] in message
    scripts = "".join(path.read_text() for path in (REPOSITORY / ".ci").iterdir())
    for target in re.findall(r"(?m)^make \w+", "".join(blocks("README.md", "sh"))):
        assert target in scripts


def test_the_stated_diagnosis_is_what_a_student_reads(tmp_path):
    (code,), (shown,) = blocks("docs/grading.md", "python"), blocks("docs/grading.md", "text")
    write_files(tmp_path, {"ida.ipynb": handout(nll_gradient=code)})
    follow(["autograder grade hw2 ida.ipynb --out graded"], copy_course(tmp_path))
    message = read_results(tmp_path / "graded")["ida"]["questions"]["nll_gradient"]["message"]
    assert set(shown.splitlines()) - {"..."} <= set(message.splitlines())


def test_instructor(tmp_path):
    solved = notebook(
        "import numpy as np",
        "def centre(X):\n    return X - X.mean(axis=0, keepdims=True)",
        "print(centre(np.array([[1.0, 2, 4], [3, 7, 5]])))",
    )
    write_files(tmp_path, {"solved.ipynb": solved})
    follow(blocks("docs/instructor.md", "sh"), tmp_path)
    assert "centre" in (tmp_path / "my-course/reference/hw5.py").read_text()
    tests = json.loads((tmp_path / "my-course/results.json").read_bytes())["tests"]
    assert sum(test.get("score", 0) for test in tests) == 8


def test_ta(desk):
    copy_course(desk, settings='late=LatePolicy(due="2031-02-03 23:59", zone="UTC")')
    grade, mark = blocks("docs/ta.md", "sh")
    follow([grade, mark], desk)
    marks, extensions = blocks("docs/results.md", "csv")
    write_files(desk / "fall/hw2", {"marks.csv": marks, "extensions.csv": extensions})
    follow([grade], desk)
    canvas, moodle = (
        f"{it} --allow-unmarked" for it in blocks("docs/lms.md", "sh")[1].splitlines()
    )
    follow([canvas], desk)
    assert re.search(r"4217,98\.50?\s+Jo,4300,70", (desk / "upload.csv").read_text())
    follow([moodle], desk)
    assert "ida@example.edu,98.5" in (desk / "upload.csv").read_text()


def test_term(desk):
    run("init", desk / "course")
    shutil.copytree(desk / "course", desk, dirs_exist_ok=True)
    shutil.copy(desk / "submissions.zip", desk / "hw2.zip")
    with zipfile.ZipFile(desk / "hw1.zip", "w") as archive:
        archive.writestr("sampleida_4217_900_hw1.ipynb", notebook("pass"))
    write_files(desk, {"fall/term.toml": blocks("docs/term.md", "toml")[0]})
    first, join, _ = blocks("docs/term.md", "sh")  # test_behind_a_proxy.py has the last.
    said = follow([first, "autograder grade hw3 hw1.zip --out graded/hw3\n", join], desk)
    assert "not graded yet: project" in said
    table = (desk / "fall/term.csv").read_text(encoding="utf-8-sig")
    assert table.startswith("student,name,hw1,hw2,hw3,slip_days_left,percent,section,notes\n4217,")


def test_serving(desk):
    start, publish, *_ = blocks("docs/server.md", "sh")
    follow([start], copy_course(desk))
    with Server(desk / "fall") as server:
        student = server.as_student("4217")
        attempt = student.checked(student.upload(handout(), "hw2").json())
        page = (REPOSITORY / "docs/server.md").read_text()
        keys = [*attempt, *attempt["receipt"], *attempt["result"]]
        assert [key for key in keys if f"`{key}`" not in page] == []
        server.wait_for_the_queue()
        write_files(
            desk, {"fall/hw2/marks.csv": "student,question,points,comment\n4217,written_loss,8,"}
        )
        follow([f"echo y | {publish}"], desk)
        assert "<b>98</b> / 100" in student.get("feedback/hw2").text


def test_server(desk):
    follow(blocks("docs/server.md", "sh", "Installing it"), copy_course(desk))
    assert "https://cs.example.edu/ml/s/" in (desk / "fall/links.csv").read_text()
    (desk / "fall").rename(desk / "old")
    follow(["tar -xf fall.tar.gz\nautograder restore fall --from old"], desk)
    (unit,), (location,) = blocks("docs/server.md", "ini"), blocks("docs/server.md", "nginx")
    term, *flags = re.search(r"ExecStart=\S+ serve (.*)", unit)[1].split()
    port = free_port()
    flags = (
        " ".join(flags).replace("--port 8642", "").replace("cs.example.edu", f"localhost:{port}")
    )
    with (
        Server(desk / term, *flags.split()) as server,
        nginx(location.replace("8642", str(server.port)), port) as proxy,
    ):
        assert server.link in run("mark", desk / term, ok=False).output
        student = server.as_student("4217")
        student.session.verify = proxy.certificate
        assert student.checked(student.upload(handout(), "hw2").json())["counts"]
        server.stop()
        assert student.get().status_code == 502
        logs = proxy.access_log.read_text() + proxy.error_log.read_text() + server.said
        assert student.link.rpartition("/")[2] not in logs


def test_lms(tmp_path):
    *before, push = blocks("docs/lms.md", "sh")[0].splitlines(keepends=True)
    with Canvas([Person(4217, "Synthetic Ida")]) as canvas:
        canvas.hand_in(4217, {"hw2.ipynb": handout()}, DUE)
        variables = {"ASSIGNMENT_URL": canvas.url, "CANVAS_TOKEN": canvas.token}
        follow(before, copy_course(tmp_path), **variables)
        marks = "student,question,points,comment\n4217,written_loss,8,"
        write_files(tmp_path, {"graded/marks.csv": marks})
        follow([f"echo y | {push}"], tmp_path, **variables)
        assert canvas.grade_of(4217) == 98


def test_other_tools(tmp_path):
    solved = assign(tmp_path, ok_format=True).with_name("hw.ipynb")
    shutil.copy(tmp_path / "hw.ipynb", tmp_path / "lab03.ipynb")
    write_nbgrader_course(tmp_path)
    Course(tmp_path, GRADESCOPE).zipped()
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as download:
        download.write(solved, "sampleida_4217_901_lab03.ipynb")
        download.writestr("samplejo_4300_902_stats.py", WRONG_MEAN)
    follow(blocks("docs/other-tools.md", "sh"), tmp_path)
    assert read_results(tmp_path / "graded-lab")["4217"]["score"] == 6
    assert read_results(tmp_path / "graded-ps1")["ida"]["questions"]["test"]["spans"]
    assert read_results(tmp_path / "graded-hw")["4300"]["score"] == 1


def test_the_stated_limits_of_another_tools_assignment_are_the_real_ones():
    stated = dict(re.findall(r"(\w+_(?:seconds|mb))\s+\((\d+)", run("grade", "--help").output))
    assert len(stated) == 4
    assert all(getattr(LIMITS, name) == int(value) for name, value in stated.items())


def test_cluster(desk):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    addresses = {"HOST": "127.0.0.1", "SELF": "127.0.0.1", "PORT": str(port)}
    commands = blocks("docs/server.md", "sh", "Grading on a cluster")
    follow(commands, copy_course(desk), **addresses)
    assert read_results(desk / "graded")["4217"]["score"] == 90


def test_authoring(tmp_path):
    copy_course(tmp_path)
    for path in (tmp_path / "assignments/hw2").glob("*.py"):
        path.unlink()
    stub = "def nll_gradient(beta, X, y):\n    raise NotImplementedError"
    class_stub = next(c.source for c in homework("hw3").cells if c.source.startswith("class "))
    files = {
        "assignments/hw2/assignment.py": "\n".join(blocks("docs/authoring.md", "python")),
        "student_template/hw2.ipynb": notebook("import numpy as np", stub, class_stub),
    }
    assert "passes" in follow(["autograder audit hw2"], write_files(tmp_path, files))


def test_student(release):
    (code,) = blocks("docs/student.md", "python")
    program = f"from hwcheck.gradients import check_gradient\n{code}"
    environment = os.environ | {"MPLBACKEND": "Agg", "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, "-c", program], cwd=release / "student", env=environment)
    assert done.returncode == 0
