"""One written answer as its marker sees it: text, pictures and outputs, in the student's order."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby, islice

from .._checks.cells import Cell, Output
from .._checks.links import Link, address_lines, links_in
from .._markup import MAX_CHARACTERS, Insert, not_shown, picture, render_html, render_markdown
from .written_pictures import Pictures, Unshown, decoded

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
    def __init__(self, pictures: Pictures) -> None:
        self.figures: dict[str, None] = {}
        """The names of its pictures, in order."""
        self._pictures = pictures
        self._blocks: dict[str, None] = {}
        """A dict, so that a copied cell counts once."""
        self._size = self._pieces = 0
        self._is_cut = False

    @property
    def html(self) -> str:
        rest = not_shown("the rest, which is too long for this page")
        return "".join(self._blocks) + f"<p>{rest}</p>" * self._is_cut

    def add(self, cell: Cell) -> None:
        block = []
        for html in self._pieces_of(cell):
            block.append(html)
            self._size, self._pieces = self._size + len(html), self._pieces + 1
        self._blocks["".join(block)] = None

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
        self._is_cut |= self._size > _MAX_HTML or self._pieces > _MAX_PIECES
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
        found: list[Link | re.Match[str]] = [*links, *islice(_EMBEDDED.finditer(text), 50)]
        inserts: list[Insert] = []
        for each in sorted(found, key=_start):
            if not inserts or _start(each) >= inserts[-1].end:
                inserts += (
                    self._linked(each, cell) if isinstance(each, Link) else self._embedded(each)
                )
        inserts += [Insert(*span, "") for span in islice(address_lines(text, links), _MAX_PIECES)]
        return sorted(inserts)

    def _linked(self, link: Link, cell: Cell) -> Iterator[Insert]:
        name = "a pasted picture" if link.target.startswith("data:") else link.target[:200]
        name = name.removeprefix("attachment:") or "a picture"
        if link.is_picture:
            try:
                content, moved = self._pictures.read(link, cell)
                html = self._picture(content, name, link.label)
                html += escape(f" [{name} was found as {moved}.]") * bool(moved)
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


def _start(found: Link | re.Match[str]) -> int:
    return found.start if isinstance(found, Link) else found.start()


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
