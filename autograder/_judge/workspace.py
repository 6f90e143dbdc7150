"""One submission's folder and its process. Each new process starts from a fresh copy."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from .._checks.findings import Finding
from .._folders import remove_tree
from .._protocol.messages import Call, Failed
from .._settings import Limits
from .._submissions.choose import Asked, Work, choose_work
from .._submissions.files import SubmittedFile
from .._submissions.unpack import unpack
from .process import Cause, Process, Served, is_full, serve_nothing
from .warm import WarmServer

MOST_FATAL_STATEMENTS = 25


def explain_loss(cause: Cause, limits: Limits, seconds: float) -> Finding:
    """What the code did, as the rest of a sentence."""
    said = {
        "time": f"did not finish in {seconds:g} s",
        "total_time": f"took more than the submission's limit of {limits.submission_seconds:g} s",
        "memory": f"needed more than the limit of {limits.memory_mb:g} MB of memory",
        "disk": f"wrote more than the limit of {limits.unpacked_mb:g} MB or "
        f"{limits.unpacked_entries} files",
        "threads": "started too many threads",
        "ended": "exited or crashed its process",
        "nonsense": "sent the grader something too large or unreadable",
    }
    return Finding(cause, said[cause])


class Workspace:
    def __init__(
        self, server: WarmServer, asked: Asked, files: Sequence[SubmittedFile], limits: Limits
    ) -> None:
        self.asked, self.limits = asked, limits
        self.notes: list[str] = []
        self.declined: list[str] = []
        """The cells that hold a shell command or an install."""
        self.met_a_full_disk = False
        self._server, self._files = server, files
        self._scratch: Path | None = None
        self._process: Process | None = None
        self._used = 0.0
        self.slow_seconds = limits.cell_seconds / 10
        """Cells that take longer are worth not running again."""

    def choose(self) -> tuple[Work, Path]:
        """Unpack the files and choose one. Also returns the folder that holds them all."""
        scratch, self.notes = self._unpack()
        self.work = work = choose_work(scratch, self.asked, self.limits)
        self._folder = work.path.parent.relative_to(scratch)
        self.notes += work.notes
        return work, scratch

    def close(self) -> None:
        """End the process, and remove its files."""
        self.met_a_full_disk |= is_full(self._server.root)
        if self._process:
            self._used = self._process.used
            self._process.kill()
        if self._scratch:
            remove_tree(self._scratch)
        self._process = self._scratch = None

    def _start(
        self,
        place_files: Callable[[Work, Path], None],
        serve: Callable[[Call], Served] = serve_nothing,
    ) -> Process:
        scratch = self._scratch or self._unpack()[0]
        place_files(self.work, folder := scratch / self._folder)
        self._process = Process(self._server, scratch, folder, self.limits, serve, self._used)
        return self._process

    def _unpack(self) -> tuple[Path, list[str]]:
        self._scratch = Path(tempfile.mkdtemp(dir=self._server.root))
        return self._scratch, unpack(self._files, self._scratch, self.limits)

    def _note_a_full_disk(self, failures: Sequence[Failed | None]) -> None:
        # A failed write may tidy up after itself, and a short one has no error number.
        lacks = {failed.lack for failed in failures if failed}
        self.met_a_full_disk |= "disk" in lacks or (any(lacks) and is_full(self._server.root))
