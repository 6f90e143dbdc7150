"""The judge's end of one student process: it waits, watches the limits, and believes nothing."""

import contextlib
import math
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import psutil

from .._checks.values import as_numbers, copied
from .._protocol.wire import BadMessage, Channel
from .._settings import MEGABYTE, Limits
from .warm import WarmServer

_TICK = 0.05
_MOST_THREADS = 64

Cause = Literal["time", "total_time", "memory", "disk", "threads", "ended", "nonsense"]


class Lost(BaseException):
    """The process is of no more use. An instructor's `except Exception` must not swallow this."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class Process:
    """`used` counts the seconds that it ran or slept, but none that it waited for a processor."""

    def __init__(
        self,
        server: WarmServer,
        scratch: Path,
        folder: Path,
        limits: Limits,
        proxy: Callable[[int], Any],
        used: float = 0.0,
    ) -> None:
        self.used, self.deadline = used, math.inf
        self.on_progress: Callable[[Any, Any], None] | None = None
        self._scratch, self._limits = scratch, limits
        self._socket = server.connect()
        self._channel = Channel(self._read, self.write, proxy)
        self._watched: psutil.Process | None = None
        try:
            # No student code has run yet, so this much can be believed.
            self._watched = psutil.Process(self._channel.receive()[1])
        except (EOFError, Lost):
            self._socket.close()
            raise server.failure() from None
        self._socket.settimeout(_TICK)
        self._sampled_at, self._cpu, self._samples = time.monotonic(), 0.0, 0
        sizes = (int(mb * MEGABYTE) for mb in (limits.memory_mb, limits.unpacked_mb))
        self.send(
            "confine", str(scratch), str(folder), [*sizes, int(limits.submission_seconds) + 5]
        )

    @property
    def last_weight(self) -> int:
        return self._channel.last_weight

    def send(self, *message: Any) -> None:
        self._channel.send(*message)

    def reply(self, seconds: float) -> list[Any]:
        """The next "value" or "raised", serving the calls that come back in the meantime."""
        outer = self.deadline
        self.deadline = min(outer, self.used + seconds)
        try:
            while True:
                match message := self._channel.receive():
                    case ["value", _, bool(), bool()] | ["raised", str(), str(), str(), int()]:
                        return message
                    case ["call", function, tuple() as arguments, dict() as keywords]:
                        self._serve(function, arguments, keywords)
                    case ["at", str() as place, int() as line] if self.on_progress:
                        self.on_progress(place, line)
                    case _:
                        raise Lost("nonsense")
        except (BadMessage, RecursionError):
            raise Lost("nonsense") from None
        except EOFError:
            raise Lost("ended") from None
        finally:
            self.deadline = outer

    def kill(self) -> None:
        if self._watched and self._watched.is_running():
            # It leads its own group, which also holds whatever it started with no sandbox.
            with contextlib.suppress(OSError):
                os.killpg(self._watched.pid, signal.SIGKILL)
        self._socket.close()

    def _serve(self, function: Any, arguments: tuple[Any, ...], keywords: dict[Any, Any]) -> None:
        try:
            with np.errstate(all="ignore"):
                value = copied(function(*map(_as_array, arguments), **keywords))
        except Exception as error:
            self.send(
                "raised", f"The grader's function refused this call ({type(error).__name__})."
            )
        else:
            self.send("value", value)

    def _read(self) -> bytes:
        return self._patiently(self._socket.recv, 1 << 16)

    def write(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._patiently(self._socket.send, left) :]

    def _patiently(self, transfer: Callable[[Any], Any], argument: Any) -> Any:
        while True:
            try:
                result = transfer(argument)
            except TimeoutError:
                self._sample(waited=_TICK)
            except OSError:
                raise Lost("ended") from None
            else:
                if self._watched and time.monotonic() - self._sampled_at > _TICK:
                    self._sample(waited=0.0)
                return result

    def _sample(self, waited: float) -> None:
        assert self._watched
        try:
            with self._watched.oneshot():
                cpu = sum(self._watched.cpu_times()[:2])
                is_ready = self._watched.status() in (
                    psutil.STATUS_RUNNING,
                    psutil.STATUS_DISK_SLEEP,
                )
                threads, memory = self._watched.num_threads(), self._watched.memory_info().rss
        except psutil.Error:
            cpu, is_ready, threads, memory = self._cpu, False, 1, 0
        self.used += max(cpu - self._cpu, 0.0 if is_ready else waited)
        self._sampled_at, self._cpu, self._samples = time.monotonic(), cpu, self._samples + 1
        if self.used > self._limits.submission_seconds:
            raise Lost("total_time")
        if self.used > self.deadline:
            raise Lost("time")
        if threads > _MOST_THREADS:
            raise Lost("threads")
        # For systems that ignore the address-space limit. The libraries hold the margin.
        if memory > (self._limits.memory_mb + 256) * MEGABYTE:
            raise Lost("memory")
        if self._samples % 4 == 0 and self._has_filled_its_folder():
            raise Lost("disk")

    def _has_filled_its_folder(self) -> bool:
        # What was handed in may be at the limit already, so writing gets as much again.
        room, entries = 2 * self._limits.unpacked_mb * MEGABYTE, 2 * self._limits.unpacked_entries
        with contextlib.suppress(OSError):
            for path in self._scratch.rglob("*"):
                room, entries = room - path.lstat().st_size, entries - 1
                if room < 0 or entries < 0:
                    return True
        return False


def _as_array(value: Any) -> Any:
    """The judge's functions are NumPy code, and a student's loop may hand them a list."""
    array = as_numbers(value) if isinstance(value, list) else None
    return value if array is None else array
