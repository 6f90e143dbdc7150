"""The real commands and the real app, where a test can step in at each of their writes."""

import itertools
import os
import signal
import sqlite3
import sys
import tempfile
import traceback
from urllib.parse import urlencode, urljoin, urlsplit

from fork_server import load_the_package
from marking_app import App
from werkzeug.test import Client

from autograder._cli import main
from autograder._marking.app import create_app
from autograder._marking.guard import Address, guarded
from autograder._marking.site import Site

KILLED = -signal.SIGKILL


def forked(folder, command, prepare=None):
    """Run a command in a child of this process. Returns its exit status, and what it said."""
    load_the_package()
    with tempfile.TemporaryFile("w+") as output:
        if (child := os.fork()) == 0:
            status = 70
            try:
                status = _as_command(folder, command, output, prepare)
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        said = output.read()
    assert "Traceback" not in said, said
    return status, said


def _as_command(folder, command, output, prepare):
    os.chdir(folder)
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    sys.stdin = open(os.devnull)  # noqa: SIM115
    sys.stdout = sys.stderr = open(1, "w", closefd=False)  # noqa: SIM115
    if prepare:
        prepare()
    try:
        main(command.split() if isinstance(command, str) else command, prog_name="autograder")
    except SystemExit as end:
        return end.code or 0


def at_each_write(folder, step):
    """From now on, call `step` before each change that this process makes in the folder.

    A change is an SQL statement other than a query, or the opening for writing, the renaming or
    the deleting of a file. `step` gets a description of it.
    """
    own, connect = os.getpid(), sqlite3.connect

    def on_event(event, arguments):
        is_opening = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_opening or event in ("os.rename", "os.remove")) and os.getpid() == own:
            path = arguments[0]
            if isinstance(path, str | os.PathLike) and os.path.abspath(path).startswith(
                str(folder)
            ):
                step(f"{event} {os.path.relpath(path, folder)}")

    def on_statement(statement):
        if not statement.startswith(("SELECT", "PRAGMA synchronous")):
            step(" ".join(statement.split()[:3]))

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(on_statement)
        return connection

    sys.addaudithook(on_event)
    sqlite3.connect = traced


def kill_before_write(folder, number, starting=""):
    """For `forked`: a real `kill -9`, before the change with this number. The first is 0."""
    count = itertools.count()

    def step(what):
        if what.startswith(starting) and next(count) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    return lambda: at_each_write(folder, step)


class AppInProcess(App):
    """The app behind its guard, with no socket. It writes no files until they are downloaded."""

    def start(self):
        site, address = Site(self.folder), Address("http://localhost")
        self.routes = create_app(site, address)
        self._client = Client(guarded(self.routes, site.team, address, []))
        self.link = address.link_for(site.team.host)

    def stop(self):
        pass

    def request(self, path="", fields=None, headers=()):
        address = urlsplit(urljoin(self.link, path))
        response = self._client.open(
            address.path,
            query_string=address.query,
            method="GET" if fields is None else "POST",
            data=fields and urlencode(fields, doseq=True),
            content_type="application/x-www-form-urlencoded",
            headers=dict(headers),
            follow_redirects=True,
        )
        return response.status_code, response.data, response.headers
