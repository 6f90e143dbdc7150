"""Admits only the team, and only from the app's own pages.

On its own, the app takes a person's secret as the first part of each path: a cookie would go to
every port of the machine. Behind a proxy, which logs each path, the secret stands after the link's
"#". A browser sends that part to nobody, and the sign-in page trades it for a cookie.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from werkzeug.wrappers import Request, Response

from .._errors import UserError
from .._store.markers import Marker
from .._web.pages import script_hash
from .team import Team

MARKER = "autograder.marker"
"""Where the request's environment holds its marker."""

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]

_COOKIE = "__Secure-autograder"
_SIGN_IN = "/sign-in"
_NOT_VALID = "This link is not valid. Use the one that the app printed, or ask for yours."
_SCRIPT = """
async function signIn() {
  const body = new URLSearchParams({ secret: location.hash.slice(1) });
  history.replaceState(null, "", location.pathname);
  const response = await fetch("", { method: "POST", body });
  if (response.ok) location.replace(".");
  else document.querySelector("p").textContent = await response.text();
}
addEventListener("hashchange", signIn);
signIn();
"""
_PAGE = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Signing in</title>'
    '<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">'
    f'<p role="status">Signing in…</p><script>{_SCRIPT}</script></html>'
)


@dataclass(frozen=True)
class Address:
    """Where people reach the app."""

    origin: str
    """Such as "http://127.0.0.1:8642"."""
    prefix: str = ""
    """The path under which a proxy serves it, with no slash at its end."""
    is_proxied: bool = False

    @classmethod
    def of_proxy(cls, url: str) -> "Address":
        try:
            parts = urlsplit(url.strip())
            host, port = parts.hostname or "", parts.port
        except ValueError:
            host = ""
        if not (host and parts.scheme == "https" and url.isascii()) or set(url.strip()) & set(
            "?#@ "
        ):
            raise UserError(
                f"--url takes the proxy's HTTPS address, such as https://cs.example.edu/marking/, "
                f"and not {url!r}."
            )
        host = f"[{host}]" if ":" in host else host
        origin = f"https://{host}" if port in (None, 443) else f"https://{host}:{port}"
        return cls(origin, parts.path.rstrip("/"), is_proxied=True)

    def inner_path(self, path: str) -> str:
        """A request's path without the prefix. One proxy passes that on, and another does not."""
        prefix = unquote(self.prefix, "latin-1")
        return (path.removeprefix(prefix) or "/") if f"{path}/".startswith(f"{prefix}/") else path

    def path_for(self, marker: Marker) -> str:
        """A person's link, less its origin."""
        if self.is_proxied:
            return f"{self.prefix}{_SIGN_IN}#{marker.secret}"
        return f"/{marker.secret}/"

    def link_for(self, marker: Marker) -> str:
        return self.origin + self.path_for(marker)


def guarded(app: Application, team: Team, address: Address, hosts: Collection[str]) -> Application:
    """`hosts` are this machine's names. Any other may be a stranger's name for it."""
    names = {*hosts, urlsplit(address.origin).hostname}
    admit = _by_cookie if address.is_proxied else _by_path

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if name_of_host(environ.get("HTTP_HOST", "")) not in names:
            outcome: Response | dict[str, Any] = _refusal(
                "The app does not answer under this host name. Use the link that it printed. "
                "Behind a proxy, start it with --url."
            )
        elif not _is_from_own_page(environ, address):
            outcome = _refusal("This request came from another site, so it is refused.")
        else:
            outcome = admit(environ, team, address)
        if isinstance(outcome, Response):
            return outcome(environ, start_response)
        return app(environ | outcome, start_response)

    return application


def _is_from_own_page(environ: dict[str, Any], address: Address) -> bool:
    origin, host = environ.get("HTTP_ORIGIN"), environ.get("HTTP_HOST")
    if not address.is_proxied:
        return origin in (None, f"http://{host}", f"https://{host}")
    # A browser sends the cookie whichever page asks, so a change must say where it is from.
    only_reads = environ["REQUEST_METHOD"] in ("GET", "HEAD")
    return origin == address.origin or (origin is None and only_reads)


def _by_path(environ: dict[str, Any], team: Team, _: Address) -> Response | dict[str, Any]:
    secret, _slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
    if (marker := team.with_secret(secret)) is None:
        return _refusal(_NOT_VALID)
    return {"SCRIPT_NAME": f"/{secret}", "PATH_INFO": f"/{rest}", MARKER: marker}


def _by_cookie(environ: dict[str, Any], team: Team, address: Address) -> Response | dict[str, Any]:
    request, path = Request(environ), address.inner_path(environ["PATH_INFO"])
    if path == _SIGN_IN:
        return _sign_in(request, team, address)
    # An app under a shorter path of the same site has a cookie of the same name.
    for secret in request.cookies.getlist(_COOKIE):
        if marker := team.with_secret(secret):
            return {"SCRIPT_NAME": address.prefix, "PATH_INFO": path, MARKER: marker}
    return _refusal("You are not signed in. Open your personal link, or ask an instructor for it.")


def _sign_in(request: Request, team: Team, address: Address) -> Response:
    if request.method != "POST":
        policy = (
            f"default-src 'none'; script-src 'sha256-{script_hash(_SCRIPT)}'; connect-src 'self'; "
            "img-src data:; frame-ancestors 'none'"
        )
        headers = {"Content-Security-Policy": policy, "Referrer-Policy": "same-origin"}
        return Response(_PAGE, headers=headers, mimetype="text/html")
    if (request.content_length or 0) > 1000 or not (
        marker := team.with_secret(request.form.get("secret", ""))
    ):
        return _refusal(_NOT_VALID)
    response = Response(status=204, headers={"Cache-Control": "no-store"})
    path = address.prefix or "/"
    response.set_cookie(
        _COOKIE, marker.secret, path=path, secure=True, httponly=True, samesite="Lax"
    )
    return response


def _refusal(why: str) -> Response:
    return Response(why, 403, {"Cache-Control": "no-store"}, mimetype="text/plain")


def name_of_host(host: str) -> str | None:
    """The name in a Host header, without the port, since a tunnel may have another."""
    try:
        return None if set(host) & set("@/\\?#") else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
