"""What a student is told, which attempt counts, and what it costs."""

import hashlib
import io
import json
import zipfile
from datetime import datetime, timedelta, timezone

from marking_app import words
from serving_desk import STUB, Server, hours_ago
from support import write_files
from ta_desk import HALF_RIGHT, RIGHT, WRONG, work

HIDDEN = "4321"


def grades(desk, *columns, name="hw1"):
    """grades.csv after a run of `grade`, which must find nothing left to do."""
    assert "Graded 0 of" in desk.run(f"grade {name} --term fall")
    rows = desk.rows(f"fall/{name}/grades.csv")
    return {row["student"]: " ".join(row[it] or "-" for it in columns) for row in rows}


def test_a_receipt_the_public_checks_and_the_choice_of_an_attempt(desk, server):
    student, content = server.as_student("101"), work(RIGHT, answer="It is **linear**.")
    before = datetime.now(timezone.utc).replace(microsecond=0)
    first = student.checked(student.upload(content).json())
    assert before <= datetime.fromisoformat(first["receipt"]["time"]) <= datetime.now(timezone.utc)
    assert first["receipt"]["sha256"] == hashlib.sha256(content).hexdigest()
    assert (first["counts"], first["late"], first["status"]) == (True, "", "checked")
    assert first["result"]["questions"]["double"]["passed"]
    assert first["result"]["written"]["why"]["text"] == "It is **linear**."
    assert student.page("attempt/hw1/1").select_one(".prose strong").text == "linear"
    kept = zipfile.ZipFile(io.BytesIO(student.get("attempt/hw1/1/files").content))
    assert kept.read("hw1.ipynb") == content
    assert student.upload(content).json()["receipt"] == first["receipt"]

    second = student.hand_in(WRONG)
    failed = second["result"]["questions"]["double"]
    assert (
        not failed["passed"]
        and failed["cause"]
        and "expected" in failed["checks"][0]["message"].lower()
    )
    assert [student.json(f"attempt/hw1/{n}")["counts"] for n in (1, 2)] == [False, True]
    assert student.post("attempt/hw1/1/count").json()["counts"]
    server.wait_for_the_queue()
    assert grades(desk, "status", "double")["101"] == "graded 10"

    assert student.hand_in(HALF_RIGHT)["counts"]
    server.wait_for_the_queue()
    assert grades(desk, "double") == {"101": "0", "102": "-", "103": "-"}


def test_nothing_that_a_student_sees_depends_on_a_hidden_input(server):
    """The three differ only where the input is hidden, and one tries to tell what it was."""
    endings = ["return 2 * x", "return 0", "raise ValueError(x)"]
    seen = []
    for id, ending in zip(("101", "102", "103"), endings, strict=True):
        student = server.as_student(id)
        student.hand_in(f"def double(x):\n    if x > 0:\n        return 2 * x\n    {ending}")
        server.wait_for_the_queue()
        pages = [student.page(path) for path in ("", "work/hw1", "attempt/hw1/1")]
        assert HIDDEN not in "".join(words(page.select_one("#checks") or page.h1) for page in pages)
        assert student.post("attempt/hw1/1/score").status_code == 409
        assert student.get("feedback/hw1").status_code == 404
        seen.append(
            (student.json("attempt/hw1/1")["result"], words(pages[2].select_one("#checks")))
        )
    assert seen[0] == seen[1] == seen[2]
    assert "scores" not in seen[0][0]


def test_scored_attempts_are_counted(desk, server):
    desk.policy("[assignments.hw1]\nscored_attempts = 2")
    student = server.as_student("101")
    for code in (WRONG, RIGHT, HALF_RIGHT):
        assert "scores" not in student.hand_in(code)["result"]
    for number in (2, 2, 1):
        assert student.post(f"attempt/hw1/{number}/score").status_code == 200
    assert "no scored attempt left" in student.post("attempt/hw1/3/score").json()["error"]
    server.wait_for_the_queue()
    results = [student.json(f"attempt/hw1/{number}")["result"] for number in (1, 2, 3)]
    assert results[0]["scores"]["double"] < results[1]["scores"]["double"] == 10
    assert "scores" not in results[2]
    assert "double 10 / 10" in words(student.page("attempt/hw1/2").select_one("#scores"))


