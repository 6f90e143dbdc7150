"""The handout as one HTML page, which needs no network."""

import base64
import mimetypes
import re
from html import escape

from jinja2 import pass_context
from jinja2.runtime import Context
from nbconvert import HTMLExporter

from .._authoring.homework import Homework
from .._checks.cells import Cell, cells_of
from .._checks.links import Link, address_lines, links_in
from .._markup import MATH_CSS, Insert, picture, render_markdown, with_pictures
from .notebooks import filled_notebook

_STYLE = f"""<style>{MATH_CSS}
main {{ max-width: 62rem; margin: auto; }} .jp-InputPrompt {{ display: none !important; }}
</style>"""
_SCRIPT = re.compile(r"<script\b.*?</script>", re.DOTALL)


def handout_page(homework: Homework) -> str:
    @pass_context
    def markdown(context: Context, _source: str) -> str:
        (cell,) = cells_of({"cells": [context["cell"]]})
        return _rendered(cell, homework)

    exporter = HTMLExporter(filters={"markdown2html": markdown})
    resources = {"metadata": {"name": homework.settings.title}}
    page, _ = exporter.from_notebook_node(filled_notebook(homework, {}), resources)
    # The maths is MathML already, so the scripts that nbconvert would fetch have nothing to do.
    return _SCRIPT.sub("", page).replace("</head>", _STYLE + "</head>", 1)


def _rendered(cell: Cell, homework: Homework) -> str:
    links = [link for link in links_in(cell.source) if link.is_picture]
    inserts = [Insert(it.start, it.end, picture(str(i))) for i, it in enumerate(links)]
    inserts += [Insert(*span, "") for span in address_lines(cell.source, links)]

    def image(index: str, _label: str) -> str:
        link = links[int(index)]
        width = f' width="{escape(link.width)}"' if link.width else ""
        address, label = escape(_address(link, cell, homework)), escape(link.label)
        return ("" if link.is_embedded else label) + f'<img src="{address}" alt="{label}"{width}>'

    return with_pictures(render_markdown(cell.source, sorted(inserts)), image)


def _address(link: Link, cell: Cell, homework: Homework) -> str:
    """The picture itself where we have it, since the page may be posted alone."""
    if attachment := link.attachment(cell):
        kind, saved = attachment.kind, attachment.saved
        if saved.lstrip().startswith("<"):
            saved = base64.b64encode(saved.encode()).decode()
    elif file := (homework.handout_files | homework.public_data | homework.shipped).get(
        link.path or ""
    ):
        kind = mimetypes.guess_type(file)[0] or f"image/{file.suffix[1:]}"
        saved = base64.b64encode(file.read_bytes()).decode()
    else:
        return link.target
    return f"data:{kind};base64,{''.join(saved.split())}"
