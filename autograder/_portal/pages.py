"""Renders students' pages, on the same base as their feedback."""

from functools import cache
from pathlib import Path
from typing import Any

from flask import Response, g, url_for
from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from .._checks.findings import after_diagnosis
from .._services.regrades import LONGEST_REQUEST
from .._web.pages import asset, environment, script_hash
from . import visit

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPT = asset("portal.js", _TEMPLATES)
_BEYOND_THE_BASE = (
    f"; script-src 'sha256-{script_hash(_SCRIPT)}'; connect-src 'self'; img-src data:"
)
CONTENT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'self'"
    f"{_BEYOND_THE_BASE}; frame-ancestors 'none'"
)


def page(template: str, status: int = 200, **values: Any) -> Response:
    portal = visit.portal()
    common = {"student": g.get("student"), "assignment": {"title": portal.title}}
    html = _templates().get_template(template).render(common | values, upload_mb=portal.upload_mb)
    return Response(html.encode(errors="replace"), status)


@cache
def _templates() -> Environment:
    static = environment()
    assert static.loader
    templates = static.overlay(loader=ChoiceLoader([FileSystemLoader(_TEMPLATES), static.loader]))
    templates.globals = static.globals | {
        "url": url_for,
        "portal_script": _SCRIPT,
        "portal_policy": _BEYOND_THE_BASE,
        "portal_css": asset("portal.css", _TEMPLATES),
        "after_diagnosis": after_diagnosis,
        "LONGEST_REQUEST": LONGEST_REQUEST,
    }
    templates.filters = static.filters | {
        "when": lambda time: f"{time:%a} {time.day} {time:%b %Y, %H:%M:%S %Z}"
    }
    return templates
