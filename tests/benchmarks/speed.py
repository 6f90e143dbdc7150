"""Times `autograder grade` on synthetic classes, beside otter, nbgrader and the floor.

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
from importlib.util import find_spec
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1]))  # The classes are made with the tests' helpers.
from speed_parts import (
    heavy,
    hw2,
    nbgrader_lab,
    networks,
    otter_zip,
    ours,
    peers,
    submissions,
    tables,
)
from speed_parts.commands import held_to
from speed_parts.figures import Figures

PARTS = "hw2", "changes", "pandas", "otter", "heavy", "pytorch", "nbgrader"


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
        ("--students", 300, "the size of each class"),
        ("--sample", max(20, 5 * cores), "how many of them otter and nbgrader grade, 0 for none"),
        ("--large", 3000, "the size of the large class, 0 for none"),
        ("--jobs", cores, "the cores that each tool gets"),
        ("--runs", 3, "whole runs, of which the median counts"),
    ]:
        parser.add_argument(
            name, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_argument(
        "--work", type=Path, metavar="DIR", help="keep the files here, and reuse nbgrader's env"
    )
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=PARTS, help="time only these parts"
    )
    options = parser.parse_args()
    if min(options.students, options.runs) < 1 or min(options.sample, options.large) < 0:
        parser.error("--students and --runs start at 1, and --sample and --large at 0")
    if not 1 <= options.jobs <= cores:
        parser.error(f"--jobs must be from 1 to {cores}, the number of cores here")
    # A whole number of rounds, so that none of the peers' cores stands idle in the last.
    options.sample = min(math.ceil(options.sample / options.jobs) * options.jobs, options.students)
    return options


def _benchmark(options: argparse.Namespace, work: Path) -> int:
    students, sample, cores = options.students, options.sample, options.jobs
    load_average, files, environment = os.getloadavg()[0], work / "speed-run", work / "nbgrader-env"
    shutil.rmtree(files, ignore_errors=True)
    files.mkdir()
    names = "ml-autograder", "otter-grader", "numpy", "pandas", "scikit-learn", "ipython"
    versions = {name: version(name) for name in names}
    parts = set(options.only)
    if "pytorch" in parts and find_spec("torch"):
        versions["torch"] = version("torch")
    elif "pytorch" in parts:
        _say("PyTorch is not installed, so its course is left out.")
        parts.remove("pytorch")
    if "nbgrader" in parts:
        _say("Installing nbgrader")
        versions["nbgrader"] = peers.install_nbgrader(environment)
    if parts & {"hw2", "changes"}:
        _say("Making the submissions")
        size = max(students, options.large if "hw2" in parts else 0)
        everyone = submissions.write_class(submissions.load(), size, files / "everyone")

    figures = Figures()
    # Each run times every grader, so that a slow spell of the machine's falls on all of them.
    for number in range(1, options.runs + 1):
        _say(f"Run {number} of {options.runs}")
        (run := files / "run").mkdir()
        with held_to(cores):
            if "hw2" in parts:
                nbgrader = environment if "nbgrader" in parts else None
                seconds = hw2.race(run, everyone[:students], sample, cores, nbgrader, figures)
                if options.large:
                    hw2.race_large(run, everyone[: options.large], cores, seconds, figures)
                figures.note("`autograder --help`, in ms", 1000 * ours.time_help(run))
            if "changes" in parts:
                hw2.time_changes(run / "changes", everyone[:students], cores, figures)
            if "pandas" in parts:
                tables.race(run / "tables", students, sample, cores, figures)
            if "otter" in parts:
                otter_zip.race(run / "zip", students, sample, cores, figures)
            if "heavy" in parts:
                heavy.race(run / "heavy", sample, figures)
            if "pytorch" in parts:
                networks.race(run / "networks", students, sample, cores, figures)
            if "nbgrader" in parts:
                nbgrader_lab.race(run / "lab", students, sample, cores, environment, figures)
        shutil.rmtree(run)

    figures.print()
    print(f"\n{_hardware()}. The load average at the start was {load_average:.2f}.")
    print(f"Python {platform.python_version()}, {', '.join(map(' '.join, versions.items()))}.")
    for fault in figures.faults:
        _say(fault)
    return 1 if figures.faults else 0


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
