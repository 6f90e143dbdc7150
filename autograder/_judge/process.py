"""The judge's end of one student process: it exchanges messages, and watches the limits."""

import contextlib
import math
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from multiprocessing.connection import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import psutil

from .._folders import sizes_under
from .._protocol.messages import (
    FOR_THE_JUDGE,
    STOP_SIGNAL,
    Call,
    CallbackRaised,
    Confine,
    GaveUp,
    NotConfined,
    Reached,
    Returned,
    TouchedShared,
    Tracked,
)
from .._protocol.wire import BadMessage, Channel
from .._settings import MEGABYTE, Limits
from .given_files import GivenFiles
from .stand_in import KnownCalls

if TYPE_CHECKING:
    from .warm import WarmServer

_TICK = 0.05
_SHORTEST_WAIT = 0.002
"""Waits are added up from this length, or naps between two messages would cost nothing."""
_LONGER_WAIT = _TICK / 2
_MOST_THREADS = 64
_SECONDS_TO_GIVE_UP = 0.3
_READY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
# macOS calls every process running, so there its share of a processor must show that it is.
_LEAST_SHARE = 1 / 200 if psutil.LINUX else 1 / 10
_LONGEST_EXCUSED = 2.0
_QUICK_SECONDS = 0.25
# Any nicer, and a process could get less than the least share, and so count as asleep.
_NICER_EACH_SECOND, _NICEST = 25, 14

_Reply = TypeVar("_Reply")
Served = Returned | Tracked | CallbackRaised
Cause = Literal["time", "total_time", "memory", "disk", "threads", "ended", "nonsense"]


class Lost(BaseException):
    """The process is of no more use. An instructor's `except Exception` must not swallow this."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class HungTheJudge(Lost):
    """A function of the judge's did not end on the arguments that the student's code gave it."""


class NotShareable(BaseException):
    """The code needs its own copy of something shared, so the submission must be graded anew."""


class Handle:
    """An object that stays in the student's process. A `Proxy` is what makes it usable."""


def serve_nothing(call: Call) -> Served:
    return CallbackRaised("Nothing is served.")


def ask_for_a_fork(control: socket.socket, lifeline: socket.socket) -> socket.socket | None:
    """A socket to a new fork of the process that reads `control`. None if that has ended."""
    ours, theirs = socket.socketpair()
    with theirs, contextlib.suppress(OSError):
        socket.send_fds(control, [b"+"], [theirs.fileno()])
        # On macOS, a descriptor that is closed before it has arrived is lost.
        if ours in wait([ours, lifeline]) and ours.recv(1):
            return ours
    ours.close()
    return None


class Fork(NamedTuple):
    """A new fork of an opening."""

    channel: socket.socket
    lifeline: socket.socket
    """It is readable once the opening has ended, which ends its forks too."""


