"""Makes `folders/` with the commands and the app of earlier versions. All people are synthetic.

README.md says how to run it.
"""

import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from lms.course import LATE, course_in
from lms.moodle_stand_in import Moodle
from marking_app import App, words
from otter_courses import assign, edited
from shown import shown
from support import COMMAND, edit, notebook, write_files
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work

FOLDERS = Path(__file__).parent / "folders"
ON_TIME, TWO_DAYS_LATE = "2031-02-03 20:00:00 Z", "2031-02-05 20:00:00 Z"
ODD = "def double(x):\n    return x * x + 7"
NEEDS_A_MODULE = "import absent_module\ndef double(x):\n    return absent_module.twice(x)"
FORMULAS = {"double": "2 * x", "triple": "3 * x", "half": "x / 2", "cube": "x**3", "negate": "-x"}
WRITTEN = ["why", "how", "aside", "bonus"]
ASSIGNMENT = """
from autograder import Assignment, LatePolicy
from reference import solutions
hw = Assignment("Test", late=LatePolicy(due="2031-02-03 23:59", zone="UTC"))
double = hw.question(solutions.double, points=10)
double.matches([(1.0,), (2.5,)], name="positive")
double.matches([(-1.0,)], name="other")
@double.mistake("The sign is lost.", cost=0.3)
def unsigned(x):
    return 2 * abs(x)
hw.question(solutions.triple, points=8).matches([(1.0,), (2.5,), (-4.0,)])
hw.question(solutions.half, points=4).matches([(1.0,), (2.5,)])
hw.question(solutions.cube, points=5).matches([(1.5,), (2.5,)])
hw.question(solutions.negate, points=3).matches([(1.0,), (2.5,)])
rubric = {"Vague": -2, "No reason": -5, "Too long": -1, "Off topic": -3}
hw.written("why", points=10, model_answer="Because.", rubric=rubric)
hw.written("how", points=6, model_answer="By adding.")
hw.written("aside", points=2, model_answer="Anything.")
hw.written("bonus", points=0, model_answer="More.", extra_credit=True)
"""


class Marker:
    """Fills in the app's forms, under the host's link or another marker's."""

    def __init__(self, app, link=""):
        self.app, self.link = app, link

    def page(self, path=""):
        return self.app.page(self.link + path)

    def student(self, id):
        return self.app.follow(self.page(f"students?search={id}").table, str(id))

    def answer(self, id, question, alone=True):
        link = self.student(id).select_one(f"#overrides a[href*='written/{question}']")["href"]
        return self.app.page(link if alone else link.replace("alone=1", ""))

    def mark(self, id, question, *items, alone=True, **typed):
        form = self.answer(id, question, alone).select_one("#mark")
        chosen = [holding(form.select(".item"), text).input["value"] for text in items]
        self.app.submit(form, item=chosen, **typed)

    def add_item(self, question, text, points):
        form = self.answer(101, question).select_one("#add-item")
        self.app.submit(form, text=text, points=points)

    def change_item(self, question, old, **typed):
        field = self.answer(101, question).select_one(f"#editing [name=text][value='{old}']")
        self.app.submit(field.find_parent("form"), **typed)

    def on_page(self, id, form, **typed):
        self.app.submit(self.student(id).select_one(f"form[id^={form}]"), **typed)

    def override(self, id, question, points, reason):
        self.on_page(
            id, "overrides", **{f"points:{question}": points, f"reason:{question}": reason}
        )

    def fault(self, id, question):
        return holding(self.page("code").select(f"#question-{question} .cause"), str(id))

    def price(self, id, question, **typed):
        self.app.submit(self.fault(id, question).form, **typed)

    def make_exception(self, id, question):
        page = self.app.follow(self.fault(id, question), "All their code")
        self.app.submit(holding(page.select("section"), str(id)).form, **{"except": ""})

    def rule(self, question, ruling, reason):
        form = self.page("code").select_one(f"#rule-{question}")
        self.app.submit(form, ruling=ruling, reason=reason)

    def settle(self, title, id=None, **typed):
        """Sends the form of an open matter, with only this student ticked."""
        form = holding(self.page().select(".concern"), title).form
        if id:
            box = holding(form.select("li"), str(id)).input
            typed[box["name"]] = box["value"]
        self.app.submit(form, **typed)

    def undo(self):
        self.app.submit(self.page().select_one("#undo"))


