"""From an address that was copied from the browser to the web service behind it.

Its HTTP has timeouts, retries, a few requests at once, and a token that stays at its host.
"""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import unquote_plus, urlsplit

import requests
from requests.adapters import HTTPAdapter
from rich import progress
from rich.console import Console

from .._errors import UserError
from .._model.records import Link
from .._model.serving import LOOPBACK
from .._submissions.files import printable
from .system import Hiccup, WebService
from .systems import SERVICES

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_AT_ONCE = 4
_TIMEOUTS = (10, 60)
"""Seconds to connect, and seconds of silence."""
_WAITS = (0.5, 1, 2, 4, 8)
_THROTTLED_WAITS = (*_WAITS, 15, 30, 60, 60)
_LONGEST_WAIT = 120


class Connection(requests.Session):
    """An HTTP session with an LMS, which sends the token to that host alone."""

    def __init__(self, url: str, token: str, console: Console) -> None:
        super().__init__()
        if not re.fullmatch(r"[!#-&(-~]+", token):
            raise UserError("That is not a token. Paste it alone, with no spaces or quotes.")
        self.token, self._console = token, console
        self.auth = lambda request: request  # Otherwise a .netrc would take the token's place.
        self._adapter = _Adapter(url, token)
        for scheme in ("http://", "https://"):
            self.mount(scheme, self._adapter)

    @contextmanager
    def once(self) -> Iterator[None]:
        """Turn retries off, for requests that must not take effect twice.

        A fault raises `Hiccup`.
        """
        self._adapter.local.is_once = True
        try:
            yield
        finally:
            self._adapter.local.is_once = False

    def showable(self, message: str) -> str:
        """A message that may quote the LMS, without the token or a terminal's escape codes."""
        lines = message.replace(self.token, "(the token)").splitlines()
        return "\n".join(map(printable, lines))

    def pause(self, tries: int) -> None:
        self._adapter.wait(_WAITS[tries])

    def each(
        self, label: str, work: Callable[[_Item], _Outcome], items: Sequence[_Item]
    ) -> list[_Outcome]:
        """The outcomes in the items' order, with a progress bar. The first error ends it."""
        columns = (label, progress.BarColumn(), progress.MofNCompleteColumn())
        bar = progress.Progress(
            *columns, progress.TimeRemainingColumn(), console=self._console, disable=not items
        )
        with bar, ThreadPoolExecutor(_AT_ONCE) as pool:
            task, futures = bar.add_task("", total=len(items)), []
            try:
                futures = [pool.submit(work, item) for item in items]
                for future in as_completed(futures):
                    future.result()
                    bar.advance(task)
            except BaseException:
                self._adapter.stopped.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]


class _Adapter(HTTPAdapter):
    """Every request passes through here, each step of a redirect too."""

    def __init__(self, url: str, token: str) -> None:
        super().__init__()
        self._origin = _origin(url)
        self._token = re.compile(rf"(?<!\w){re.escape(token)}(?!\w)")
        self._has_answered = False
        self.local, self.stopped = threading.local(), threading.Event()

    def wait(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise UserError("The run was stopped.")

    def send(self, request: Any, *_: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        self._guard(request)
        options["timeout"] = _TIMEOUTS
        host, faults, throttles = urlsplit(request.url).hostname, 0, 0
        while True:
            self.wait(0)
            try:
                response = super().send(request, **options)
                body = response.content  # The connection may break here too.
            except requests.exceptions.SSLError:
                raise UserError(
                    f"No secure connection to {host} could be made. If your institution has its "
                    "own certificates, name their file in REQUESTS_CA_BUNDLE."
                ) from None
            except requests.RequestException:
                fault = f"{host} does not answer. Check the address and your connection."
            else:
                status, self._has_answered = response.status_code, True
                if status == 429 or (status == 403 and b"Rate Limit Exceeded" in body):
                    if throttles == len(_THROTTLED_WAITS):
                        raise UserError(f"{host} keeps refusing so many requests. Try again later.")
                    asked = response.headers.get("Retry-After", "")
                    seconds = int(asked) if asked.isdecimal() else _THROTTLED_WAITS[throttles]
                    self.wait(min(seconds, _LONGEST_WAIT))
                    throttles += 1
                    continue
                if status < 500:
                    return response
                fault = f"{host} has a fault of its own (HTTP {status})."
            # A host that has never answered is more likely mistyped than busy.
            most = len(_WAITS) if self._has_answered else 2
            if faults == most or getattr(self.local, "is_once", False):
                raise Hiccup(fault)
            self.wait(_WAITS[faults])
            faults += 1

    def _guard(self, request: Any) -> None:
        if _origin(request.url) == self._origin:
            return
        request.headers.pop("Authorization", None)
        body = request.body or b""
        text = f"{request.url} {body if isinstance(body, str) else body.decode('latin-1')}"
        if self._token.search(text) or self._token.search(unquote_plus(text)):
            raise UserError(
                f"The LMS leads on to {_origin(request.url)}, where the token is not sent. "
                "Check the assignment's address."
            )


def _origin(url: str) -> str:
    parts = urlsplit(url)
    port = "" if parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme)) else parts.port
    return f"{parts.scheme}://{parts.hostname}:{port}".removesuffix(":")


def link_to(url: str) -> Link:
    typed = url.strip().strip("<>\"'")
    with suppress(ValueError):
        parts = urlsplit(typed if "://" in typed else f"https://{typed}")
        is_plain = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        for name, service in SERVICES.items() if is_plain else ():
            if address := service.address(parts._replace(netloc=parts.netloc.lower())):
                if parts.scheme != "https" and not (
                    parts.scheme == "http" and parts.hostname in LOOPBACK
                ):
                    raise UserError(
                        "The token would travel unencrypted. Give the https:// address."
                    )
                return {"name": name, "url": address}
    examples = " or ".join(service.example_url for service in SERVICES.values())
    raise UserError(
        f"That is not the address of an assignment. Copy it from the browser, as in {examples}."
    )


@contextmanager
def connected(link: Link, token: str, console: Console) -> Iterator[WebService]:
    """No error that leaves this holds the token, even if the LMS repeats it."""
    link, token = link_to(link["url"]), token.strip()
    service = SERVICES[link["name"]]
    with Connection(link["url"], token, console) as connection:
        try:
            yield service(link["url"], connection)
        except UserError as error:
            error.args = (connection.showable(str(error)),)
            raise error from None
