"""Turns the answers that staff mark into their stored records.

`Pictures` reads their pictures, as files that are safe to open, and a `View` renders one answer.
"""

import base64
import hashlib
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from itertools import groupby, islice
from pathlib import Path
from urllib.parse import unquote_to_bytes

from .._checks.cells import Cell, Output
from .._checks.links import MarkdownLink, address_lines, links_in
from .._checks.written import FoundAnswer, find_everything, is_comment, uncommented
from .._markup import MAX_CHARACTERS, Insert, not_shown, picture, render_html, render_markdown
from .._model.results import WrittenAnswer
from .files import files_under

MAX_FIGURE_BYTES = 20_000_000
_MAX_BYTES_IN_ALL = 100_000_000

_SHOWN = {
    "png": rb"\x89PNG",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8",
    "webp": rb"RIFF....WEBP",
    "bmp": rb"BM....\0\0\0\0",
    "avif": rb"....ftyp(?:....){0,8}avi[fs]",
    "ico": rb"\x00\x00\x01\x00",
    "svg": rb"(?:\xef\xbb\xbf)?\s*(?=<)(?!<!(?i:doctype html)).{0,20000}?<svg[\s>]",
}
_UNSHOWN = {"a PDF": rb"%PDF", "a HEIC photo": rb"....ftyp(hei|mif1)", "a TIFF": rb"II\*\0|MM\0\*"}
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_NUMBER = r"\d{1,6}(?:\.\d+)?"


class Unshown(Exception):
    """A picture cannot be shown. The message ends a sentence that starts with its name."""


class Pictures:
    """One submission's figure files. Nothing outside `root` is read."""

    def __init__(self, notebook: Path | None, root: Path | None) -> None:
        self.files: dict[str, bytes] = {}
        self._notebook, self._root = notebook, root
        self._room = _MAX_BYTES_IN_ALL

    def keep(self, content: bytes) -> str:
        """The name under which a picture will be stored."""
        if len(content) > MAX_FIGURE_BYTES:
            raise Unshown(f"is larger than {MAX_FIGURE_BYTES // 1_000_000} MB")
        if not (name := file_name(content)):
            kind = _format(content, _UNSHOWN)
            raise Unshown(
                f"is {kind}" if kind else "is damaged, or is no picture that a browser shows"
            )
        if name not in self.files:
            self._use(len(content))
            self.files[name] = sealed(content) if name.endswith(".svg") else content
        return name

    def read(self, link: MarkdownLink, cell: Cell) -> tuple[bytes, str]:
        """What a link leads to, and the file's path if it was found in another place."""
        if link.target.startswith("data:"):
            header, _, saved = link.target.partition(",")
            content = unquote_to_bytes(saved)
            return decoded(content.decode("latin-1")) if "base64" in header else content, ""
        if link.target.startswith("attachment:"):
            if attachment := link.attachment(cell):
                return decoded(attachment.saved), ""
            raise Unshown("is not attached to its cell")
        if link.path is None:
            raise Unshown("is outside the submission")
        name, is_moved = self._find(link.path, link.target)
        with self._handed_in[name].open("rb") as file:
            content = file.read(min(MAX_FIGURE_BYTES, max(self._room, 0)) + 1)
        self._use(len(content))
        return content, name if is_moved else ""

    def _use(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise Unshown("is past the room for one student's pictures")

    def _find(self, path: str, as_written: str) -> tuple[str, bool]:
        if self._notebook and self._root:
            folder = Path(os.path.relpath(self._notebook.parent, self._root)).as_posix()
            for spelling in (path, as_written):
                name = posixpath.normpath(posixpath.join(folder, spelling))
                if name in self._handed_in:
                    return name, False
        # An LMS drops folders, and Windows and macOS ignore case.
        namesakes = self._by_last_name.get(_last_name(path), [])
        if len(namesakes) == 1:
            return namesakes[0], True
        raise Unshown("was not handed in at that path" if namesakes else "was not handed in")

    @cached_property
    def _handed_in(self) -> dict[str, Path]:
        return {file.name: file.path for file in files_under(self._root)} if self._root else {}

    @cached_property
    def _by_last_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self._handed_in:
            found.setdefault(_last_name(name), []).append(name)
        return found


def decoded(saved: str) -> bytes:
    """A picture as a notebook saves it: base64, or the source of an SVG."""
    try:
        return saved.encode() if saved.lstrip().startswith("<") else base64.b64decode(saved + "==")
    except ValueError:
        return b""


def file_name(content: bytes) -> str:
    """The name under which a picture is stored, or "" if browsers do not show its format."""
    extension = _format(content, _SHOWN)
    return extension and f"{digest(content)}.{extension}"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _format(content: bytes, signatures: dict[str, bytes]) -> str:
    return next((name for name, start in signatures.items() if re.match(start, content, re.S)), "")


def _last_name(path: str) -> str:
    return unicodedata.normalize("NFC", posixpath.basename(path)).casefold()


def sealed(svg: bytes) -> bytes:
    """An SVG that only draws this one. As an image, a browser lets it run and load nothing."""
    start = svg.index(b"<svg")
    tag = svg[start : start + 5000].partition(b">")[0].decode("latin-1")
    if "xmlns=" not in tag:  # HTML needs none, but a file does.
        svg = svg.replace(b"<svg", b'<svg xmlns="http://www.w3.org/2000/svg"', 1)
    lengths = [
        re.search(rf"""\s{it}=["']({_NUMBER})(\w*)["']""", tag) for it in ("width", "height")
    ]
    sizes = [float(it[1]) * _PIXELS.get(it[2], 1) for it in lengths if it]
    box = re.search(rf"""viewBox=["'][^"']*[ ,]({_NUMBER})[ ,]+({_NUMBER}) *["']""", tag)
    if len(sizes) < 2:
        sizes = [800, 800 * float(box[2]) / (float(box[1]) or 1) if box else 600]
    width, height = (f"{size:.1f}" for size in sizes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}"><image width="{width}" height="{height}" '
        f'href="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"/></svg>'
    ).encode()


