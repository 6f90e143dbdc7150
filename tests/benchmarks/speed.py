"""Times `autograder grade` on a synthetic hw2 class, beside otter, nbgrader and the floor.

Run it on a quiet Linux machine. It prints Markdown, and exits with 1 if the graders disagree.
"""

import argparse
import math
import os
import platform
import re
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from statistics import mean, median

import psutil
from speed_parts import ours, peers, submissions
from speed_parts.commands import Batch, Run, held_to
from speed_parts.floor import time_floor

_FEW = 10


def main() -> int:
    if sys.platform != "linux":
        sys.exit("This needs Linux, for the sandbox and to hold each tool to the same cores.")
    options = _options()
    if options.work:
        options.work.mkdir(parents=True, exist_ok=True)
        return _benchmark(options, options.work.resolve())
    with tempfile.TemporaryDirectory(prefix="speed-") as work:
        return _benchmark(options, Path(work).resolve())


def _options() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default, meaning in [
        ("--students", 300, "the size of the class"),
        ("--sample", max(40, 10 * cores), "how many of them otter and nbgrader grade, 0 for none"),
        ("--large", 3000, "the size of the large class, 0 for none"),
        ("--jobs", cores, "the cores that each tool gets"),
        ("--repeats", 3, "runs of ours and of the floor, of which the median counts"),
    ]:
        parser.add_argument(
            name, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_argument(
        "--work", type=Path, metavar="DIR", help="keep the files here, and reuse nbgrader's env"
    )
    options = parser.parse_args()
    if min(options.students, options.repeats) < 1 or min(options.sample, options.large) < 0:
        parser.error("--students and --repeats start at 1, and --sample and --large at 0")
    if not 1 <= options.jobs <= cores:
        parser.error(f"--jobs must be from 1 to {cores}, the number of cores here")
    # A whole number of rounds, so that none of the peers' cores stands idle in the last.
    options.sample = min(math.ceil(options.sample / options.jobs) * options.jobs, options.students)
    return options


def _benchmark(options: argparse.Namespace, work: Path) -> int:
    students, large, cores = options.students, options.large, options.jobs
    load_average, files, environment = os.getloadavg()[0], work / "speed-run", work / "nbgrader-env"
    shutil.rmtree(files, ignore_errors=True)
    files.mkdir()
    versions = {
        name: version(name) for name in ("ml-autograder", "otter-grader", "numpy", "ipython")
    }
    if options.sample:
        _say("Installing nbgrader")
        versions["nbgrader"] = peers.install_nbgrader(environment)

    _say("Making the submissions")
    homework = submissions.load()
    everyone = submissions.write_class(homework, max(students, large, _FEW), files / "everyone")
    class_ = submissions.folder_of(everyone[:students], files / "class")
    few = submissions.folder_of(everyone[:_FEW], files / "few")
    out, sample = files / "graded", everyone[: options.sample]

    _say("Timing ours and the floor")
    ours.grade_cold(homework, few, files / "graded-few", cores)
    rounds: list[dict[str, Run]] = []
    floors = []
    # In turns, so that a slow spell of the machine's falls on all of them.
    for _ in range(options.repeats):
        with held_to(cores):
            runs = {
                "cold": ours.grade_cold(homework, class_, out, cores),
                "regrade": ours.grade(homework, class_, out, cores),
                "few": ours.grade_cold(homework, few, files / "graded-few", cores),
            }
        for jobs in (1, 2):
            runs[f"jobs {jobs}"] = ours.grade_cold(homework, class_, files / f"jobs{jobs}", jobs)
        rounds.append(runs)
        floors.append(time_floor(class_))
    cold, regrade, ten, one, two = (
        median(runs[name].seconds for runs in rounds)
        for name in ("cold", "regrade", "few", "jobs 1", "jobs 2")
    )
    spread = sorted(runs["cold"].seconds for runs in rounds)
    helping, importing = ours.time_help(files)
    figures = [
        f"Ours, cold: {cold:.2f} s, the median of {len(spread)} from {spread[0]:.2f} to "
        f"{spread[-1]:.2f} s. The main process peaks at "
        f"{max(runs['cold'].peak_mb for runs in rounds):.0f} MB.",
        f"`--jobs 1` takes {one:.2f} s and `--jobs 2` {two:.2f} s: {one / two:.2f} times as fast. "
        "Neither is held to fewer cores than the machine has.",
        f"Regrading the unchanged {students} takes {regrade:.2f} s, and a cold run on {_FEW} "
        f"{ten:.2f} s: {regrade / ten:.2f} times as long.",
        f"`autograder --help` takes {1000 * helping:.0f} ms, and importing click "
        f"{1000 * importing:.0f} ms: {helping / importing:.2f} times as long.",
        f"The class report for {students}: {ours.describe_report(out)}.",
    ]
    faults = _faults(out, students)
    if not all(f"Graded 0 of {students} " in runs["regrade"].output for runs in rounds):
        faults.append("The regrade ran submissions that had not changed.")
    if not ours.scores(out) == ours.scores(files / "jobs1") == ours.scores(files / "jobs2"):
        faults.append("Our scores depend on --jobs.")

    if large:
        _say(f"Timing ours on {large}")
        folder = submissions.folder_of(everyone[:large], files / "large")
        with held_to(cores):
            big = ours.grade_cold(homework, folder, files / "graded-large", cores)
        figures += [
            f"{large} submissions take {big.seconds:.1f} s in a single run: "
            f"{big.seconds / cold:.2f} times as long as {students}. The main process peaks at "
            f"{big.peak_mb:.0f} MB.",
            f"The class report for {large}: {ours.describe_report(files / 'graded-large')}.",
        ]
        faults += _faults(files / "graded-large", large)

    others: dict[str, tuple[Batch, int]] = {}
    if sample:
        with held_to(cores):
            _say("Timing otter")
            otter = peers.time_otter(homework, sample, cores, files / "otter")
            _say("Timing nbgrader")
            nbgrader = peers.time_nbgrader(homework, sample, cores, files / "nbgrader", environment)
        others = {"`otter run`": (otter, cores), "`nbgrader autograde`": (nbgrader, cores)}
        figures.append(
            f"nbgrader starts up in {nbgrader.start_up:.1f} s. Its time a submission spreads that "
            f"over all {students}, not over the sample."
        )
    others["The floor"] = Batch(median(f.seconds for f in floors), floors[0].verdicts), 1

    results = ours.read_results(out)
    for name, (batch, _) in others.items():
        agreement = ours.agreement(results, batch.verdicts)
        figures.append(f"{name}, answer by answer: {agreement}.")
        faults += [f"{name}: {dispute}." for dispute in agreement.disputes]
    held = [name for name, holds in results[everyone[0].stem]["protections"].items() if holds]
    figures.append(f"The sandbox's protections that held: {', '.join(held)}.")

    size = mean(path.stat().st_size for path in everyone[:students]) / 1000
    print(f"{students} distinct synthetic {homework.name} submissions of {size:.0f} KB, ", end="")
    print(f"{students // 2} of them with one known mistake.\n")
    _print_table(cold, students, cores, others)
    print(*(f"- {figure}" for figure in figures), sep="\n")
    print(f"\n{_hardware()}. The load average at the start was {load_average:.2f}.")
    print(f"Python {platform.python_version()}, {', '.join(map(' '.join, versions.items()))}.")
    for fault in faults:
        _say(fault)
    return 1 if faults else 0


def _faults(out: Path, expected: int) -> list[str]:
    graded = sum(result["status"] == "graded" for result in ours.read_results(out).values())
    return [f"We graded only {graded} of {expected} submissions."] if graded != expected else []


def _print_table(
    cold: float, students: int, cores: int, others: dict[str, tuple[Batch, int]]
) -> None:
    rows = [("`autograder grade`", students, cores, cold, cold / students)]
    for name, (batch, used) in others.items():
        rows.append((name, len(batch.verdicts), used, batch.seconds, batch.each(students)))
    print("| Grader | Submissions | Cores | Seconds | A submission | In core-seconds | Ratio |")
    print("|---|--:|--:|--:|--:|--:|---|")
    for index, (name, count, used, seconds, each) in enumerate(rows):
        ratio = each * used / (cold / students * cores)
        said = f"ours is {ratio:.1f} times as fast"
        if ratio < 1:
            said = f"ours takes {1 / ratio:.1f} times as long"
        times = f"{seconds:.2f} | {each:.4f} | {each * used:.4f}"
        print(f"| {name} | {count} | {used} | {times} | {said if index else ''} |")
    print(
        "\nTimes are by the wall clock. Core-seconds are a submission's seconds times the cores "
        "that the grader was given, busy or not, and the ratios compare those. So the floor, "
        "which is one warm process on one core, is taken to divide perfectly among cores.\n"
    )


def _hardware() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} logical "
        f"cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, Linux {platform.release()}"
    )


def _say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
