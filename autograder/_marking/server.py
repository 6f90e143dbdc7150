"""`autograder mark`: starts the app on a results folder."""

import fcntl
import gc
import logging
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import click
import psutil
from waitress import create_server

from .._errors import UserError
from .._services.opening import open_class
from .._store.database import APP_LOCK, ResultsFolder
from .app import create_app
from .state import State
from .team import LOOPBACK, Team, guarded

_USUAL_PORT = 8642
"""It stays the same, so that links and open pages work again after a restart."""
_EVERYWHERE = ("0.0.0.0", "::")
_LARGEST_REQUEST = 20_000_000


def serve(folder: ResultsFolder, host: str, port: int | None, *, opens_browser: bool) -> None:
    graded = open_class(folder)
    with _only_app(folder) as notice, _listen(host, port) as listener:
        state, team = State(graded), Team(folder)
        with suppress(UserError):  # Every page shows it.
            state.import_sheets()
        name = socket.gethostname() if host in _EVERYWHERE else host
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        link = f"{address}/{team.host.secret}/"
        print(link, file=notice, flush=True)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            guarded(create_app(state, team, address), team, _names(host)),
            sockets=[listener],
            threads=8,
            max_request_body_size=_LARGEST_REQUEST,
        )
        click.echo(
            f"Marking {graded.records.assignment.title}. This link is yours alone:\n\n  {link}\n"
        )
        if host not in LOOPBACK:
            click.echo("Other machines can connect, with no encryption. Use a network you trust.")
        click.echo("Leave this running while you mark. Stop it with Ctrl-C.")
        state.publisher.start()
        gc.freeze()  # Otherwise the collector walks through every result, while a marker waits.
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            server.run()
        try:
            state.publisher.catch_up()
        except UserError as error:
            click.echo(f"\nEvery change is saved, but grades.csv and the feedback lag. {error}")
        else:
            click.echo(f"\nGrades and feedback in {folder.path} are up to date.")


@contextmanager
def _only_app(folder: ResultsFolder) -> Iterator[TextIO]:
    """The lock's file holds the running app's link."""
    path = folder.path / APP_LOCK
    path.touch(mode=0o600)
    with path.open("r+") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise UserError(
                f"The app is already running on {folder.path}. Open it there: {file.read().strip()}"
            ) from None
        file.truncate()
        yield file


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
