"""A small term in which every button of the app has something to do. All students are synthetic.

hw1 is for marking by hand, hw2 has the items of the to-do list, and hw3 was pulled from Moodle.
"""

import base64
import io
import json
import os
import subprocess
from datetime import timedelta
from itertools import combinations

from lms.stand_in import DUE as FIRST_DUE
from PIL import Image
from records.staff import gradescope_export
from support import COMMAND, write_files
from synthetic_records import add_hold, amend, suggestion
from ta_desk import HALF_RIGHT, RIGHT, WRONG, work
from term_desk import ASSIGNMENT, DUE, WRITTEN, TermDesk

from autograder._checks.findings import quoted
from autograder._services.opening import open_class
from autograder._store.database import ResultsFolder

IDS = [str(id) for id in range(101, 110)]
SECTIONS = {id: "Lab B" if int(id) % 2 else "Lab A" for id in IDS}
ROSTER = [f"{id},Synthetic {id},{section}" for id, section in SECTIONS.items()]
SIGN = "The sign is lost."


def busy_term(path, moodle):
    desk = TermDesk(path)
    desk.policy("slip_days = 0")
    _to_mark(desk)
    _to_settle(desk)
    _pulled(desk, moodle)
    return desk


def mistake(text, score, **fields):
    plain = {"score": score, "cause": quoted("mistake", text), "findings": [], "fair_score": None}
    return plain | {"is_explained": True, "is_suggested": False} | fields


def two_answers(code, why):
    notebook = json.loads(work(code, answer=why))
    last = {"cell_type": "markdown", "metadata": {}, "source": "**Your answer (how):** By adding."}
    notebook["cells"].append(last if why else last | {"source": "**Your answer (how):** "})
    return json.dumps(notebook)


def _to_mark(desk):
    """105 and 106 are a group, 104 is two days late, and 107 mistyped their id."""
    questions = f'{WRITTEN}\nhw.written("how", points=10, model_answer="Add.")'
    stub = "def double(x):\n    raise NotImplementedError"
    files = {
        "assignments/hw1/assignment.py": ASSIGNMENT.format(due=DUE["hw1"], more=questions),
        "student_template/hw1.ipynb": two_answers(stub, ""),
    }
    write_files(desk.path, files)
    Image.new("RGB", (120, 60), "teal").save(picture := io.BytesIO(), "png")
    plot = f"![a plot](data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()})"
    submissions = {
        ("101",): two_answers(RIGHT, f"It is linear.\n\n{plot}"),
        ("102",): two_answers(HALF_RIGHT, "Two times x."),
        ("103",): two_answers(HALF_RIGHT, "A guess."),
        ("104",): two_answers(RIGHT, "It scales."),
        ("105", "106"): two_answers(RIGHT, "We agree."),
        ("1O7",): two_answers(RIGHT, "It just is."),
    }
    gradescope_export(desk, "hw1.zip", submissions, late=[("104",)])
    desk.grade("hw1", flags=desk.roster(*ROSTER))
    folder = desk.path / "fall/hw1"
    amend(folder, "double", dict.fromkeys(["102", "103"], mistake(SIGN, 5.0, is_explained=False)))


def _to_settle(desk):
    """101 is flagged late, 102 to 104 have offers, 105 to 107 suggestions, and the rest holds."""
    code = {id: f"{WRONG} + {id}" if "102" <= id <= "107" else RIGHT for id in IDS}
    files = {f"s_{'LATE_' * (id == '101')}{id}_9001_hw2.ipynb": work(code[id]) for id in IDS}
    desk.download("hw2.zip", files)
    desk.grade("hw2")
    folder = desk.path / "fall/hw2"
    answers = {
        "102": mistake(SIGN, 0.0, fair_score=8.0),
        "103": mistake("A factor is missing.", 0.0, fair_score=7.0),
        "104": mistake("It adds a constant.", 0.0, fair_score=6.0),
    }
    suggested = {"105": 4.0, "106": 3.0, "107": 2.0}
    answers |= {id: suggestion(score, fair_score=None) for id, score in suggested.items()}
    amend(folder, "double", answers)
    hold = quoted("results_differ", "Its results are not the solution's.")
    add_hold(folder, ["108", "109"], hold.but(effect="hold", questions=("double",)))

    # One more pair than a page holds.
    reason = {"sentence": "They share a rare line.", "question": "double", "is_code": True}
    reasons = [reason | {"first": WRONG, "second": WRONG}]
    pairs = [{"first": a, "second": b, "reasons": reasons} for a, b in combinations(IDS[:7], 2)]
    graded = open_class(ResultsFolder(folder))
    with graded.changing() as change:
        change.writer.put_facts({"similar": graded.records.facts["similar"] | {"pairs": pairs}})


def _pulled(desk, moodle):
    """101 handed in, 102 and 103 left drafts, of which 103's is unreadable, and nobody else did."""
    for id in (101, 102, 103):
        files = {"hw3.ipynb": b"This is no notebook." if id == 103 else work(RIGHT)}
        moodle.hand_in(id, files, FIRST_DUE - timedelta(hours=1), is_draft=id != 101)
    pull = [*COMMAND, "pull", moodle.url, "--out", "pulled"]
    environment = os.environ | {"MOODLE_TOKEN": moodle.token}
    subprocess.run(pull, cwd=desk.path, env=environment, check=True, capture_output=True)
    desk.run("grade hw3 pulled --term fall --jobs 1")
