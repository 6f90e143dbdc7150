"""The questions between otter's markers reach staff, wherever the zip lies."""

import csv
import json
import shlex
import zipfile

from marking_app import App, words
from otter_courses import alone, edited
from support import grade, read_results, run, write_files

PLACEHOLDER = "_Type your answer here, replacing this text._"


def answered(made, answer, *changes):
    return edited(made.solved, ("Two equal signs cancel.", answer), *changes)


def by_staff(folder):
    questions = json.loads((folder / "out/class.json").read_bytes())["questions"]
    return {it["id"]: it["points"] for it in questions if it["by_staff"]}


def test_from_a_canvas_download_through_the_app_to_the_upload(assigned, tmp_path):
    made = assigned()
    download = {
        "ida_41_901_hw": answered(made, "Minus times minus is plus."),
        "jo_42_902_hw": made.blank,
    }
    results = grade(tmp_path, made.zip, download)
    assert by_staff(tmp_path) == {"why": 4, "plot": 2}
    assert results["41"]["written"]["why"]["text"] == "Minus times minus is plus."
    assert "np.arange(3)" in results["41"]["written"]["plot"]["html"]
    assert not any(answer["text"] for answer in results["42"]["written"].values())

    with App(tmp_path / "out") as app:
        page = app.follow(app.student("41").select_one("#overrides td[colspan='2']"), "ark")
        for part in ("Why is a square never", "Minus times minus", "Two equal signs cancel."):
            assert part in words(page.body)
        app.submit(page.select_one("#mark"), item="full")
    sheets = {
        "sheet.csv": "Student,ID,HW (7)\nPoints Possible,,\nIda,41,\nJo,42,\n",
        "out/marks.csv": "student,question,points,comment\n41,plot,1,\n42,why,0,\n42,plot,0,\n",
    }
    write_files(tmp_path, sheets)
    run("export", "canvas", "out", "--sheet", "sheet.csv", "--out", "upload.csv", cwd=tmp_path)
    rows = list(csv.reader((tmp_path / "upload.csv").open()))
    assert [float(row[2]) for row in rows[2:]] == [11, 0]


def test_with_the_zip_alone_the_class_shows_the_questions(assigned, tmp_path):
    made = assigned()
    archive = alone(made.zip, tmp_path / "sent")
    own = {
        "a": answered(made, "First answer."),
        "b": answered(made, "Second answer.", ("**Question 3.**", "**Question 3** (hard!)")),
        "c": edited(
            made.blank, (PLACEHOLDER, None), ("never negative?", "never negative?\n\nThird.")
        ),
        "d": made.blank,
        "e": edited(made.blank, ("**Question 5.**", "My words.\n\n**Question 5.**")),
    }
    said = run(
        "grade",
        archive,
        write_files(tmp_path / "in", {f"{n}.ipynb": c for n, c in own.items()}),
        "--out",
        tmp_path / "out",
    ).output
    assert by_staff(tmp_path) == {"q3": 1, "q4": 1} and "--points" in said
    texts = {
        name: it["written"]["q3"]["text"] for name, it in read_results(tmp_path / "out").items()
    }
    assert texts.pop("b").endswith("Second answer.")
    assert texts == {"a": "First answer.", "c": "Third.", "d": "", "e": ""}
    written = {name: it["written"]["q3"] for name, it in read_results(tmp_path / "out").items()}
    assert "My words." in written["e"]["unclaimed"] and not written["d"].get("unclaimed")

    grade(tmp_path, archive, own, "--points", "q3=2,5")
    assert by_staff(tmp_path) == {"q3": 2.5, "q4": 1}
    # Marks are stored by name, so the master brings its points and not its names.
    grade(tmp_path, archive, own, "--notebook", made.master)
    assert by_staff(tmp_path) == {"q3": 2.5, "q4": 2}
    said = run("grade", archive, "in", "--out", "out", "--points", "q1=3", cwd=tmp_path, ok=False)
    assert "q3, q4" in said.output


def test_a_word_changed_in_the_prompt_reaches_the_marker(assigned, tmp_path):
    made = assigned()
    grade(tmp_path, made.zip, {"ida": edited(made.blank, ("never negative?", "ever negative?"))})
    with App(tmp_path / "out") as app:
        page = app.follow(app.student("ida").select_one("#overrides td[colspan='2']"), "ark")
        assert "a square ever negative?" in words(page.body)


def test_the_master_can_be_named(assigned, tmp_path):
    made = assigned()
    archive = alone(made.zip, tmp_path / "sent")
    grade(tmp_path, archive, {"ida": made.solved}, "--notebook", made.master)
    assert by_staff(tmp_path) == {"why": 4, "plot": 2}

    # The app's command for grading again takes a remade zip, and keeps what the master told.
    remade = archive.rename(archive.with_name(f"{archive.stem}9.zip"))
    with zipfile.ZipFile(remade, "a") as file:
        file.comment = b"made again"
    with App(tmp_path / "out") as app:
        app.request("export/grades.csv")  # It waits until the app has looked for changes.
        command = shlex.split(app.page().select_one("pre.command").text)
    assert command[2] == str(remade)
    assert "since grading" not in run(*command[1:]).output
    assert by_staff(tmp_path) == {"why": 4, "plot": 2}
