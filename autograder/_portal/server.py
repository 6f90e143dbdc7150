"""Starts the server: staff's app, students' pages and the queue, on one port."""

import logging
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import click
from werkzeug.wrappers import Response

from .._errors import UserError
from .._folders import remove_tree
from .._marking.guard import Address, Application, name_of_host
from .._marking.server import LARGEST_REQUEST, listening, run
from .._marking.site import Site
from .._model.serving import LOOPBACK
from .._services.keeping import INCOMING
from .._services.links import LINKS_FILE, STUDENTS_PATH, start_links
from .._services.lti import LTI_PATH
from .._services.term import open_term
from .._settings import MEGABYTE
from . import lti
from .app import create_app
from .classes import Classes
from .connections import FORM_BYTES, channel_class
from .queue import Queue
from .visit import Portal

_THREADS, _CONNECTIONS = 64, 900


def serve(
    path: Path,
    host: str,
    port: int,
    url: str,
    jobs: int | None,
    upload_mb: float,
    scheduler: str | None = None,
) -> None:
    """`url` is the address of the proxy, if there is one."""
    if host not in LOOPBACK:
        raise UserError(
            f"The server does not listen on {host}: students' links and work would cross the "
            "network in plain HTTP. Put an HTTPS proxy on this machine, and give its address as "
            "--url. docs/server.md has the steps."
        )
    proxy = Address.of_proxy(url) if url else None
    logging.basicConfig(format="%(asctime)s %(message)s")
    term, site = open_term(path), Site(path)
    with listening(site, host, port, proxy) as place:
        remove_tree(path / INCOMING)
        classes = Classes(path)
        queue = Queue(classes, jobs, site.publisher.soon, scheduler)
        with closing(queue.judges):
            click.echo(queue.judges.start_first())
            for name, fault in queue.judges.faults.items():
                click.echo(f"Attempts at {name} will wait. {fault}")
            site.is_serving, site.judge_faults = True, queue.judges.faults
            start_links(term, place.address.origin + place.address.prefix)
            queue.start()
            portal = Portal(classes, queue, term.name, upload_mb)
            students = create_app(portal)
            launches = lti.start(portal, site.publisher.soon)
            click.echo(f"Students' links are in {path / LINKS_FILE}.")
            run(
                site,
                place,
                lambda staff: _by_path(staff, students, launches, place.address),
                channel_class(upload_mb, lambda path: _is_students(path, place.address)),
                opens_browser=False,
                threads=_THREADS,
                connection_limit=_CONNECTIONS,
                asyncore_use_poll=True,
                max_request_body_size=max(int(upload_mb * MEGABYTE) + FORM_BYTES, LARGEST_REQUEST),
                clear_untrusted_proxy_headers=False,
            )


def _by_path(
    staff: Application, students: Application, launches: Application, address: Address
) -> Application:
    """Students get an app of their own, which has none of staff's routes."""

    def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if _came_in_plain_http(environ, address):
            said = "This server answers only over HTTPS. Its proxy must redirect plain HTTP, and "
            said += "it must be started with --url."
            return Response(said, 403)(environ, start_response)
        path = _inner_path(environ["PATH_INFO"], address)
        if not path.startswith((f"{STUDENTS_PATH}/", f"{LTI_PATH}/")):
            return staff(environ, start_response)
        inner = {"SCRIPT_NAME": unquote(address.prefix, "latin-1"), "PATH_INFO": path}
        app = launches if path.startswith(f"{LTI_PATH}/") else students
        return app(environ | inner, start_response)

    return application


def _inner_path(path: str, address: Address) -> str:
    return re.sub("/+", "/", address.inner_path(path))


def _is_students(path: str, address: Address) -> bool:
    return _inner_path(path, address).startswith(f"{STUDENTS_PATH}/")


def _came_in_plain_http(environ: dict[str, Any], address: Address) -> bool:
    """Whether a request came without TLS, as far as a proxy tells.

    As far as a proxy tells. Without one, the server hears only from this machine.
    """
    if address.is_proxied:
        return environ.get("HTTP_X_FORWARDED_PROTO", "https").lower() != "https"
    return name_of_host(environ.get("HTTP_HOST", "")) not in LOOPBACK or any(
        header in environ for header in ("HTTP_X_FORWARDED_FOR", "HTTP_FORWARDED")
    )