MAX_FIGURES = 40
_MAX_HTML = 500_000
_MAX_PIECES = 500

_FIRST_CHOICES = ("image/png", "image/jpeg", "image/svg+xml")
_MEDIA = {
    "video": "a video",
    "audio": "a sound",
    "canvas": "a drawing that needs a script",
    "iframe": "an embedded page",
    "embed": "an embedded file",
    "object": "an embedded file",
}
_EMBEDDED = re.compile(rf"<({'|'.join(_MEDIA)}|svg)(?=[\s>])[^<>]*>", re.IGNORECASE)
_SOURCE = re.compile(r"""\s(?:src|data)=["']?(?!data:)([^"'\s>]{1,200})""")
# Colab puts buttons beside each table.
_UNSEEN = re.compile(r"<(script|style|button)\b.*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)
_DOCUMENT = re.compile(r"\.(pdf|eps|docx?|xlsx?|pptx?|html?|txt|md|csv|tex|mp4|mov|webm)$", re.I)
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[a-zA-Z]|[\x00-\x08\x0b\x0c\x0e-\x1f]")


class View:
    """One answer as its marker sees it: text, pictures and outputs, in the student's order."""

    def __init__(self, pictures: Pictures) -> None:
        self.figures: dict[str, None] = {}
        """The names of its pictures, in order."""
        self._pictures = pictures
        self._pieces: list[str] = []
        self._size = 0
        self._is_cut = False

    @property
    def html(self) -> str:
        rest = not_shown("the rest, which is too long for this page")
        return "".join(self._pieces) + (f"<p>{rest}</p>" if self._is_cut else "")

    def add(self, cell: Cell) -> None:
        for html in self._pieces_of(cell):
            self._pieces.append(html)
            self._size += len(html)

    def _pieces_of(self, cell: Cell) -> Iterator[str]:
        if cell.source and self._has_room():
            if cell.is_code:
                yield f"<pre><code>{escape(_shortened(cell.source))}</code></pre>"
            else:
                yield render_markdown(cell.source, self._inserts(cell.source, cell))
        for kind, outputs in groupby(cell.outputs, key=lambda output: output.kind):
            if kind != "display" and self._has_room():
                yield _printed("".join(output.text for output in outputs), kind)
            for output in outputs if kind == "display" else ():
                # A figure is worth more than the long log before it.
                if (_image_type(output) and len(self.figures) < MAX_FIGURES) or self._has_room():
                    yield self._displayed(output, cell)

    def _has_room(self) -> bool:
        self._is_cut |= self._size > _MAX_HTML or len(self._pieces) > _MAX_PIECES
        return not self._is_cut

    def _displayed(self, output: Output, cell: Cell) -> str:
        forms = output.forms
        if kind := _image_type(output):
            return f"<p>{self._picture(decoded(forms[kind]), f'a figure of {cell.name}')}</p>"
        if "text/html" in forms:
            return self._html_output(forms["text/html"], cell) or _printed(output.text)
        if text := forms.get("text/markdown") or forms.get("text/latex"):
            return render_markdown(text, self._inserts(text, cell))
        plain = _printed(forms.get("application/json") or output.text)
        for kind in forms:
            if not re.search(r"text/plain|application/json|colaboratory\.intrinsic", kind):
                what = "a PDF" if kind.endswith("/pdf") else f"an output of type {kind[:100]}"
                return f"{plain}<p>{not_shown('a widget' if 'widget' in kind else what)}</p>"
        return plain

    def _html_output(self, html: str, cell: Cell) -> str:
        seen = _UNSEEN.sub("", html)
        shown = render_html(seen, self._inserts(seen, cell, is_html=True))
        if "<script" in html.lower() and "<td" not in shown:
            shown += f"<p>{not_shown('an interactive output, which needs a script')}</p>"
        return f"<div>{shown}</div>" if re.sub("<[^<>]*>", "", shown).strip() else ""

    def _inserts(self, text: str, cell: Cell, is_html: bool = False) -> list[Insert]:
        links = list(islice(links_in(text, is_html), _MAX_PIECES))
        found: list[MarkdownLink | re.Match[str]] = [*links, *islice(_EMBEDDED.finditer(text), 50)]
        inserts: list[Insert] = []
        for each in sorted(found, key=_start):
            if not inserts or _start(each) >= inserts[-1].end:
                inserts += (
                    self._linked(each, cell)
                    if isinstance(each, MarkdownLink)
                    else self._embedded(each)
                )
        inserts += [Insert(*span, "") for span in islice(address_lines(text, links), _MAX_PIECES)]
        return sorted(inserts)

    def _linked(self, link: MarkdownLink, cell: Cell) -> Iterator[Insert]:
        name = "a pasted picture" if link.target.startswith("data:") else link.target[:200]
        name = name.removeprefix("attachment:") or "a picture"
        if link.is_picture:
            try:
                content, moved = self._pictures.read(link, cell)
                html = self._picture(content, name, link.label)
                if moved:
                    html += escape(f" [{name} was found as {moved}.]")
            except Unshown as why:
                html = not_shown(f"{name}, which {why}")
        elif _DOCUMENT.search(link.path or ""):
            html = not_shown(f"the linked file {name}")
        else:
            return
        words = f"{escape(link.label)} " if link.label and not link.is_embedded else ""
        yield Insert(link.start, link.end, words + html)

    def _embedded(self, tag: re.Match[str]) -> Iterator[Insert]:
        text, name = tag.string, tag[1].lower()
        if text[tag.start() - 1 : tag.start()] == "`":
            return
        closing = text.find(f"</{tag[1]}>", tag.end())
        end = tag.end() if closing < 0 else closing + len(name) + 3
        if name == "svg":
            html = self._picture(text[tag.start() : end].encode(), "a drawing")
        else:
            source = _SOURCE.search(text, tag.start(), end)
            html = not_shown(_MEDIA[name] + (f", {source[1]}" if source else ""))
        yield Insert(tag.start(), end, html)

    def _picture(self, content: bytes, name: str, label: str = "") -> str:
        if len(self.figures) >= MAX_FIGURES:
            return not_shown(f"{name}, which comes after the first {MAX_FIGURES} pictures")
        try:
            stored = self._pictures.keep(content)
        except Unshown as why:
            return not_shown(f"{name}, which {why}")
        self.figures[stored] = None
        return picture(stored, label)


def _start(found: MarkdownLink | re.Match[str]) -> int:
    return found.start if isinstance(found, MarkdownLink) else found.start()


def _image_type(output: Output) -> str | None:
    kinds = (*_FIRST_CHOICES, *output.forms)
    return next((kind for kind in kinds if kind in output.forms and kind[:6] == "image/"), None)


def _printed(text: str, kind: str = "stdout") -> str:
    # A progress bar draws over its own line.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    shown = _TERMINAL_CODE.sub("", _shortened("\n".join(lines))).strip("\n")
    style = "output" if kind == "stdout" else "output failure"
    return f'<pre class="{style}">{escape(shown)}</pre>' if shown.strip() else ""


def _shortened(text: str) -> str:
    """Both ends of a long text, since a result often follows a log."""
    half = MAX_CHARACTERS // 2
    if len(text) <= MAX_CHARACTERS:
        return text
    cut = f"[Not shown: {len(text) - MAX_CHARACTERS:,} characters that were cut here.]"
    return f"{text[:half]}\n{cut}\n{text[-half:]}"


_DATA_URI = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")
_PASTED = re.compile(
    r"!\[[^\]\n]{0,200}\]\((?:attachment|data):[^)\n]{0,300}\)"
    r"|<img\b[^<>]{0,300}(?:attachment|data):[^<>]{0,300}>"
)

Written = tuple[dict[str, WrittenAnswer], dict[str, bytes]]
"""Each question's answer, and the figure files that the answers show."""


def find_written(cells: Sequence[Cell], handout: Sequence[Cell], names: Sequence[str]) -> Written:
    return as_records(*find_everything(cells, handout, names), None, None)


def as_records(
    answers: dict[str, FoundAnswer],
    unclaimed: FoundAnswer,
    notebook: Path | None,
    root: Path | None,
) -> Written:
    """Linked pictures are looked for beside `notebook`, and only within the folder `root`."""
    pictures = Pictures(notebook, root)
    records = {name: _record(answer, pictures) for name, answer in answers.items()}
    if unclaimed.parts:
        other = _record(unclaimed, pictures)
        for name, record in records.items():
            record["unclaimed"] = other["html"]
            if answers[name].is_blank:
                record["digest"] = other["digest"]  # It is all that a mark can be given on.
    return records, pictures.files


def _record(answer: FoundAnswer, pictures: Pictures) -> WrittenAnswer:
    """An answer's stored form. Marks are tied to its digest, so that must stay stable."""
    view = View(pictures)
    texts = []
    figures: dict[str, None] = {}
    for cell in answer.parts:
        text = cell.source
        if not cell.is_code:
            text = _PASTED.sub("", _DATA_URI.sub("data:", text)).strip()
        elif is_comment(text) and not answer.is_plot:
            text = uncommented(text).strip()
            cell = replace(cell, is_code=False, source=text)
        if text.strip("*_#. \t\n"):
            texts.append(text)
        if "attachment:" in cell.source:
            figures |= dict.fromkeys(file_name(decoded(it.saved)) for it in cell.attachments)
        view.add(cell)
        figures |= view.figures
    text = "\n\n".join(texts)
    # Beside a figure, what is printed is mostly timings and addresses, which change with each run.
    printed = [] if view.figures else [cell.printed for cell in answer.parts]
    return {
        "text": text[:MAX_CHARACTERS],
        "html": view.html,
        "figures": list(view.figures),
        "digest": digest("\0".join([text, *filter(None, [*figures, *printed])]).encode()),
    }
