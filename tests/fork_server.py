"""Runs the real command, without the second that a new Python needs to import it.

The tests run the command thousands of times. So each pytest process starts this file once, as a
server that imports the package and then forks for each command. A fork has its own process id,
folder, environment, streams and exit status, and nothing that a test or another command changed.

Whatever a fork could not imitate gets a new Python: see `can_fork`. So does every command with
NO_FORK_SERVER=1 in the environment, and outside pytest. tests/docs and `.ci/installed` always start
new ones, and so find an import that works only after another.
"""

import atexit
import gc
import json
import os
import runpy
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module

_COMMAND = [sys.executable, "-m", "autograder"]
# None of these may import pandas, since the judge asks whether an assignment has done so.
_SLOW_TO_IMPORT = [
    "autograder._audit.audit",
    "autograder._cli",
    "autograder._judge.engine",
    "autograder._judge.grading",
    "autograder._marking.app",
    "autograder._portal.server",
    "autograder._release.release",
    "autograder._runners.local",
    "autograder._services.grade",
    "autograder._services.migration.migrate",
    "autograder._sources.course.source",
    "requests",
    "rich.progress",
    "rich.table",
]
# Python and its libraries read the variables that begin so as they start, and not again.
_READ_AT_START = ("PYTHON", "LD_", "LANG", "LC_", "TZ", "TMPDIR", "HOME", "OMP_", "OPENBLAS_")
_SERVERS_ENVIRONMENT = dict(os.environ)


def can_fork(command, cwd=None, env=None, **other_options):
    changed = (env or os.environ).items() ^ _SERVERS_ENVIRONMENT.items()
    return (
        list(command[:3]) == _COMMAND
        and not other_options
        and not any(name.startswith(_READ_AT_START) for name, _ in changed)
        and "PYTEST_CURRENT_TEST" in os.environ
        and not os.environ.get("NO_FORK_SERVER")
    )


def run_command(command, input="", **options):
    """As `subprocess.run`, with the output captured as text."""
    if not can_fork(command, **options):
        return subprocess.run(command, input=input, capture_output=True, text=True, **options)
    with (
        tempfile.TemporaryFile("w+") as stdin,
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        stdin.write(input)
        stdin.seek(0)
        status = Fork(command, [stdin, stdout, stderr], **options).wait()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())


def start_command(command):
    """As `subprocess.Popen`, with all that the command says in the text pipe `stdout`."""
    if not can_fork(command):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, text=True, **streams)
    ours, theirs = os.pipe()
    with open(os.devnull) as stdin, open(theirs, "w") as output:
        process = Fork(command, [stdin, output, output])
    process.stdout = open(ours)  # noqa: SIM115
    return process


class Fork:
    """A command that the server runs, with those methods of a `Popen` that the tests use."""

    def __init__(self, command, streams, cwd=None, env=None):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(_server(), [b"+"], [it.fileno() for it in (*streams, theirs)])
            arguments = [str(it) for it in command[3:]]
            request = [arguments, os.path.abspath(cwd or "."), dict(env or os.environ)]
            ours.sendall(json.dumps(request).encode() + b"\n")
            self._replies = ours.makefile("rb", buffering=0)
        pid = self._replies.readline()
        assert pid, "The fork server has stopped. Its error is in the first test that failed so."
        self.pid, self.returncode = int(pid), None

    def poll(self):
        if self.returncode is None and select.select([self._replies], [], [], 0)[0]:
            self.wait()
        return self.returncode

    def wait(self):
        if self.returncode is None:
            with self._replies:
                self.returncode = int(self._replies.readline())
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


@cache
def _server():
    """The socket for requests. The server ends when that is closed."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, __file__, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=_SERVERS_ENVIRONMENT,
        )
    atexit.register(process.terminate)
    return ours


@cache
def load_the_package():
    """Do now what most commands would do first: import, and compile templates and validators."""
    sys.modules.setdefault("rfc3987_syntax", None)  # As the command does.
    for module in _SLOW_TO_IMPORT:
        import_module(module)
    from autograder._markup import render_markdown
    from autograder._store.store import Action, Assignment, adapter
    from autograder._web.pages import environment

    render_markdown("Some *text*.")
    for record in (Action, Assignment):
        adapter(record)
    for name in environment().list_templates(["html"]):
        environment().get_template(name)


def _serve(requests):
    """Returns only in a fork, with the streams and the request of the command that it is to run."""
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            return _fork_and_report(descriptors[:3], descriptors[3])
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    sys.exit()


def _fork_and_report(streams, connection):
    """Returns only in the child. Its parent sends the test the child's id, and then its status."""
    with open(connection, "rb") as test:
        request = json.loads(test.readline())
        if (child := os.fork()) == 0:
            return streams, *request
        try:
            for descriptor in streams:
                os.close(descriptor)
            os.write(connection, b"%d\n" % child)
            os.write(connection, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        finally:
            os._exit(0)


def _become_command(streams, arguments, folder, environment):
    for standard, descriptor in enumerate(streams):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, os.getcwd())  # As `python -m` does.
    sys.argv[1:] = arguments
    if random := sys.modules.get("numpy.random"):
        random.seed()  # Otherwise every command would draw the same numbers.
    runpy.run_module("autograder", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    del sys.path[0]  # The tests' folder, which a command must not see.
    load_the_package()
    gc.freeze()  # A collection in a fork would copy every page.
    _become_command(*_serve(socket.socket(fileno=int(sys.argv[1]))))
