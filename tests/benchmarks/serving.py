"""Times `autograder serve` over loopback, on distinct synthetic hw2 notebooks. It prints Markdown.

Half of the notebooks have a mistake. The server, its workers and the senders share two cores.
"""

import argparse
import hashlib
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import psutil
from speed_parts import submissions
from speed_parts.commands import held_to

sys.path.insert(0, str(Path(__file__).parents[1]))
from serving_desk import Server, ServingDesk, Student
from support import COMMAND

_IDLE, _ENDLESS, _BESIDE_ENDLESS = 20, 10, 60
_HANGS = ["while True:\n    pass", "def sigmoid(z):\n    while True:\n        pass"]


class Sent(NamedTuple):
    student: Student
    sha256: str
    receipt: float
    """Seconds from when it was to be sent."""
    result: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=500, metavar="N")
    parser.add_argument("--seconds", type=float, default=60, help="in which they all hand in")
    options = parser.parse_args()
    size = options.students + _IDLE + _BESIDE_ENDLESS + _ENDLESS
    with tempfile.TemporaryDirectory(prefix="serving-") as scratch, held_to(2):
        term, homework = Path(scratch, "fall"), submissions.load()
        paths = submissions.write_class(homework, size, Path(scratch, "class"))
        roster = Path(scratch, "roster.csv")
        roster.write_text("student,name\n" + "".join(f"{it.stem},{it.stem}\n" for it in paths))
        flags = ["--course", homework.course, "--term", term, "--roster", roster]
        subprocess.run([*COMMAND, "open", "hw2", *flags], check=True, capture_output=True)
        with Server(term) as server:
            links = {it["student"]: it["link"] for it in ServingDesk.at(term).rows("links.csv")}
            class_ = [(Student(links[it.stem]), it.read_bytes()) for it in paths]
            _measure(server, class_, options.students, options.seconds)


def _measure(server: Server, class_: list, students: int, seconds: float) -> None:
    def take(count: int) -> list:
        return [class_.pop() for _ in range(count)]

    rng, notes = random.Random(0), []
    print(
        "| Case | Attempts | Until | Median | 95th percentile | Slowest |\n|---|--:|---|--:|--:|--:|"
    )
    time.sleep(5)
    idle = [_hand_in(*it, time.monotonic() + 0.5) for it in take(_IDLE)]
    _rows("An idle server", idle)

    with _watching(server) as peak, _staff_looking(server):
        rush = _at_times(take(students), [rng.uniform(0, seconds) for _ in range(students)])
        last = time.monotonic()
        server.wait_for_the_queue()
        notes.append(
            f"The hidden checks ended {time.monotonic() - last:.1f} s after the last result."
        )
    _rows(f"All within {seconds:g} s", rush)
    notes.append(f"In the rush, {_in_words(peak)}")

    endless = [(it, _endless(content, n)) for n, (it, content) in enumerate(take(_ENDLESS))]
    # The others start just behind the ten, and go on for longer than a cell's limit.
    times = [0] * _ENDLESS + [0.2 + n / 3 for n in range(_BESIDE_ENDLESS)]
    with _watching(server) as peak:
        mixed = _at_times(endless + take(_BESIDE_ENDLESS), times)
    _rows(f"Beside {_ENDLESS} endless ones", mixed[_ENDLESS:])
    notes.append(f"With the endless ones, {_in_words(peak)}")
    notes.append(f"The last of those had its result after {max(it.result for it in mixed):.0f} s.")

    server.wait_for_the_queue()
    everyone = idle + rush + mixed
    kept = sum(
        it.student.json("attempt/hw2/1")["receipt"]["sha256"] == it.sha256 for it in everyone
    )
    ((graded,),) = server.stored("SELECT count(*) FROM results")
    print(
        "", *notes, f"Of {len(everyone)} attempts, {kept} are kept and {graded} graded.", sep="\n"
    )


def _endless(content: bytes, number: int) -> bytes:
    """Every second one hangs in a cell, and the others in an answer."""
    notebook = json.loads(content)
    source = f"# {number}\n{_HANGS[number % 2]}"
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and "def sigmoid" in "".join(cell["source"]):
            cell["source"] = source if number % 2 else f"{''.join(cell['source'])}\n{source}"
    return json.dumps(notebook).encode()


def _at_times(class_: list, seconds: list[float]) -> list[Sent]:
    """Each has a thread, so a slow answer delays no later attempt."""
    start = time.monotonic() + 1
    with ThreadPoolExecutor(len(class_)) as pool:
        return list(pool.map(lambda it, at: _hand_in(*it, start + at), class_, seconds))


def _hand_in(student: Student, content: bytes, at: float) -> Sent:
    time.sleep(max(at - time.monotonic(), 0))
    with student.session:
        response = student.upload(content, "hw2", wait=0)
        receipt = time.monotonic() - at
        response.raise_for_status()
        attempt = response.json()
        while not attempt["result"]:
            if not (attempt := student.json("attempt/hw2/1?wait=10"))["result"]:
                time.sleep(1)
        result = time.monotonic() - at
    assert attempt["result"]["questions"], attempt
    return Sent(student, hashlib.sha256(content).hexdigest(), receipt, result)


@contextmanager
def _repeating(step, seconds: float):
    def repeat():
        while not has_ended.wait(seconds):
            step()

    has_ended = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            has_ended.set()
    repeating.result()


def _staff_looking(server: Server):
    return _repeating(lambda: server.request("in/hw2/handed-in"), 10)


@contextmanager
def _watching(server: Server):
    """Yields the peaks of memory, in MB. The proportional size counts a shared page once."""
    main, peak = psutil.Process(server.process.pid), {"main": 0, "pss": 0}

    def look():
        total = 0
        for process in [main, *main.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                try:
                    total += process.memory_full_info().pss
                except psutil.AccessDenied:
                    total += process.memory_info().rss
        peak["pss"] = max(peak["pss"], total / 1e6)
        peak["main"] = max(peak["main"], main.memory_info().rss / 1e6)

    with _repeating(look, 1):
        yield peak


def _in_words(peak: dict[str, float]) -> str:
    return f"all of its processes held up to {peak['pss']:.0f} MB, and the main one {peak['main']:.0f} MB."


def _rows(case: str, sent: list[Sent]) -> None:
    for until in ("receipt", "result"):
        times = [getattr(it, until) for it in sent]
        figures = median(times), quantiles(times, n=20, method="inclusive")[-1], max(times)
        start = f"{case} | {len(sent)}" if until == "receipt" else "|"
        print(
            f"| {start} | the {until} | {' | '.join(f'{it:.2f} s' for it in figures)} |", flush=True
        )


if __name__ == "__main__":
    main()
