"""The handout as one HTML page, which needs no network."""

import re

from jinja2 import pass_context
from jinja2.runtime import Context
from nbconvert import HTMLExporter

from .._authoring.homework import Homework
from .._markup import MATH_CSS, render_markdown
from .notebooks import filled_notebook

_IMAGE = re.compile(r"(!\[[^\]]*\]\([^)]*\)|<img\b[^>]*>)")
_STYLE = f"""<style>{MATH_CSS}
main {{ max-width: 62rem; margin: auto; }} .jp-InputPrompt {{ display: none !important; }}
</style>"""
_SCRIPT = re.compile(r"<script\b.*?</script>", re.DOTALL)


def handout_page(homework: Homework) -> str:
    notebook = filled_notebook(homework, {})

    @pass_context
    def markdown(context: Context, source: str) -> str:
        # Our renderer knows maths, and leaves out images, which nbconvert's embeds.
        return "".join(
            exporter.markdown2html(context, part) if index % 2 else render_markdown(part)
            for index, part in enumerate(_IMAGE.split(source))
        )

    exporter = HTMLExporter(filters={"markdown2html": markdown})
    page, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": homework.settings.title}})
    # The maths is MathML already, so the scripts that nbconvert would fetch have nothing to do.
    return _SCRIPT.sub("", page).replace("</head>", _STYLE + "</head>", 1)
