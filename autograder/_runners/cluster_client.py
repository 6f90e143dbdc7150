"""A connection to a Dask cluster on which no wait outlasts the cluster. Dask's own waits do."""

import asyncio
import concurrent.futures
import inspect
import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from .._errors import UserError
from .cluster_worker import PATIENCE_SECONDS, JudgeDied

Pending = concurrent.futures.Future[Any]
_CARRY_ON = "Results so far are kept: run this command again to carry on."


class Died(UserError):
    """A task ended its judge or several workers, or was there when something else did."""


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UserError(
                '--scheduler needs Dask. In the checkout, run `pip install ".[cluster]"`.'
            ) from None
        # Dask and asyncio log a lost cluster with tracebacks, which would bury the message.
        logging.disable(logging.ERROR)
        self._address = address
        try:
            self.client: Any = distributed.Client(
                address, timeout=PATIENCE_SECONDS, set_as_default=False
            )
        except (OSError, ValueError):
            raise UserError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
            ) from None

    def close(self) -> None:
        with suppress(Exception):
            self.client.close(timeout=2)

    def start(self, call: Callable[..., Any], *arguments: Any, **options: Any) -> Pending:
        """Begin a call of the client on its own loop, where it gives something to await."""

        async def awaited() -> Any:
            return await call(*arguments, **options)

        return asyncio.run_coroutine_threadsafe(awaited(), self.client.loop.asyncio_loop)

    def submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Pending:
        """It is done once the result is here, since a worker may die holding a finished one."""
        return self.start(
            lambda: self.client.gather(
                self.client.submit(function, *arguments, pure=False, **options)
            )
        )

    def hold(self, function: Callable[..., Any], *arguments: Any, key: str) -> Any:
        """A Dask future, whose result stays on the cluster for other tasks to use."""

        async def submitted() -> Any:
            return self.client.submit(function, *arguments, key=key)

        return self.result(self.start(submitted))

    def first_done(self, among: Collection[Pending]) -> Pending:
        heard, since = None, time.monotonic()
        while not (done := concurrent.futures.wait(among, 1, "FIRST_COMPLETED").done):
            beats = {worker["last_seen"] for worker in self.workers().values()}
            if heard is not None and beats - heard:
                since = time.monotonic()
            elif time.monotonic() - since > PATIENCE_SECONDS:
                raise UserError(
                    f"The cluster has had no workers for {PATIENCE_SECONDS} s: none is running and "
                    f"answering. Start one with `dask worker {self._address}`. {_CARRY_ON}"
                )
            heard = beats
        return done.pop()

    def result(self, pending: Pending) -> Any:
        import distributed

        self.first_done([pending])
        try:
            return pending.result()
        except UserError:
            raise
        except (distributed.KilledWorker, JudgeDied):
            raise Died(f"Workers keep dying. See their logs for why. {_CARRY_ON}") from None
        except (asyncio.CancelledError, concurrent.futures.CancelledError):
            raise self._lost() from None
        except Exception as error:
            self.workers()  # A lost scheduler shows as errors of many kinds.
            raise UserError(
                f"The cluster failed ({error!r}). See its workers' logs. {_CARRY_ON}"
            ) from None

    def workers(self) -> dict[str, dict[str, Any]]:
        """Those that take tasks, by address."""
        # Newer versions of Dask list only a few unless asked, and older ones cannot be asked.
        can_ask = "n_workers" in inspect.signature(self.client.scheduler_info).parameters
        everyone = {"n_workers": -1} if can_ask else {}
        if self.client.status != "running":
            raise self._lost()
        asked = self.start(lambda: self.client.scheduler.identity(**everyone))
        try:
            workers = asked.result(PATIENCE_SECONDS)["workers"]
        except Exception:
            raise self._lost() from None
        return {address: each for address, each in workers.items() if each["status"] == "running"}

    def _lost(self) -> UserError:
        return UserError(
            f"Lost the scheduler at {self._address}. Check the network, or start it and its "
            f"workers again. {_CARRY_ON}"
        )
