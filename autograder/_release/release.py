"""Writes a release folder, with the autograder zip and the handout as one HTML page.

The zip serves both stock `otter run` and Gradescope. The page needs no network.
"""

import base64
import io
import json
import mimetypes
import re
import shutil
import zipfile
from collections.abc import Mapping
from html import escape
from importlib import metadata
from pathlib import Path

from jinja2 import pass_context
from jinja2.runtime import Context
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from packaging.requirements import Requirement

from .._authoring.environment import constraints, environment, importable, pinned
from .._authoring.folders import PACKAGE, files_in
from .._authoring.homework import Homework
from .._checks.cells import Cell, cells_of
from .._checks.links import MarkdownLink, address_lines, links_in
from .._errors import UserError
from .._folders import write_whole
from .._judge.suites import suite_source
from .._markup import MATH_CSS, Insert, picture, render_markdown, with_pictures
from .notebooks import filled_files, filled_notebook, notebook_bytes, solution_answers
from .student_folder import checking_library, student_files

_SCRIPTS = ("setup.sh", "run_autograder")
_STYLE = f"""<style>{MATH_CSS}
main {{ max-width: 62rem; margin: auto; }} .jp-InputPrompt {{ display: none !important; }}
</style>"""
_SCRIPT = re.compile(r"<script\b.*?</script>", re.DOTALL)


def write_release(homework: Homework, out: Path, minutes: int = 10) -> None:
    """`minutes` is the assignment's timeout on Gradescope."""
    refuse_foreign(homework, out)
    student = handout_files(homework, filled_notebook(homework, {}))
    solved = filled_files(homework, solution_answers(homework))
    solution = {name: data for name, data in student.items() if name != f"{homework.name}.html"}
    earlier = _names_in(out / "student.zip")
    for folder, files in (("student", student), ("solution", solution | solved)):
        # A test, a data file or a picture that was withdrawn must not linger.
        for generated in ("tests", "hwcheck", "data"):
            shutil.rmtree(out / folder / generated, ignore_errors=True)
        for path in files_in(out / folder):
            if (name := path.relative_to(out / folder).as_posix()) in earlier and name not in files:
                path.unlink()
        for name, data in files.items():
            write_whole(out / folder / name, data)
    write_whole(out / "student.zip", zipped(student))
    write_whole(out / "autograder.zip", zipped(_autograder_files(homework, minutes)))


def handout_files(homework: Homework, notebook: NotebookNode) -> dict[str, bytes]:
    """All that students get with this notebook, by path."""
    own = {
        f"{homework.name}.ipynb": notebook_bytes(notebook),
        f"{homework.name}.html": _handout_page(homework, notebook).encode(),
    }
    return student_files(homework) | checking_library() | own


def refuse_foreign(homework: Homework, out: Path) -> None:
    for folder in (out / "student", out / "solution"):
        is_ours = (folder / "hwcheck").is_dir() and (folder / f"{homework.name}.ipynb").is_file()
        if folder.is_dir() and any(folder.iterdir()) and not is_ours:
            raise UserError(
                f"{folder} holds something other than a release of {homework.name}. "
                "Choose another --out."
            )


def _names_in(archive: Path) -> set[str]:
    try:
        with zipfile.ZipFile(archive) as opened:
            return set(opened.namelist())
    except (OSError, zipfile.BadZipFile):
        return set()


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _autograder_files(homework: Homework, minutes: int) -> dict[str, bytes]:
    config = {
        "plugins": [{"autograder.otter_plugin.Plugin": {"assignment": homework.name}}],
        "show_hidden": True,
        # Otter's line with the score divides by the maximum.
        "print_score": any(question.points for question in homework.autograded.values()),
    }
    texts = {f"tests/{name}.py": suite_source(q) for name, q in homework.autograded.items()}
    texts["otter_config.json"] = json.dumps(config, indent=1)
    versions = environment(packages := homework.settings.packages)
    needed = [*_requirements(), *importable(()), *packages]
    texts["environment.json"] = json.dumps(versions, indent=1)
    texts["requirements.txt"] = "\n".join([*dict.fromkeys(pinned(needed)), ""])
    texts["constraints.txt"] = "\n".join([*constraints(needed), ""])
    for script in _SCRIPTS:
        text = Path(__file__).with_name(script).read_text().replace("@MINUTES@", str(minutes))
        texts[script] = text.replace("@HW@", homework.name).replace("@PYTHON@", versions["python"])
    # Not under files/, which otter copies into the student's folder.
    paths = {f"course/{name}": path for name, path in homework.files.items()}
    # Our package is on no index, so it rides along, without the example's solutions.
    paths |= {
        f"package/autograder/{path.relative_to(PACKAGE).as_posix()}": path
        for path in files_in(PACKAGE)
        if not path.is_relative_to(PACKAGE / "_example")
    }
    files = {name: path.read_bytes() for name, path in paths.items()}
    return files | {name: text.encode() for name, text in texts.items()}


def _requirements() -> list[str]:
    """Ours, without the extras."""
    return [
        line
        for line in metadata.requires("ml-autograder") or []
        if "extra" not in str(Requirement(line).marker)
    ]


def _handout_page(homework: Homework, notebook: NotebookNode) -> str:
    @pass_context
    def markdown(context: Context, _source: str) -> str:
        (cell,) = cells_of({"cells": [context["cell"]]})
        return _rendered(cell, homework)

    exporter = HTMLExporter(filters={"markdown2html": markdown})
    resources = {"metadata": {"name": homework.settings.title}}
    page, _ = exporter.from_notebook_node(notebook, resources)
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


def _address(link: MarkdownLink, cell: Cell, homework: Homework) -> str:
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
