"""What the zip's `run_autograder` runs: one submission, in Gradescope's folders.

The container's memory is shared between the judge, the libraries and a student's code.
"""

import contextlib
import math
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from .._errors import UserError
from .._folders import write_json
from .._judge.process import Lost
from .._report.gradescope import failure_json, results_json
from .._settings import MEGABYTE, ONE_THREAD

_DEFAULT_MB, _LARGEST_MB = 768, 6144
_LEAST_FOR_A_STUDENT_MB = 384
_OUT_OF_TIME = "Grading was cut short, since Gradescope's time was nearly up."
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def megabytes_held() -> float:
    """This process's memory, less the libraries' files that it shares with the warm server."""
    memory = psutil.Process().memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / MEGABYTE


def room_for_a_student() -> float:
    """What is left of the container beside this process, a server as large, and their files."""
    container = float(_DEFAULT_MB)
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            if (limit := int(Path(path).read_text()) / MEGABYTE) <= _LARGEST_MB:
                container = limit
    # In whole steps, so that the limit is the same on every run.
    spare = (container - 3 * megabytes_held()) // 256 * 256
    return max(spare, _LEAST_FOR_A_STUDENT_MB)


def memory_warnings(libraries: Sequence[str], held_mb: float) -> Iterator[str]:
    """`held_mb` is what the judge and the warm server hold together."""
    needed = held_mb + _LEAST_FOR_A_STUDENT_MB
    heavy = ", ".join(sorted({name.split(".")[0] for name in libraries} - {"numpy", "matplotlib"}))
    if heavy and needed > _DEFAULT_MB:
        yield (
            f"With {heavy}, the grader itself holds about {round(held_mb, -1):.0f} MB of memory. "
            f"Gradescope's default container of {_DEFAULT_MB} MB would leave a student's code too "
            f"little. In the assignment's settings there, choose one of "
            f"{math.ceil(needed / 1024)} GB or more."
        )


def main(root: Path, name: str) -> None:
    os.environ.update(ONE_THREAD)

    from .._judge.engine import Previewed
    from .._sources import load_bundle
    from .._submissions.files import files_under
    from .graders import open_engine

    notes = []

    def cut_short(*_: object) -> None:
        """`run_autograder` says that time is up. What has been graded stays, and is held."""
        notes.append(_OUT_OF_TIME)
        raise Lost("total_time")

    signal.signal(signal.SIGTERM, cut_short)
    try:
        source = load_bundle("course", root / "source" / "course", name)
        private = [root / "source" / "course", root / "submission", root / "results"]
        with open_engine(
            source, True, "use `autograder grade`", private, private, room_for_a_student()
        ) as engine:
            print(engine.protections)
            early: list[Previewed] = []
            graded = engine.grade(files_under(root / "submission"), early.append)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            results = results_json(graded.result, early[0].preview, notes)
    except UserError as error:
        results = failure_json(str(error))
    except Lost:
        results = failure_json(_OUT_OF_TIME)
    write_json(root / "results" / "results.json", results)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
