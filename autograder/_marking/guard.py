"""Lets a request through only with a marker's secret, and only from the app's own pages."""

from collections.abc import Callable, Collection, Iterable
from typing import Any
from urllib.parse import urlsplit

from werkzeug.wrappers import Response

from .team import Team

MARKER = "autograder.marker"
"""Where the request's environment holds its marker."""
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


def guarded(app: _Application, team: Team, hosts: Collection[str]) -> _Application:
    """The secret is the path's first part. A cookie would go to every port of the machine."""

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        secret, _, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
        if _name_of(host) not in hosts:
            why = "The app does not answer under this host name. Use the link that it printed."
        elif origin not in (None, f"http://{host}", f"https://{host}"):
            why = "This request came from another site, so it is refused."
        elif (marker := team.with_secret(secret)) is None:
            why = "This link is not valid. Use the one that the app printed, or ask for yours."
        else:
            inner = {"SCRIPT_NAME": f"/{secret}", "PATH_INFO": f"/{rest}", MARKER: marker}
            return app(environ | inner, start_response)
        return Response(why, 403, mimetype="text/plain")(environ, start_response)

    return application


def _name_of(host: str) -> str | None:
    """The port is left out, since a tunnel may have another."""
    try:
        return None if set(host) & set("@/\\?#") else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