def holding(elements, text):
    return next(element for element in elements if text in words(element))


def add_rows(desk, sheet, *rows):
    with (desk.path / "out" / sheet).open("a") as file:
        file.writelines(f"{row}\n" for row in rows)


def type_mark(desk, id, question, points, comment):
    """Fills in the answer's empty row of marks.csv, or else adds a row."""
    path = desk.path / "out/marks.csv"
    empty = rf"(?m)^('?{id},[^,]*,{re.escape(question)},[^,]*),,$"
    text, count = re.subn(empty, rf"\1,{points},{comment}", path.read_text())
    path.write_text(text if count else f"{text}{id},,{question},,{points},{comment}\n")


def gradescope_export(desk, name, submissions, late=(), first=1):
    """`submissions` maps a student's id, or a group's ids, to a notebook."""
    files, metadata = {}, ""
    for number, (who, content) in enumerate(submissions.items(), first):
        ids = who if isinstance(who, tuple) else (who,)
        time = TWO_DAYS_LATE if ids[0] in late else ON_TIME
        metadata += f"submission_{number}:\n  :created_at: {time}\n  :submitters:\n"
        for id in ids:
            metadata += f"  - :name: Synthetic {id}\n    :sid: '{id}'\n"
            metadata += f"    :email: s{id}@example.invalid\n"
        files[f"submission_{number}/hw.ipynb"] = content
    desk.download(name, files | {"submission_metadata.yml": metadata})


def roster(desk, ids):
    rows = "".join(f"{id},Synthetic {id}\n" for id in ids)
    write_files(desk.path, {"roster.csv": f"id,name\n{rows}"})


def long_work(text, *code):
    """Work for ASSIGNMENT. It is right, but for the definitions in `code`."""
    right = [f"def {name}(x):\n    return {formula}" for name, formula in FORMULAS.items()]
    document = json.loads(notebook(*right, *code))
    for name in WRITTEN:
        source = f"**Your answer ({name}):** {text}"
        document["cells"].append({"cell_type": "markdown", "metadata": {}, "source": source})
    return json.dumps(document).encode()


