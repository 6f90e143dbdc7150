"""The requests that a notebook makes of its course's server. No error here holds the link."""

import json
import ssl
import uuid
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import quote

from .personal_link import PersonalLink

Json = dict[str, Any]

_PATIENCE_SECONDS = 60
"""For each step of a request. An upload that makes progress may take longer."""
_BLOCK = 1 << 16


class ServerRefused(Exception):
    """The course's server has said no, in words for the student."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class NoAnswer(Exception):
    """Nothing came from the course's server itself, so what it did is not known."""


class _NoRedirects(request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class CourseServer:
    """A client for one student and one assignment. Each method returns the server's JSON."""

    def __init__(self, link: PersonalLink, assignment: str) -> None:
        self.link, self._assignment = link, quote(assignment, safe="")
        # A proxy would see a plain request whole, and could not reach this machine's server.
        proxies = request.ProxyHandler({} if link.is_local else None)
        self._opener = request.build_opener(proxies, _NoRedirects)

    def standing(self) -> Json:
        return self._ask(f"work/{self._assignment}", "late_now")

    def attempt(self, number: int, wait: int = 0) -> Json:
        return self._ask(f"attempt/{self._assignment}/{number}?wait={wait}", "receipt")

    def upload(self, name: str, content: bytes) -> Json:
        """Hand in a file, and return with the receipt. It does not wait for the result."""
        boundary = uuid.uuid4().hex
        head = f'Content-Disposition: form-data; name="file"; filename="{quote(name, safe=" ")}"'
        form = f"--{boundary}\r\n{head}\r\n\r\n".encode() + content
        form += f"\r\n--{boundary}--\r\n".encode()
        headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(len(form)),
        }
        blocks = [form[start : start + _BLOCK] for start in range(0, len(form), _BLOCK)]
        return self._ask(f"submit/{self._assignment}?wait=0", "receipt", blocks, headers)

    def _ask(
        self,
        path: str,
        expected: str,
        body: list[bytes] | None = None,
        headers: dict[str, str] | None = None,
    ) -> Json:
        """Make a request. A reply without the key `expected` is not from the course's server."""
        headers = {"Accept": "application/json"} | (headers or {})
        asked = request.Request(f"{self.link.address}/{path}", body, headers)
        try:
            status, content = self._exchange(asked)
        except (OSError, HTTPException, ValueError) as error:
            raise NoAnswer(self._why_unreached(error)) from None
        try:
            answer = dict(json.loads(content.replace(self.link.secret.encode(), b"...")))
        except (ValueError, TypeError):
            answer = {}
        if status == 200 and expected in answer:
            return answer
        if status >= 400 and "error" in answer:
            raise ServerRefused(status, str(answer["error"]))
        if status == 413:
            raise ServerRefused(
                status, "The zip is larger than the server's proxy takes. Tell staff."
            )
        if 300 <= status < 400:
            raise NoAnswer(
                f"{self.link.host} points to another address, where your link was not sent. Your "
                "network may want you to sign in, or the server may have moved."
            )
        raise NoAnswer(
            f"The course's server at {self.link.host} did not answer, but something else did "
            f"(HTTP {status}). The server may be down, or your network may want you to sign in."
        )

    def _exchange(self, asked: request.Request) -> tuple[int, bytes]:
        try:
            with self._opener.open(asked, timeout=_PATIENCE_SECONDS) as response:
                return response.status, response.read()
        except HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read()

    def _why_unreached(self, error: Exception) -> str:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"This Python does not trust the certificate of {self.link.host}, so your link "
                f"was not sent ({cause.verify_message})."
            )
        # The text of any other error might quote the address.
        why = getattr(cause, "strerror", None) or type(cause).__name__
        return f"The server at {self.link.host} could not be reached ({why})."
