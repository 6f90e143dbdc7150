"""Reads the pictures of a submission's written answers, as files that are safe to open."""

import base64
import hashlib
import os
import posixpath
import re
import unicodedata
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote_to_bytes

from .._checks.cells import Cell
from .._checks.written.links import Link
from .submission import files_under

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
    """Its message ends a sentence that starts with the picture's name."""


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

    def read(self, link: Link, cell: Cell) -> tuple[bytes, str]:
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
        raise Unshown("was not handed in" + " at that path" * bool(namesakes))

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
    """It is empty for anything but a picture that browsers show."""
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