def course(path):
    """Gradescope's export, with a late policy and groups."""
    desk = Desk(path)
    stubs = [f"def {name}(x):\n    raise NotImplementedError" for name in FORMULAS]
    handout = json.loads(long_work("", *stubs))
    del handout["cells"][: len(FORMULAS)]
    files = {
        "assignments/hw/assignment.py": ASSIGNMENT,
        "reference/solutions.py": "".join(
            f"def {n}(x):\n    return {f}\n" for n, f in FORMULAS.items()
        ),
        "student_template/hw.ipynb": json.dumps(handout),
    }
    write_files(path, files)
    code = {
        101: [
            "def half(x):\n    return x",
            "def cube(x):\n    return x",
            "def negate(x):\n    return x",
        ],
        (112, 113): [WRONG],
        117: [HALF_RIGHT],
        118: [HALF_RIGHT],
        119: [ODD],
        120: ["def triple(x):\n    return x * x + 11"],
        121: ["def triple(x):\n    return -3 * x"],
        122: ["def triple(x):\n    return 3 * float(f'{x} ,')"],
        126: [NEEDS_A_MODULE],
        127: [NEEDS_A_MODULE],
        128: [WRONG],
        132: [WRONG],
    }
    everyone = [*range(101, 112), (112, 113), (114, 115, 116), *range(117, 123), *range(126, 133)]
    submissions = {who: long_work(f"Words of {who}.", *code.get(who, [])) for who in everyone}
    submissions |= {id: long_work("The same words.") for id in (133, 134)}
    gradescope_export(desk, "download.zip", submissions, late=[102, 103, 104, 105, 111, 112, 131])
    roster(desk, range(101, 135))
    desk.grade("download.zip --roster roster.csv")
    type_mark(desk, 108, "why", 3, "From the sheet first.")
    type_mark(desk, 110, "why", 4, "This row will be deleted.")
    type_mark(desk, 132, "double", 6, "An override from the sheet.")
    add_rows(desk, "extensions.csv", "103,1,,ill", "104,,2031-02-07 12:00,conference")

    with App(path / "out") as app:
        first, second = Marker(app), Marker(app, app.add_marker("Synthetic Second"))
        mark_written_answers(first, second)
        decide_on_code(first, second)
        first.on_page(102, "extension", days="2", reason="A private reason.")
        first.on_page(104, "extension", withdraw="")
        second.on_page(112, "extension", until="2031-02-05 12:00")
        first.settle("handed in nothing", 124)
        type_mark(desk, 107, "why", 9, "From the sheet over the app.")
        type_mark(desk, 109, "why", "", "Only a *comment* from the sheet.")
        rows = desk.text("out/marks.csv").splitlines(keepends=True)
        kept = [row for row in rows if "will be deleted" not in row]
        (path / "out/marks.csv").write_text("".join(kept))
        first.settle("marks.csv wrote over")

    assignment = path / "assignments/hw/assignment.py"
    edit(assignment, '"Too long": -1', '"Wordy": -1.5')
    edit(assignment, "(-1.0,)", "(-4.0,)")  # 119's group gets other outputs, and so another name.
    edit(assignment, "negate, points=3", "negate, points=0")
    edit(assignment, '"aside", points=2', '"aside", points=0')
    later = {
        123: long_work("Words of 123.", "def triple(x):\n    raise ValueError('Not done.')"),
        128: long_work("Words of 128.", HALF_RIGHT + " + 1"),
        130: long_work("Other words of 130."),
    }
    gradescope_export(desk, "later.zip", later, first=100)
    desk.grade("download.zip later.zip")

    with App(path / "out") as app:
        first = Marker(app)
        first.override(129, "(total)", "30", "A total before a mark.")
        first.mark(129, "why", "Too vague")
        first.override(131, "(total)", "25", "A total for late work.")
        type_mark(desk, 132, "(total)", 21, "A total from the sheet.")
        first.page()
    type_mark(desk, 111, "how", 5, "Typed before the last run of grade.")
    desk.grade("download.zip later.zip")
    type_mark(desk, 111, "why", 6, "Typed after everything.")
    add_rows(desk, "extensions.csv", "111,1,,typed after everything")


def mark_written_answers(first, second):
    first.add_item("how", "Names the method", "+4")
    second.add_item("how", "Gives an example", "+3")
    first.add_item("why", "No units", "-0.5")
    first.mark(101, "why", "Vague", "No reason", comment="Say *why* $2x$ is linear.")
    first.mark(101, "how", "Names the method", "Gives an example")
    first.mark(101, "aside", "Full marks", comment="On a question that the course drops.")
    first.mark(101, "bonus", adjustment="2", comment="A bonus.")
    first.mark(102, "why", adjustment="-1.5")
    first.mark(102, "why", "No points", comment="This is undone.")
    first.undo()
    first.mark(102, "how", "Gives an example", adjustment="0.5")
    second.mark(103, "why", "Full marks")
    second.mark(104, "why", "No points", comment="It answers another question.")
    second.mark(105, "why", "Too long", "No units")
    second.mark(105, "how", comment="A comment with no points.")
    first.mark(106, "why", "Off topic")
    first.mark(107, "why", "Vague", comment="From the app first.")
    first.mark(108, "why", "Vague", comment="From the app over the sheet.")
    first.mark(109, "why", "No reason", comment="From the app.")
    first.mark(111, "why", "Full marks")
    first.mark(112, "why", "Vague", comment="For the whole group.")
    first.mark(113, "how", "Names the method", alone=False)
    first.mark(114, "why", "Full marks")
    second.mark(115, "why", "No reason", comment="For this member.")
    first.mark(130, "why", "Vague", comment="On the first answer.")
    first.mark(133, "why", "Vague", alone=False, comment="For all with these words.")
    first.change_item("why", "Vague", text="Too vague", points="2.5")
    first.change_item("why", "Off topic", remove="")
    second.change_item("how", "Names the method", points="1")
    second.undo()
    first.app.submit(first.answer(101, "how").select_one("#rules"), start="zero", extra="")


