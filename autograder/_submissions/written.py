"""Turns the answers that staff mark into their stored records."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._checks.cells import Cell
from .._checks.written import find_answers
from .._checks.written.scripts import uncommented
from .._markup import MAX_CHARACTERS, render_markdown
from .._store.written import WrittenAnswer

MAX_FIGURES = 12
MAX_FIGURE_BYTES = 10_000_000
_DATA_URI = re.compile(r"data:(image/[\w+]+);base64,([\w+/=]+)")
_PASTED = re.compile(
    r"!\[[^\]\n]{0,200}\]\((?:attachment|data):[^)\n]{0,300}\)"
    r"|<img\b[^<>]{0,300}(?:attachment|data):[^<>]{0,300}>"
)
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif", b"RIFF": "webp"}


def find_written(
    cells: Sequence[Cell],
    handout: Sequence[Cell],
    names: Sequence[str],
    notebook: Path | None = None,
    root: Path | None = None,
) -> tuple[dict[str, WrittenAnswer], dict[str, bytes]]:
    """Each name's answer, and the figure files that the answers list."""
    drafts = {}
    for name, answer in find_answers(cells, handout, names).items():
        drafts[name] = _Draft(answer.is_plot)
        for cell in answer.parts:
            drafts[name].add(cell)
    files = {name: image for draft in drafts.values() for name, image in draft.figures.items()}
    return {name: draft.answer() for name, draft in drafts.items()}, files


@dataclass
class _Draft:
    """One answer, as its cells are found."""

    is_plot: bool
    markdown: dict[str, str] = field(default_factory=dict)
    """By each part's text, so that a copied cell counts once."""
    figures: dict[str, bytes] = field(default_factory=dict)
    unshown: int = 0

    def add(self, cell: Cell) -> None:
        text = cell.source
        forms = (output.forms.items() for output in cell.outputs)
        saved = [it for form in forms for it in [f for f in form if f[0][:6] == "image/"][:1]]
        saved += [(it.kind, it.saved) for it in cell.attachments if "attachment:" in text]
        if not cell.is_code:
            saved += _DATA_URI.findall(text)
            text = _PASTED.sub("", _DATA_URI.sub("data:", text))
        for kind, content in saved:
            self._add_figure(kind, content)
        text = text.strip("\n").rstrip()
        if not text.strip("*_#. \t\n"):
            return
        is_comment = all(line.lstrip()[:1] in ("", "#") for line in text.splitlines())
        if not cell.is_code:
            self.markdown[text.strip()] = text.strip()
        elif is_comment and not self.is_plot:
            self.markdown[uncommented(text).strip()] = uncommented(text).strip()
        else:
            fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
            self.markdown[text] = f"{fence}\n{text}\n{fence}"

    def _add_figure(self, kind: str, content: str) -> None:
        try:
            is_source = content.lstrip().startswith("<")
            image = content.encode() if is_source else base64.b64decode(content)
        except ValueError:
            image = b""
        extension = next((it for start, it in _SIGNATURES.items() if image.startswith(start)), None)
        if kind == "image/svg+xml" and b"<svg" in image:
            extension = "svg"
        if extension and len(image) <= MAX_FIGURE_BYTES and len(self.figures) < MAX_FIGURES:
            self.figures[f"{_digest(image)}.{extension}"] = image
        else:
            self.unshown += 1

    def answer(self) -> WrittenAnswer:
        if self.unshown:
            note = f"[Figures not shown, being damaged, too large or too many: {self.unshown}.]"
            self.markdown[note] = note
        text = "\n\n".join(self.markdown)
        return {
            "text": text[:MAX_CHARACTERS],
            "html": render_markdown("\n\n".join(self.markdown.values())) if text else "",
            "figures": list(self.figures),
            "digest": _digest("\0".join([text, *self.figures]).encode()),
        }


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
