"""Times the `autograder` command, and holds the others' verdicts against its results."""

import json
import os
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from autograder._authoring.homework import Homework
from autograder._model.result_json import Json

from .commands import BIN, Run, Verdicts, run


def grade(homework: Homework, folder: Path, out: Path, jobs: int) -> Run:
    options = ["--out", out, "--jobs", str(jobs), "--course", homework.course]
    return run([BIN / "autograder", "grade", homework.name, folder, *options], out.parent)


def grade_cold(homework: Homework, folder: Path, out: Path, jobs: int) -> Run:
    shutil.rmtree(out, ignore_errors=True)
    # Otherwise this run would pay for writing the last one's files to the disk.
    os.sync()
    return grade(homework, folder, out, jobs)


def time_help(cwd: Path) -> float:
    return median(run([BIN / "autograder", "--help"], cwd).seconds for _ in range(11))


def time_report(out: Path) -> float | None:
    """The seconds that the class report takes to open, if there is a browser."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        return None
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        page.goto((out / "report.html").as_uri(), timeout=0)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - start


def read_results(out: Path) -> dict[str, Json]:
    return {path.stem: json.loads(path.read_bytes()) for path in (out / "results").glob("*.json")}


def scores(out: Path) -> dict[str, list[float]]:
    return {
        student: [question["score"] for question in result["questions"].values()]
        for student, result in read_results(out).items()
    }


@dataclass
class Agreement:
    right: int = 0
    wrong: int = 0
    follow_through: int = 0
    """Answers that are right for us alone, since we put a correct helper under them."""
    disputes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.right} right and {self.wrong} wrong for both; {self.follow_through} right "
            f"only with our follow-through; {len(self.disputes)} in dispute"
        )


def agreement(results: dict[str, Json], verdicts: Verdicts) -> Agreement:
    found = Agreement()
    words = {True: "right", False: "wrong", None: "not graded"}
    for student, answers in verdicts.items():
        for name, question in results[student]["questions"].items():
            ours, theirs = question["score"] == question["max_score"], answers.get(name)
            if ours == theirs:
                found.right += ours
                found.wrong += not ours
            elif theirs is False and question["follow_through"]:
                found.follow_through += 1
            else:
                found.disputes.append(
                    f"{student}'s {name} is {words[ours]} for us, and {words[theirs]} there"
                )
    return found
