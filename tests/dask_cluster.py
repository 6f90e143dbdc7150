"""A real Dask scheduler and workers on loopback, and what judges leave in a temporary folder."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from distributed import Client

DASK = [sys.executable, "-m", "dask"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def dask_scheduler(folder):
    """Its address and its process."""
    details = folder / "scheduler.json"
    flags = (
        "--host",
        "127.0.0.1",
        "--port",
        0,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    with started(*DASK, "scheduler", *flags, "--scheduler-file", details, **QUIET) as process:
        while not details.exists() or not details.read_text().endswith("}"):
            assert process.poll() is None
            time.sleep(0.1)
        yield json.loads(details.read_text())["address"], process


def worker(address, folder, launch=(), nanny="--no-nanny", threads=1, **environment):
    folder.mkdir(exist_ok=True)
    flags = ("--host", "127.0.0.1", "--nthreads", threads, nanny, "--no-dashboard")
    environment = os.environ | {"TMPDIR": str(folder)} | environment
    flags += ("--dashboard-address", "127.0.0.1:0")
    return started(*launch, *DASK, "worker", address, *flags, cwd=folder, env=environment, **QUIET)


def wait_for(address, workers):
    with Client(address) as client:
        client.wait_for_workers(workers, timeout=120)


def processes_in(folder):
    """The judges, warm servers and students' processes of the worker that has this folder."""
    marker = str(folder / "autograder-")
    return [p for p in psutil.process_iter(["cmdline"]) if marker in str(p.info["cmdline"])]


def is_tidy(folder):
    left = [path for path in folder.iterdir() if not path.name.startswith("dask-")]
    return not left and not processes_in(folder)


def waiting_in(folder):
    return [Path(at, "waiting") for at, _, names in os.walk(folder) if "waiting" in names]
