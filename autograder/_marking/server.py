"""`autograder mark`: starts the app on a term or a results folder."""

import logging
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import click
import psutil
from waitress import create_server
from waitress.channel import HTTPChannel

from .._errors import UserError
from .._model.serving import LOOPBACK
from .._services.restore import refuse_a_bare_backup
from .._store.database import only_app
from .app import create_app
from .guard import Address, Application, guarded
from .site import Site

_USUAL_PORT = 8642
"""It stays the same, so that links and open pages work again after a restart."""
_EVERYWHERE = ("0.0.0.0", "::")
LARGEST_REQUEST = 20_000_000


class Endpoint(NamedTuple):
    """Where the app listens, and where people reach it."""

    host: str
    listener: socket.socket
    own_url: str
    address: Address


def serve(path: Path, host: str, port: int | None, url: str, *, opens_browser: bool) -> None:
    """`url` is the address of the proxy, if there is one."""
    proxy = Address.of_proxy(url) if url else None
    site = Site(path)
    with listening(site, host, port, proxy) as place:
        limits: dict[str, Any] = {"threads": 8, "max_request_body_size": LARGEST_REQUEST}
        run(site, place, opens_browser=opens_browser, **limits)


@contextmanager
def listening(site: Site, host: str, port: int | None, proxy: Address | None) -> Iterator[Endpoint]:
    """Take the port, and keep any other app off this folder."""
    refuse_a_bare_backup(site.path)
    # A proxy knows one port, so another would not do.
    port = _USUAL_PORT if proxy and port is None else port
    with only_app(site.path) as notice, _listen(host, port) as listener:
        name = socket.gethostname() if host in _EVERYWHERE else host
        own = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        address = proxy or Address(own)
        print(address.link_for(site.team.host), file=notice, flush=True)
        yield Endpoint(host, listener, own, address)


def run(
    site: Site,
    place: Endpoint,
    around: Callable[[Application], Application] = lambda app: app,
    channel_class: type[HTTPChannel] = HTTPChannel,
    *,
    opens_browser: bool,
    **for_waitress: Any,
) -> None:
    """Answer requests until Ctrl-C. `around` may put more pages beside staff's."""
    host, listener, own, address = place
    link = address.link_for(site.team.host)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = guarded(create_app(site, address), site.team, address, _names(host))
    server = create_server(around(app), sockets=[listener], **for_waitress)
    server.channel_class = channel_class
    click.echo(f"Marking {site.title}. This link is {site.team.host.name}'s alone:\n\n  {link}\n")
    if address.is_proxied:
        click.echo(f"The proxy must pass requests on to {own}.")
    if host not in LOOPBACK:
        click.echo("Other machines can connect, with no encryption. Use a network you trust.")
    site.publisher.start()
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        work = "students hand in" if site.is_serving else "you mark"
        click.echo(f"Leave this running while {work}. Stop it with Ctrl-C.")
        server.run()
    try:
        site.publisher.catch_up()
    except UserError as error:
        click.echo(f"\nEvery change is saved, but grades.csv and the feedback lag. {error}")
    else:
        click.echo(f"\nGrades and feedback in {site.path} are up to date.")


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, _USUAL_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except OSError as error:
        why = str(error.strerror).partition(" (")[0]
        raise UserError(
            f"Could not listen on {host}, port {port or _USUAL_PORT}: {why}. "
            "Give another --port or --host."
        ) from None


def _names(host: str) -> set[str]:
    """The host names under which the app answers. Any other may be a stranger's name for it."""
    if host not in _EVERYWHERE:
        return {*LOOPBACK, host.lower()}
    addresses = {each.address for card in psutil.net_if_addrs().values() for each in card}
    return {*LOOPBACK, *addresses, socket.gethostname().lower(), socket.getfqdn().lower()}
