"""What happens to a request while its bytes arrive, before any thread or view has it.

Waitress reads all requests in one loop, which is why a slow upload holds up nobody.
"""

# mypy: allow-subclassing-any

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timezone

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from .._services.attempts import not_stored, too_large
from .._settings import MEGABYTE

_ARRIVED = "AUTOGRADER_ARRIVED"
ARRIVED = f"HTTP_{_ARRIVED}"
"""Where the request's environment holds the time at which its last byte came, in ISO 8601."""
FORM_BYTES = 100_000
"""What a form may add to its files."""


class _Refusal(Error):
    """An error response from waitress, in the same JSON as students' other refusals."""

    def __init__(self, status: str, message: str) -> None:
        self.status, self.body = status, message

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = [("Content-Type", "application/json")]
        return self.status, headers, json.dumps({"error": self.body}).encode()


class _Body(OverflowableBuffer):
    """On a full disk it drops the rest, so that the sender gets to read why."""

    is_lost = False

    def append(self, data: bytes) -> None:
        if not self.is_lost:
            try:
                super().append(data)
            except OSError:
                self.is_lost = True
                with suppress(OSError):
                    self.close()


def channel_class(upload_mb: float, is_students: Callable[[str], bool]) -> type[HTTPChannel]:
    """`is_students` tells by a request's path whether `upload_mb` is its limit."""

    class Parser(HTTPRequestParser):
        body: _Body | None = None

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None:
                self.body = self.body_rcv.buf = _Body(self.adj.inbuf_overflow)

        def received(self, data: bytes) -> int:
            count = super().received(data)
            size = max(self.content_length, self.body_bytes_received)
            if size >= upload_mb * MEGABYTE + FORM_BYTES and is_students(self.path):
                self.error = _Refusal("413 Content Too Large", too_large(upload_mb))
                self.completed = True
            elif self.completed and self.body is not None and self.body.is_lost:
                self.error = _Refusal("507 Insufficient Storage", not_stored(is_full=True))
            if self.completed:
                # A wait for a thread must not make work late. It replaces what a sender claims.
                self.headers[_ARRIVED] = datetime.now(timezone.utc).isoformat()
            return count

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
