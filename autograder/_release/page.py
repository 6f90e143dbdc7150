"""The handout as one HTML page, which needs no network and has no script."""

import base64
import mimetypes
from dataclasses import replace
from html import escape

from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from .._authoring.homework import Homework
from .._checks.cells import STAMP, Cell, cells_of
from .._checks.links import MarkdownLink, address_lines, links_in
from .._markup import MATH_CSS, Insert, picture, render_markdown, with_pictures

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<main>
{cells}
</main>
</body>
</html>
"""
_STYLE = """
body { margin: 0; background: #fff; color: #1d232a; font: 1rem/1.55 system-ui, sans-serif; }
main { max-width: 56rem; margin: auto; padding: 1rem 1rem 4rem; overflow-wrap: break-word; }
h1, h2, h3 { margin: 1.5em 0 .5em; line-height: 1.25; }
code, pre { font-family: ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
code { padding: .1em .25em; border-radius: 4px; background: #f4f5f6; font-size: .9em; }
pre { padding: .7rem .85rem; border: 1px solid #e1e3e5; border-radius: 6px; background: #f8f8f8;
  font-size: .82rem; line-height: 1.4; white-space: pre-wrap; }
pre code { padding: 0; background: none; font-size: inherit; }
table { margin: .75rem 0; border-collapse: collapse; }
th, td { padding: .2rem .6rem; border: 1px solid #e1e3e5; }
blockquote { margin: .75rem 0; padding-left: .85rem; border-left: 3px solid #e1e3e5; }
img { max-width: 100%; }
"""


def handout_page(homework: Homework, notebook: NotebookNode) -> str:
    lexer, formatter = PythonLexer(), HtmlFormatter(cssclass="code")
    cells = [
        highlight(cell.source, lexer, formatter) if cell.is_code else _rendered(cell, homework)
        for cell in cells_of(notebook)
    ]
    # Pygments boxes what is no Python, such as the `!` of a shell command.
    colours = [it for it in formatter.get_token_style_defs(".code") if "border" not in it]
    return _PAGE.format(
        title=escape(homework.settings.title),
        style=_STYLE + "\n".join(colours) + MATH_CSS,
        cells="\n".join(cells),
    )


def _rendered(cell: Cell, homework: Homework) -> str:
    # A notebook hides this comment, but our renderer would show it as text.
    cell = replace(cell, source=STAMP.sub("", cell.source))
    links = [link for link in links_in(cell.source) if link.is_picture]
    inserts = [Insert(it.start, it.end, picture(str(i))) for i, it in enumerate(links)]
    inserts += [Insert(*span, "") for span in address_lines(cell.source, links)]

    def image(index: str, _label: str) -> str:
        link = links[int(index)]
        width = f' width="{escape(link.width)}"' if link.width else ""
        address, label = escape(_address(link, cell, homework)), escape(link.label)
        return ("" if link.is_embedded else label) + f'<img src="{address}" alt="{label}"{width}>'

    return with_pictures(render_markdown(cell.source, sorted(inserts)), image)


def _address(link: MarkdownLink, cell: Cell, homework: Homework) -> str:
    """A picture's address: its own data where we have it, since the page may be posted alone."""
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