def decide_on_code(first, second):
    first.override(101, "negate", "1", "On a question that the course drops.")
    first.override(112, "double", "7", "An override for the group.")
    first.override(128, "double", "4", "An override of the first attempt.")
    first.price(117, "double", cost="1", comment="Try *negative* x.")
    second.make_exception(118, "double")
    first.price(119, "double", cost="6", comment="This price follows a regrade.")
    second.price(120, "triple", cost="5")
    second.price(121, "triple", comment="Only a comment on the sign.")
    first.price(122, "triple", cost="2", comment="A slip in the conversion.")
    first.price(122, "triple", cost="0", comment="This is undone.")
    first.undo()
    second.on_page(126, "accept")
    first.rule("half", "drop", "The handout was unclear.")
    second.rule("cube", "give", "It was not taught.")
    first.rule("triple", "give", "This is undone.")
    first.undo()


def canvas(path):
    """Canvas's download, which flags late work and gives no times."""
    desk = Desk(path)
    flags = {101: "", 102: "LATE_", 103: "LATE_", 104: "LATE_", 105: "LATE_"}
    files = {
        f"synthetic_{flag}{id}_9{id}_hw.ipynb": work(RIGHT, answer=f"Words of {id}.")
        for id, flag in flags.items()
    }
    desk.download("download.zip", files)
    desk.grade("download.zip")
    with App(path / "out") as app:
        marker = Marker(app)
        for id in flags:
            marker.mark(id, "why", "Full marks")
        marker.on_page(102, "late", days="2")
        marker.on_page(104, "late", days="0")
        marker.on_page(105, "late", days="3")
        marker.on_page(105, "extension", days="1")


def moodle(path):
    """A class that was pulled and pushed. A mark has changed since."""
    with course_in(Moodle, path, count=6) as desk:
        desk.hand_in(1)
        desk.hand_in(2, 5, LATE)
        for id in (3, 4, 5):
            desk.hand_in(id, is_draft=True)
        desk.pull_and_grade()
        with App(path / "out") as app:
            marker = Marker(app)
            marker.settle("left a draft", 3)
            marker.settle("left a draft", 4, zero="")
            for id in (1, 2, 3):
                marker.mark(id, "why", adjustment=f"-{id}", comment=f"Pushed for {id}.")
            desk.push()
            marker.mark(1, "why", "Full marks", adjustment="", comment="Changed after the push.")


