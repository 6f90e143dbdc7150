"""From an address that was copied from the browser to the web service behind it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from rich.console import Console

from .._errors import UserError
from .._model.students import Link
from .._submissions.files import printable
from .connection import Connection
from .service import WebService
from .systems import SERVICES

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def link_to(url: str) -> Link:
    typed = url.strip().strip("<>\"'")
    with suppress(ValueError):
        parts = urlsplit(typed if "://" in typed else f"https://{typed}")
        is_plain = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        for name, service in SERVICES.items() if is_plain else ():
            if address := service.address(parts._replace(netloc=parts.netloc.lower())):
                if parts.scheme != "https" and not (
                    parts.scheme == "http" and parts.hostname in _LOOPBACK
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
            lines = str(error).replace(token, "(the token)").splitlines()
            raise UserError("\n".join(map(printable, lines))) from None
