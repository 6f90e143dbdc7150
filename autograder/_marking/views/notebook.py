"""A student's files. They are shown as inert text and pictures, or else downloaded."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from urllib.parse import quote

from flask import Blueprint, Response, abort, send_file, send_from_directory
from markupsafe import Markup

from ..._checks.cells import STAMP, Cell
from ..._errors import Ungradable, UserError
from ..._gradebook.grade import Grade
from ..._markup import embedded_picture, not_shown, with_pictures
from ..._settings import Limits
from ..._submissions.reading import read_file
from ..._submissions.unpack import kept, unpack
from ..._submissions.written import Pictures, View
from .. import visit
from ..reading import readable

pages = Blueprint("notebook", __name__)

_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
_MOST_CELLS = 2_000
_LONGEST_CODE = 500_000
_MOST_HTML = 40_000_000
_MOST_COLOURED = 200_000
"""Characters of code in one file. The rest stays plain, so that the page comes soon."""


@dataclass
class FileView:
    """What the page of a student's files shows: the list, and the cells of one."""

    files: list[tuple[str, int]] = field(default_factory=list)
    """Each one's path in the submission, and its size."""
    shown: int | None = None
    cells: list[tuple[Cell, Markup]] = field(default_factory=list)
    is_notebook: bool = False
    problem: str = ""

    def cell_with(self, code: str) -> int | None:
        """The number of the last cell that holds the start of this code."""
        start = code.strip().partition("\n\n")[0]
        found = [cell.number for cell, _ in self.cells if cell.is_code and start in cell.source]
        return found[-1] if start and found else None


def read_work(grade: Grade, index: int | None) -> FileView | None:
    """The file with this index, or else the graded one. None where the folder kept no files."""
    if not grade.files:
        return None
    try:
        with _unpacked(grade) as (root, paths):
            names = [path.relative_to(root).as_posix() for path in paths]
            work = FileView([(name, (root / name).stat().st_size) for name in names])
            graded = grade.result["work"] if grade.result else ""
            if index is None:
                likely = [n for n in names if n == graded] or [n for n in names if ".ipynb" in n]
                index = names.index(likely[0]) if likely else 0
            if 0 <= index < len(paths):
                work.shown = index
                _show(paths[index], root, work)
            return work
    except UserError as error:
        return FileView(problem=str(error))


@pages.get("/student/<handle>/files/<int:index>")
def download(handle: str, index: int) -> Response:
    with _unpacked(visit.grade_at(handle)) as (_, paths):
        if index >= len(paths):
            abort(404)
        return attachment(paths[index].name, paths[index].read_bytes())


@pages.get("/student/<handle>/files")
def download_all(handle: str) -> Response:
    if not (files := visit.grade_at(handle).files):
        abort(404)
    path = visit.state().folder.path / files
    return attachment(
        f"{handle}.zip" if visit.marker().hides_names else path.name, path.read_bytes()
    )


@pages.get("/figures/<name>")
def figure(name: str) -> Response:
    folder = visit.state().folder.path.absolute() / "figures"
    # An SVG draws in a page all the same, but would be a document of its own in a tab.
    response = send_from_directory(folder, name, as_attachment=name.endswith(".svg"))
    if not response.mimetype or not response.mimetype.startswith("image/"):
        response.mimetype = "application/octet-stream"
    response.headers["Content-Security-Policy"] = _INERT
    return response


def attachment(name: str, content: bytes) -> Response:
    name = "".join(letter if letter.isprintable() else "_" for letter in name)
    response = send_file(io.BytesIO(content), "application/octet-stream", True, name)
    response.headers["Content-Security-Policy"] = f"{_INERT} allow-downloads"
    return response


@contextmanager
def _unpacked(grade: Grade) -> Iterator[tuple[Path, list[Path]]]:
    archive = visit.state().folder.path / grade.files
    with visit.unlocked(), tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        if not grade.files or (files := kept(archive)) is None:
            raise UserError("The kept copy of this work is missing or damaged. Grade it again.")
        root = Path(scratch)
        try:
            unpack(files, root, Limits())
        except Ungradable as problem:
            raise UserError(str(problem)) from None
        yield root, sorted(path for path in root.rglob("*") if path.is_file())


def _show(path: Path, root: Path, work: FileView) -> None:
    file, pictures = read_file(path, Limits()), Pictures(path, root)
    work.problem, work.is_notebook = file.problem, bool(file.cells) and not file.is_script
    cells = file.cells
    if not work.is_notebook:
        text = path.read_bytes().decode(errors="replace") if file.is_script else file.text
        cells = [Cell(1, True, text)] if text else []
    if not cells:  # It may be a picture, and otherwise the view says what it is.
        cells = [Cell(1, False, f"![]({quote(path.name, errors='replace')})")]

    def image(name: str, label: str) -> str:
        picture = embedded_picture(name, pictures.files[name], label)
        return f'<button type="button" class="figure" title="Zoom">{picture}</button>'

    size = code_size = 0
    for cell in cells:
        if size > _MOST_HTML or len(work.cells) >= _MOST_CELLS:
            work.problem = f"This is too long to show from {cell.name} on. Download it to read on."
            break
        view = View(pictures)
        # The view would cut long code short, as it does in an answer.
        view.add(replace(cell, source="" if cell.is_code else STAMP.sub("", cell.source)))
        code = (
            f"<pre><code>{escape(cell.source[:_LONGEST_CODE])}</code></pre>" if cell.is_code else ""
        )
        code += not_shown("the rest of this cell") * (len(cell.source) > _LONGEST_CODE)
        code_size += len(code)
        if (work.is_notebook or file.is_script) and code_size <= _MOST_COLOURED:
            code = readable(code)
        html = code + with_pictures(readable(view.html), image)
        size += len(html)
        work.cells.append((cell, Markup(html)))
