"""Runs and times commands, giving every tool the same conditions."""

import contextlib
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent

Command = Sequence[str | Path]
Verdicts = dict[str, dict[str, bool]]
"""By student and question, whether the answer is right."""


@dataclass(frozen=True)
class Run:
    seconds: float
    output: str
    peak_mb: float
    """The resident memory of the command's own process, without its children's."""


@dataclass(frozen=True)
class Batch:
    seconds: float
    verdicts: Verdicts
    start_up: float = 0.0
    """The part of `seconds` that a larger batch would pay only once."""

    def each(self, class_size: int) -> float:
        """Seconds a submission, in a class of that size."""
        return (self.seconds - self.start_up) / len(self.verdicts) + self.start_up / class_size


def run(command: Command, cwd: Path) -> Run:
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in ("OPENBLAS", "OMP", "MKL")}
    # Without bytecode, every tool would compile its imports anew at each start.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    # A notebook's kernel must be the Python of the tool's own environment.
    environment["PATH"] = f"{Path(command[0]).parent}{os.pathsep}{environment.get('PATH', '')}"
    peaks, finished = [0.0], threading.Event()

    def watch(status: Path) -> None:
        while not finished.wait(0.05):
            with contextlib.suppress(OSError):
                peaks.extend(
                    int(kb) * 1024 / 1e6 for kb in re.findall(r"VmHWM:\s*(\d+)", status.read_text())
                )

    start = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        status = Path(f"/proc/{process.pid}/status")
        threading.Thread(target=watch, args=[status], daemon=True).start()
        output = process.communicate()[0]
    seconds = time.perf_counter() - start
    finished.set()
    if process.returncode:
        sys.exit(f"{output[-3000:]}\nThis failed: {' '.join(map(str, command))}")
    return Run(seconds, output, max(peaks))


def run_all(commands: Sequence[tuple[Command, Path]], at_once: int) -> float:
    """The seconds until the last one ends."""
    start = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(lambda each: run(*each), commands))
    return time.perf_counter() - start


@contextlib.contextmanager
def held_to(cores: int) -> Iterator[None]:
    """Whatever is started inside may use only that many cores."""
    available = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(available)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, available)