def otter(path):
    """An otter zip with a scale, and manual questions from its master notebook."""
    desk, made = Desk(path), path / "made"
    with zipfile.ZipFile(assign(made, ok_format=True)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(files["otter_config.json"]) | {"points_possible": 12}
    desk.download("autograder.zip", files | {"otter_config.json": json.dumps(config)})
    (made / "hw.ipynb").rename(path / "master.ipynb")
    solved = (made / "dist/autograder/hw.ipynb").read_bytes()
    attempts = {
        id: (1, edited(solved, ("Two equal signs cancel.", f"Words of {id}."), ("x * x", formula)))
        for id, formula in {101: "x * x", 102: "x + x", 103: "2 * x", 104: "x"}.items()
    }
    desk.canvas("download.zip", attempts)
    desk.run("grade autograder.zip download.zip --notebook master.ipynb --out out")
    with App(path / "out") as app:
        marker = Marker(app)
        marker.add_item("why", "No signs", "-1")
        marker.mark(101, "why", "Full marks")
        marker.mark(101, "plot", adjustment="-0.5", comment="Label the axes.")
        marker.mark(102, "why", "No signs")
        marker.price(102, "q2", cost="0.5", comment="That doubles it.")
        marker.override(104, "q2", "1", "An override on the scale.")
    for unused in ("made", "assignments", "reference", "student_template"):
        shutil.rmtree(path / unused)


def first_release(path):
    """Version 1.0, which had sheets and no app."""
    desk = Desk(path)
    code = {101: RIGHT, 102: HALF_RIGHT, 103: RIGHT, (104, 105): WRONG, (106, 107, 108): RIGHT}
    code |= {109: RIGHT, 110: RIGHT, 115: RIGHT}
    submissions = {who: work(code[who], answer=f"Words of {who}.") for who in code}
    submissions |= {111: b"{ damaged", 112: b"{ damaged too"}
    gradescope_export(desk, "download.zip", submissions, late=[102, 103, 104, 110])
    roster(desk, range(101, 116))
    desk.grade("download.zip --roster roster.csv")
    for row in [
        (101, "why", 8.5, "Say *why* it is linear."),
        (102, "why", 10, ""),
        (102, "double", 7, "An override."),
        (103, "why", "", "A comment with no points."),
        (104, "why", 6, "For the whole group."),
        (106, "why", 9, ""),
        (107, "why", 4, "For this member."),
        (109, "why", 5, "On the first answer."),
        (110, "(total)", 15, "A total for late work."),
        (111, "(total)", 12, "The file was damaged."),
        (113, "(total)", 0, "Nothing was handed in."),
    ]:
        type_mark(desk, *row)
    add_rows(desk, "extensions.csv", "102,1,,ill", "104,,2031-02-07 12:00,conference")
    desk.grade("download.zip")
    gradescope_export(desk, "later.zip", {109: work(RIGHT, answer="Other words.")}, first=100)
    desk.grade("download.zip later.zip")
    type_mark(desk, 115, "why", 7, "Typed after the last run.")


def store(path, name):
    """Zips the desk, without this machine's paths and addresses."""
    with zipfile.ZipFile(FOLDERS / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(path.rglob("*")):
            if file.is_dir() or "__pycache__" in file.parts or file.name == "sheet.csv":
                continue
            content = b"" if file.name == ".marking.lock" else file.read_bytes()
            if file.suffix in (".json", ".html"):
                content = content.replace(bytes(path), b"/nowhere")
                content = re.sub(rb"http://127\.0\.0\.1:\d+", b"https://lms.invalid", content)
            archive.writestr(file.relative_to(path).as_posix(), content)


def describe(name, copy):
    """Writes down what the release shows. Opening a folder changes it, so this opens a copy."""
    with zipfile.ZipFile(FOLDERS / f"{name}.zip") as archive:
        archive.extractall(copy)
    markers = {}
    if (database := copy / "out/marking.sqlite").exists():
        with closing(sqlite3.connect(database)) as connection:
            markers = dict(connection.execute("SELECT name, secret FROM markers"))
    with App(copy / "out") as app:
        text = json.dumps(shown(app) | {"markers": markers}, indent=1, ensure_ascii=False)
    (FOLDERS / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def main(release, version_1_0, *names):
    os.environ["LOGNAME"] = "Synthetic First"  # The app names its host after the login.
    for make in (course, canvas, moodle, otter, first_release):
        if names and make.__name__ not in names:
            continue
        with tempfile.TemporaryDirectory() as temporary:
            path = Path(temporary).resolve()
            COMMAND[:] = [version_1_0 if make is first_release else release]
            make(path / "desk")
            store(path / "desk", make.__name__)
            COMMAND[:] = [release]
            describe(make.__name__, path / "copy")


if __name__ == "__main__":
    main(*sys.argv[1:])
