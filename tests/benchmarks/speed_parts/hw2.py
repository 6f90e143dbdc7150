"""The synthetic class of hw2, for us, `otter run`, nbgrader and the floor."""

import os
from pathlib import Path
from statistics import mean

from support import copy_course, edit

from autograder._authoring.folders import example_course
from autograder._authoring.homework import Homework, load_homework

from . import ours, peers, submissions
from .commands import BIN, held_to, run
from .figures import OURS, Figures
from .floor import time_floor

FEW = 10


def race(
    work: Path, class_: list[Path], sample: int, cores: int, nbgrader: Path | None, figures: Figures
) -> float:
    """Returns the seconds that we took."""
    homework, students, out = submissions.load(), len(class_), work / "graded"
    folder = submissions.folder_of(class_, work / "class")
    few = submissions.folder_of(class_[:FEW], work / "few")
    ours.grade_cold(homework, few, work / "graded-few", cores)  # fills the disk's cache
    cold = ours.grade_cold(homework, folder, out, cores)
    regrade = ours.grade(homework, folder, out, cores)
    figures.time("hw2", OURS, students, cores, cold.seconds)
    figures.note(f"The main process's peak for {students}, in MB", cold.peak_mb)
    figures.note(f"Regrading {students} unchanged, in seconds", regrade.seconds)
    if f"Graded 0 of {students} " not in regrade.output:
        figures.faults.append("The regrade ran submissions that had not changed.")
    _check_all_graded(out, students, figures)

    others = {"The floor": (time_floor(folder), 1)}
    if sample:
        some = class_[:sample]
        others = {
            "`otter run`": (peers.time_otter(homework, some, cores, work / "otter"), cores),
        } | others
        if nbgrader:
            batch = peers.time_nbgrader(homework, some, cores, work / "nb", nbgrader)
            others["nbgrader"] = batch, cores
    results = ours.read_results(out)
    for name, (batch, used) in others.items():
        figures.time("hw2", name, len(batch.verdicts), used, batch.seconds, batch.each(students))
        agreement = ours.agreement(results, batch.verdicts)
        figures.say(f"hw2, {name}, answer by answer: {agreement}.")
        figures.faults += [f"{name}: {dispute}." for dispute in agreement.disputes]
    held = [name for name, holds in results[class_[0].stem]["protections"].items() if holds]
    size = mean(path.stat().st_size for path in class_) / 1000
    figures.say(f"hw2's notebooks have {size:.0f} KB. The sandbox protected {', '.join(held)}.")
    return cold.seconds


def race_large(work: Path, class_: list[Path], cores: int, small: float, figures: Figures) -> None:
    folder, out = submissions.folder_of(class_, work / "large"), work / "graded-large"
    large = ours.grade_cold(submissions.load(), folder, out, cores)
    figures.note(f"{len(class_):,} submissions, in times as long", large.seconds / small)
    figures.note(f"The main process's peak for {len(class_):,}, in MB", large.peak_mb)
    if seconds := ours.time_report(out):
        figures.note(f"Opening the report for {len(class_):,} in Chromium, in seconds", seconds)
    _check_all_graded(out, len(class_), figures)
    if len(os.sched_getaffinity(0)) > 1:
        _compare_jobs(submissions.load(), work / "class", work / "graded", figures)


def time_changes(work: Path, class_: list[Path], cores: int, figures: Figures) -> None:
    """Regrades after one question gets a further check, and a release."""
    course = copy_course(work / "course")
    homework, out = load_homework(course, "hw2"), work / "graded"
    folder = submissions.folder_of(class_, work / "class")
    whole = ours.grade_cold(homework, folder, out, cores).seconds
    for question, cases in (
        ("error_rate", "mixed_errors"),
        ("nll", "problems"),
        ("sigmoid", "vectors"),
    ):
        line = f"{question}.matches(cases.{cases}, "
        edit(
            course / "assignments/hw2/assignment.py", line, f'{line}points=0, name="more")\n{line}'
        )
        share = ours.grade(homework, folder, out, cores).seconds / whole
        figures.note(f"Regrading after `{question}` changed, against a whole run", share)
    release = [BIN / "autograder", "release", "hw1", "--course", example_course(), "--out", "hw1"]
    figures.note("`release` of hw1, in seconds", run(release, work).seconds)


def _compare_jobs(homework: Homework, folder: Path, graded: Path, figures: Figures) -> None:
    """Both runs may use two cores."""
    seconds = []
    for jobs in (1, 2):
        with held_to(2):
            out = graded.with_name(f"jobs{jobs}")
            seconds.append(ours.grade_cold(homework, folder, out, jobs).seconds)
        if ours.scores(out) != ours.scores(graded):
            figures.faults.append("Our scores depend on --jobs.")
    figures.note("`--jobs 2` against `--jobs 1`, in times as fast", seconds[0] / seconds[1])


def _check_all_graded(out: Path, expected: int, figures: Figures) -> None:
    graded = sum(result["status"] == "graded" for result in ours.read_results(out).values())
    if graded != expected:
        figures.faults.append(f"We graded only {graded} of {expected} submissions.")