def test_lateness_is_told_before_it_counts_and_then_costs_just_that(desk):
    desk.write_assignment("hw1", due=hours_ago(36))
    desk.write_assignment("hw2", due=hours_ago(30))
    desk.open("hw1"), desk.open("hw2")
    desk.policy('slip_days = 3\n[accommodations."102"]\ndays = 2')
    with Server(desk.path / "fall") as server:
        student, other = server.as_student("101"), server.as_student("102")
        told = student.json("work/hw1")["late_now"]
        assert told == "2 days late: 2 slip days used (1 left), and no penalty."
        assert student.hand_in(name="hw1")["late"] == told
        assert "1 of your 3 slip days left" in words(student.page().select_one("#term"))
        told = "2 days late: 1 slip day used (0 left), and 10% off for 1 day."
        assert told in words(student.page("work/hw2").select_one("#cost"))
        assert student.hand_in(name="hw2")["late"] == told

        page = other.page("work/hw2")
        assert "with your extension" in words(page.select_one("#due")) and not page.select("#cost")
        assert other.hand_in(name="hw2")["late"] == ""
        server.wait_for_the_queue()
    assert grades(desk, "final_score", name="hw2") == {"101": "9", "102": "10", "103": "-"}


def test_a_late_attempt_leaves_the_punctual_one_to_choose(desk, server):
    student = server.as_student("101")
    first = student.hand_in()
    # The due time cannot be moved between two attempts in one second, so the first is moved back.
    early = (datetime.now(timezone.utc) - timedelta(hours=3)).isoformat(timespec="seconds")
    server.stored("UPDATE attempts SET receipt = json_set(receipt, '$.at', ?)", early)
    desk.policy(f'zone = "UTC"\n[assignments.hw1]\ndue = "{hours_ago(2)}"')
    assert student.hand_in()["receipt"]["id"] == first["receipt"]["id"]
    assert student.hand_in(answer="Better.")["late"] == "1 day late: 10% off."
    server.wait_for_the_queue()
    assert grades(desk, "final_score")["101"] == "9"
    assert student.post("attempt/hw1/1/count").json()["late"] == ""
    server.wait_for_the_queue()
    assert grades(desk, "final_score")["101"] == "10"


def test_a_group_shares_its_attempts(desk):
    desk.roster("101,Red", "102, red", "103,", name="groups.csv", header="student,group")
    assert "1 group of up to 2" in desk.open(flags="--groups groups.csv")
    with Server(desk.path / "fall") as server:
        one, other, third = map(server.as_student, ("101", "102", "103"))
        one.hand_in()
        assert other.hand_in(WRONG)["attempt"] == 2
        assert "by Synthetic B" in words(one.page("work/hw1").select_one("#attempts"))
        assert other.post("attempt/hw1/1/count").status_code == 200
        assert one.json("attempt/hw1/1")["counts"] and third.get("attempt/hw1/1").status_code == 404
        server.wait_for_the_queue()
        assert grades(desk, "double") == {"101": "10", "102": "10", "103": "-"}

        # Whoever changes groups keeps what they had, and gets none of the others' earlier work.
        desk.roster("101,", "102,Blue", "103,Blue", name="groups.csv", header="student,group")
        desk.open(flags="--groups groups.csv")
        assert third.json("work/hw1")["attempts"] == 0
        third.hand_in("def double(x):\n    return 0")
        assert [it.json("work/hw1")["attempts"] for it in (one, other, third)] == [2, 3, 1]
        server.wait_for_the_queue()
        assert grades(desk, "double") == {"101": "10", "102": "0", "103": "0"}


def test_a_correction_regrades_and_reaches_those_with_the_old_handout(desk, server):
    early, later = server.as_student("101"), server.as_student("102")
    assert b"Double it." in handout_of(early)
    code = "def double(x):\n    return 0 if x == -5 else 2 * x"
    early.hand_in(code)
    server.wait_for_the_queue()
    desk.write_assignment("hw1", hidden=-5.0, text="Double it, if negative too.")
    assert "101: 10 -> " in desk.run("grade hw1 --term fall")
    assert not early.json("work/hw1")["has_old_handout"]
    later.hand_in(code)
    server.wait_for_the_queue()
    found = grades(desk, "double")
    assert found["101"] == found["102"] != "10"

    assert "1 student fetched an earlier handout" in desk.open(flags="--correction Negatives.")
    assert "Negatives." in words(early.page().select_one(".callout"))
    assert early.hand_in()["has_old_handout"] and not later.json("work/hw1")["has_old_handout"]
    assert b"if negative too" in handout_of(early)
    assert not early.page().select(".callout")


def handout_of(student):
    return zipfile.ZipFile(io.BytesIO(student.get("handout/hw1").content)).read("hw1.ipynb")