class Process:
    """One confined process.

    `used` counts the seconds that it ran or slept. A wait for a processor is excused for as long
    as the process gets a share of one, so the clock is bounded whatever its status says.
    """

    def __init__(
        self,
        server: "WarmServer",
        scratch: Path,
        folder: Path,
        limits: Limits,
        serve: Callable[[Call], Served] = serve_nothing,
        used: float = 0.0,
        *,
        given: GivenFiles | None = None,
        fork: Fork | None = None,
        forks: bool = False,
    ) -> None:
        """`serve` answers the process's calls of the judge's functions.

        `fork` leads to a fork of an opening, to use in place of the server's. With `forks`, this
        process is to become an opening itself.
        """
        self.used, self.deadline = used, math.inf
        self.stand_ins: Mapping[str, Any] = {}
        """Those that are in force."""
        self._scratch, self._limits, self._serve = scratch, limits, serve
        self._socket, self._on_slow = fork.channel if fork else server.connect(), server.on_slow
        self._given, self._forks = given or GivenFiles(None), forks
        self._lifelines = [fork.lifeline] if fork else []
        self._shares = bool(fork or self._given.linked)
        self.channel = Channel(self._read, self.write, Handle, FOR_THE_JUDGE, shares_values=True)
        self.known_calls = KnownCalls(self.channel)
        self._watched: psutil.Process | None = None
        try:
            # No student code has run yet, so this much can be believed.
            self._watched = psutil.Process(self.channel.receive().pid)
        except (EOFError, Lost):
            self._socket.close()
            raise (NotShareable if fork else server.failure()) from None
        self._socket.settimeout(_SHORTEST_WAIT)
        with contextlib.suppress(AttributeError, OSError):  # See `_runners/local.py`.
            os.sched_setaffinity(self._watched.pid, os.sched_getaffinity(0))
        self._most_memory = (limits.memory_mb + max(server.megabytes, 256)) * MEGABYTE
        self._sampled_at, self._cpu, self._samples = time.monotonic(), 0.0, 0
        self._waited, self._excusable, self._memory = 0.0, _LONGEST_EXCUSED, 0
        memory, file_size = (int(mb * MEGABYTE) for mb in (limits.memory_mb, limits.unpacked_mb))
        seconds = int(limits.submission_seconds) + 5
        linked = self._given.linked
        copies = str(server.copies.folder) if server.copies and linked else ""
        self.channel.send(
            Confine(str(scratch), str(folder), memory, file_size, seconds, copies, linked, forks)
        )

    @property
    def megabytes(self) -> float:
        """The memory that it held when it was last looked at."""
        return self._memory / MEGABYTE

    def fork(self) -> Fork | None:
        """Ask an opening for a fork. None if it has ended."""
        ours = ask_for_a_fork(self._socket, self._socket)
        return Fork(ours, self._socket) if ours else None

    def _ended(self) -> BaseException:
        """The student is not to blame if their opening was ended."""
        return NotShareable() if wait(self._lifelines, timeout=0) else Lost("ended")

    def reply(self, seconds: float, *expected: type[_Reply]) -> _Reply:
        """Wait for the next reply, and serve the calls that come back in the meantime."""
        outer = self.deadline
        self.deadline = min(outer, self.used + seconds)
        try:
            while True:
                data = self.channel.receive_bytes()
                if known := self.known_calls.reply_to(data):
                    self.write(known)
                    continue
                match message := self.channel.decode(data):
                    case _ if type(message) in expected:
                        return message
                    case TouchedShared() | NotConfined() if self._shares:
                        raise NotShareable
                    case Call():
                        self.write(reply := self.channel.encode(served := self._serve(message)))
                        self.known_calls.learn(message, data, served, reply)
                    case _:
                        raise Lost("nonsense")
        except (BadMessage, RecursionError):
            raise Lost("nonsense") from None
        except EOFError:
            raise self._ended() from None
        finally:
            self.deadline = outer

    def gives_up(self, statement: Reached) -> bool:
        """Whether it stops that statement when asked, and can go on without it."""
        assert self._watched
        # The statement may have filled memory that the answers would then lack.
        if self._memory > self._most_memory / 2:
            return False
        try:
            self._watched.send_signal(STOP_SIGNAL)
            return tuple(self.reply(_SECONDS_TO_GIVE_UP, GaveUp)) == tuple(statement)
        except (Lost, psutil.Error):
            return False

    def kill(self) -> None:
        if self._watched and self._watched.is_running():
            # It leads its own group, which also holds whatever it started with no sandbox.
            with contextlib.suppress(OSError):
                os.killpg(self._watched.pid, signal.SIGKILL)
        self._socket.close()

    def _read(self) -> bytes:
        return self._patiently(self._socket.recv, 1 << 16)

    def write(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._patiently(self._socket.send, left) :]

    def _patiently(self, transfer: Callable[[Any], Any], argument: Any) -> Any:
        first = time.monotonic()
        while True:
            began = time.monotonic()
            try:
                result = transfer(argument)
            except TimeoutError:
                # A longer gap means that the run was suspended.
                self._waited += min(time.monotonic() - began, _TICK)
                if self._waited >= _TICK:
                    waited, self._waited = self._waited, 0.0
                    self._sample(waited)
                    # Otherwise the waits for ten endless processes would take half a core.
                    is_long = began - first > _TICK
                    self._socket.settimeout(_LONGER_WAIT if is_long else _SHORTEST_WAIT)
            except OSError:
                raise self._ended() from None
            else:
                if self._socket.gettimeout() == _LONGER_WAIT:
                    self._waited += min(time.monotonic() - began, _TICK)
                    self._socket.settimeout(_SHORTEST_WAIT)
                if self._watched and began - self._sampled_at > _TICK:
                    self._sample(waited=0.0)
                return result

    def _sample(self, waited: float) -> None:
        assert self._watched
        try:
            with self._watched.oneshot():
                cpu = sum(self._watched.cpu_times()[:2])
                status = self._watched.status()
                threads, memory = self._watched.num_threads(), self._watched.memory_info().rss
            is_ready = status in _READY or (threads > 1 and _has_a_ready_thread(self._watched))
        except psutil.Error:
            cpu, is_ready, threads, memory = self._cpu, False, 1, 0
        worked = max(cpu - self._cpu, 0.0)
        self._excusable = min(self._excusable + worked / _LEAST_SHARE, _LONGEST_EXCUSED)
        excused = min(waited, self._excusable) if is_ready else 0.0
        self._excusable, self._memory = self._excusable - excused, memory
        self.used += max(worked, waited - excused)
        self._sampled_at, self._cpu, self._samples = time.monotonic(), cpu, self._samples + 1
        if self._on_slow and self.used > _QUICK_SECONDS:
            if not self._forks:  # Each fork would inherit it.
                self._lower_priority()
            self._on_slow()
        if self.used > self._limits.submission_seconds:
            raise Lost("total_time")
        if self.used > self.deadline:
            raise Lost("time")
        if threads > _MOST_THREADS:
            raise Lost("threads")
        # For systems that ignore the address-space limit. The libraries hold the margin.
        if memory > self._most_memory:
            raise Lost("memory")
        pid = self._watched.pid
        if self._samples % 4 == 0 and has_filled(self._scratch, pid, self._limits, self._given):
            raise Lost("disk")

    def _lower_priority(self) -> None:
        assert self._watched
        lowered = min(int(self.used * _NICER_EACH_SECOND), _NICEST)
        niceness = os.getpriority(os.PRIO_PROCESS, 0) + lowered
        with contextlib.suppress(OSError, psutil.Error):
            # On Linux, each thread has its own.
            ids = [it.id for it in self._watched.threads()] if psutil.LINUX else [self._watched.pid]
            for id in ids:
                os.setpriority(os.PRIO_PROCESS, id, niceness)


