"""What both web services do with a reply."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone

from .._model.students import Standing
from .service import Refused, RemoteFile


@contextmanager
def expected_of(title: str) -> Iterator[None]:
    """A sign-in page or a firewall may answer in the service's place."""
    try:
        yield
    except (LookupError, ValueError, TypeError, AttributeError, OSError):
        raise Refused(
            f"The reply is not one of {title}'s web service. Check the address, and whether "
            "the site can be reached without a VPN or a sign-in page."
        ) from None


def typed_file(name: str, text: str) -> RemoteFile:
    return RemoteFile(name, text, len(text.encode(errors="replace")), text=text)


def whole(file: RemoteFile, content: bytes) -> bytes:
    if len(content) != file.size:
        raise Refused(f"It came with {len(content):,} bytes, in place of {file.size:,}.")
    return content


def timing(time: float, due: float | None) -> Standing:
    """Both are in seconds since 1970."""
    standing: Standing = {"time": _iso(time)}
    if due:
        standing |= {"due": _iso(due), "seconds_late": max(round(time - due), 0)}
    return standing


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()