def test_a_file_from_staff_counts_until_the_next_attempt(desk, server):
    student = server.as_student("101")
    student.hand_in(WRONG)
    server.wait_for_the_queue()
    (desk.path / "101.ipynb").write_bytes(work(RIGHT))
    desk.run("grade hw1 101.ipynb --term fall")
    assert grades(desk, "double")["101"] == "10"
    assert "Staff have put in a file" in words(student.page("work/hw1").main)
    assert student.hand_in("def double(x):\n    return 0")["counts"]
    server.wait_for_the_queue()
    desk.run("grade hw1 101.ipynb --term fall")
    assert grades(desk, "double")["101"] == "0"


def test_a_joiner_gets_a_link_and_is_not_excused_and_a_leaver_loses_theirs(desk, server):
    leaver = server.as_student("103")
    roster = desk.roster("101,Synthetic A,", "102,Synthetic B,", "104,Synthetic D,", name="new.csv")
    desk.open("hw2", roster)
    assert leaver.get().status_code == 403
    assert grades(desk, "status")["104"] == "missing"
    assert server.as_student("104").hand_in(name="hw2")["result"]["questions"]["double"]["passed"]


def test_odd_uploads_are_refused_or_explained(server):
    student = server.as_student("101")
    assert "field `file`" in student.post("submit/hw1").json()["error"]
    assert "is empty" in student.upload(b"").json()["error"]
    assert "These are: hw1." in student.upload(work(RIGHT), "hw9").json()["error"]
    assert student.json("work/hw1")["attempts"] == 0

    essay = student.checked(student.upload(b"%PDF-1.4", file="essay.pdf").json())
    assert essay["result"]["file"] == "" and essay["result"]["notes"]
    assert "no work that it could read" in words(student.page("attempt/hw1/1").main)

    for name in ("../../hw1.ipynb", "C:\\mine\\HW1 (2).IPYNB", "<b>é" * 90 + ".ipynb"):
        attempt = student.checked(student.upload(work(RIGHT), "HW1", file=name).json())
        assert attempt["result"]["questions"]["double"]["passed"], attempt
    assert "<b>é" in words(student.page("attempt/hw1/4").select_one("#receipt"))

    both = [("file", ("hw1.ipynb", work("from mine import double"))), ("file", ("mine.py", RIGHT))]
    attempt = student.checked(student.post("submit/hw1", files=both).json())
    assert attempt["result"]["questions"]["double"]["passed"]
    alone = student.hand_in("from mine import double")["result"]
    assert "mine" in json.dumps(alone) and not alone["questions"]["double"]["passed"]


def test_a_student_is_led_back_to_a_better_attempt_and_sending_it_again_chooses_it(desk, server):
    student = server.as_student("101")
    first = student.hand_in()
    second = student.checked(student.upload(b"<html>The wrong file</html>", file="a.html").json())
    assert first["advice"] == "" and "Attempt 1 passed those of 1" in second["advice"]
    assert second["advice"] in words(student.page())
    again = student.hand_in()
    assert (again["receipt"], again["counts"], again["advice"]) == (first["receipt"], True, "")
    server.wait_for_the_queue()
    assert grades(desk, "double")["101"] == "10"


def test_a_right_answer_is_not_blamed_for_the_one_that_it_calls(desk):
    quadruple = "def quadruple(x):\n    return double(double(x))"
    path = desk.path / "assignments/hw1/assignment.py"
    asked = "four = hw.question(solutions.quadruple, points=5)\nfour.matches([(-2.0,), (5.0,)])\n"
    asked += "four.matches([(1.0,), (3.0,)], name='shown', public=True)"
    stubs = work(STUB, STUB.replace("double", "quadruple"), answer="")
    files = {"reference/solutions.py": f"{RIGHT}\n{quadruple}", "student_template/hw1.ipynb": stubs}
    write_files(desk.path, files | {path: f"{path.read_text()}\n{asked}"})
    desk.open()
    with Server(desk.path / "fall") as server:
        student = server.as_student("101")
        result = student.checked(student.upload(work(WRONG, quadruple)).json())["result"]
    assert "It uses `double`, which fails" in result["questions"]["quadruple"]["cause"]
    assert "It uses" not in result["questions"]["double"]["cause"]


def test_staff_are_kept_from_the_usual_slips(desk, server):
    flag = desk.roster("104,Synthetic D,Lab A", name="one.csv")
    assert "all others would lose their links" in desk.open(flags=flag, ok=False)
    assert server.as_student("101").get().ok
    assert "is a new term" not in desk.open()
    assert "fal is a new term" in desk.run("open hw1 --term fal")
    assert not server.page("in/hw1/").select("#matters [name=student][checked]")
    write_files(desk.path, {"102.ipynb": work(RIGHT)})
    assert "No time is known for the work of 102" in desk.run("grade hw1 102.ipynb --term fall")
    assert (desk.path / "fall/.gitignore").read_text() == "*\n"