def _has_a_ready_thread(process: psutil.Process) -> bool:
    """A process's own status is its main thread's, which may be waiting for another one."""
    for thread in process.threads() if psutil.LINUX else []:
        with contextlib.suppress(psutil.Error):
            if psutil.Process(thread.id).status() in _READY:
                return True
    return False


def has_filled(scratch: Path, pid: int, limits: Limits, given: GivenFiles) -> bool:
    # What was handed in may be at the limit already, so writing gets as much again.
    largest = int(limits.unpacked_mb * MEGABYTE)
    room, entries = 2 * largest + given.size, 2 * limits.unpacked_entries + len(given.offered)
    try:
        for size in chain(sizes_under(scratch), _unnamed_sizes(scratch, pid, largest)):
            room, entries = room - size, entries - 1
            if room < 0 or entries < 0:
                return True
    except OSError:
        return True  # A folder that cannot be measured could hold anything.
    return False


def is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize < MEGABYTE or (disk.f_files > 0 and disk.f_favail < 10)


def _unnamed_sizes(scratch: Path, pid: int, largest: int) -> Iterator[int]:
    """The files that have no name, but take room for as long as they are open or mapped."""
    sizes = {}
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if (status := descriptor.stat()).st_nlink == 0:
                    sizes[status.st_ino] = status.st_size
        for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
            if line.endswith(b" (deleted)") and bytes(scratch) in line:
                # Once it is closed, its size cannot be seen.
                sizes.setdefault(int(line.split()[4]), largest)
    yield from sizes.values()
