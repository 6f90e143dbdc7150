"""`autograder mark`: starts the app on a term or a results folder."""

import logging
import signal
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click
import psutil
from waitress import create_server

from .._errors import UserError
from .._store.database import only_app
from .app import create_app
from .guard import LOOPBACK, Address, guarded
from .site import Site

_USUAL_PORT = 8642
"""It stays the same, so that links and open pages work again after a restart."""
_EVERYWHERE = ("0.0.0.0", "::")
_LARGEST_REQUEST = 20_000_000


def serve(path: Path, host: str, port: int | None, url: str, *, opens_browser: bool) -> None:
    """`url` is the address of the proxy, if there is one."""
    proxy = Address.of_proxy(url) if url else None
    site = Site(path)
    # A proxy knows one port, so another would not do.
    port = _USUAL_PORT if proxy and port is None else port
    with only_app(site.path) as notice, _listen(host, port) as listener:
        name = socket.gethostname() if host in _EVERYWHERE else host
        own = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        address = proxy or Address(own)
        link = address.link_for(site.team.host)
        print(link, file=notice, flush=True)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            guarded(create_app(site, address), site.team, address, _names(host)),
            sockets=[listener],
            threads=8,
            max_request_body_size=_LARGEST_REQUEST,
        )
        click.echo(
            f"Marking {site.title}. This link is {site.team.host.name}'s alone:\n\n  {link}\n"
        )
        if proxy:
            click.echo(f"The proxy must pass requests on to {own}.")
        if host not in LOOPBACK:
            click.echo("Other machines can connect, with no encryption. Use a network you trust.")
        click.echo("Leave this running while you mark. Stop it with Ctrl-C.")
        site.publisher.start()
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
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
    """Those under which the app answers. Any other may be a stranger's name for this machine."""
    if host not in _EVERYWHERE:
        return {*LOOPBACK, host.lower()}
    addresses = {each.address for card in psutil.net_if_addrs().values() for each in card}
    return {*LOOPBACK, *addresses, socket.gethostname().lower(), socket.getfqdn().lower()}
