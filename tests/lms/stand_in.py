"""What the stand-ins of Canvas and Moodle share: synthetic people, servers, and faults."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timezone

from flask import Flask, g, request
from werkzeug.serving import make_server

DUE = datetime(2031, 2, 3, 23, 59, tzinfo=timezone.utc)
logging.getLogger("werkzeug").setLevel(logging.ERROR)


@dataclass
class Person:
    id: int
    name: str
    group: str = ""
    due: datetime | None = None
    """An override of the assignment's due time."""
    extension: datetime | None = None
    sections: tuple[str, ...] = ("Lab A",)
    state: str = "active"
    """Of the enrolment in Canvas: active, invited, inactive or completed."""
    is_assigned: bool = True

    @property
    def email(self):
        return f"synthetic.{self.id}@example.invalid"


@dataclass
class Call:
    action: str
    """One of: list (the submissions), download, upload, save (a grade or comment), delete, other."""
    server: str
    has_token: bool
    url: str


@dataclass
class _Fault:
    action: str
    skip: int
    times: int
    answer: Callable
    is_after: bool


@dataclass
class StandIn:
    """A subclass adds its routes in `routes`, and says what a request is in `action`."""

    people: list[Person]
    token: str = "synthetic-token-7f3a9c"
    calls: list[Call] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)
    """The addresses of "lms" and of "storage", which stands for another host."""

    def routes(self, lms, storage):
        raise NotImplementedError

    def action(self, server):
        raise NotImplementedError

    def fail(self, action, answer, *, skip=0, times=1, is_after=False):
        """Reply with `answer()`, unless it is None. With `is_after`, the request takes effect."""
        self._faults.append(_Fault(action, skip, times, answer, is_after))

    def forget_faults(self):
        self._faults.clear()

    def count(self, action):
        return sum(call.action == action for call in self.calls)

    def __enter__(self):
        self._faults, self._servers, self.lock = [], [], threading.RLock()
        apps = {name: self._app(name) for name in ("lms", "storage")}
        self.routes(**apps)
        for name, app in apps.items():
            server = make_server("127.0.0.1", 0, app, threaded=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            self._servers.append(server)
            host = "127.0.0.1" if name == "lms" else "localhost"
            self.origins[name] = f"http://{host}:{server.server_port}"
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _app(self, name):
        app = Flask(__name__)

        @app.before_request
        def note():
            sent = request.get_data() + f"{request.url} {request.headers}".encode()
            self.lock.acquire()
            call = Call(self.action(name), name, self.token.encode() in sent, request.url)
            self.calls.append(call)
            g.fault = self._due_fault(call.action)
            return g.fault.answer() if g.fault and not g.fault.is_after else None

        @app.after_request
        def spoil(response):
            fault = g.get("fault")
            answer = fault.answer() if fault and fault.is_after else None
            return response if answer is None else app.make_response(answer)

        @app.teardown_request
        def release(_):
            if "fault" in g:
                self.lock.release()

        return app

    def _due_fault(self, action):
        for fault in self._faults:
            if fault.action == action and fault.times:
                if fault.skip:
                    fault.skip -= 1
                else:
                    fault.times -= 1
                    return fault
        return None
