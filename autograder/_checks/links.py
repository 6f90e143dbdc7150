"""Finds the pictures that Markdown or HTML refers to."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

from .cells import Attachment, Cell

IMAGE_ENDING = re.compile(r"\.(a?png|jpe?g|jfif|gif|webp|svg|bmp|avif|ico|tiff?|hei[cf])$", re.I)
_LABEL = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){0,500}"
_TAG = r"""<(?P<tag>img|a)\s(?P<attributes>(?:[^<>"']+(?![^<>"'])|"[^"]*"|'[^']*'){0,100})>"""
_IN_HTML = re.compile(rf"<!--(?s:.*?)(?:-->|\Z)|{_TAG}", re.IGNORECASE)
_IN_MARKDOWN = re.compile(
    rf"""
      ^[ ]*(?P<fence>`{{3,}}(?!.*`)|~{{3,}}(?!~))(?s:.*?)(?:\n[ ]*(?P=fence)|\Z)
    | (?<!`)(?P<ticks>`{{1,3}})(?!`)(?:.|\n(?!\n)){{1,2000}}?(?P=ticks)
    | \\[!\[]
    | <!--(?s:.*?)(?:-->|\Z)
    | {_TAG}
    | (?P<bang>!)?\[(?!!\[)(?P<label>{_LABEL})\]
      (?:\((?P<inline>\s{{0,9}}data:[^()\[]*|(?:[^()\n]|\([^()\n]{{0,200}}\)){{0,1000}})\)
        |\[(?P<reference>[^\[\]\n]{{0,200}})\])?
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]{1,200})\]:[ \t]*(\S.*)$", re.MULTILINE)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_TITLE = re.compile(r"""\s(?:"[^"]*"|'[^']*'|=\d*x\d*)$""")


class MarkdownLink(NamedTuple):
    """A link or a picture in Markdown or HTML, with its position in the text."""

    start: int
    end: int
    target: str
    label: str
    is_embedded: bool
    """False for an ordinary link, which a reader has to follow."""
    width: str = ""

    @property
    def path(self) -> str | None:
        """The file that it names, where that is no URL. It may be absolute, or lead upwards."""
        if re.match(r"[a-zA-Z][\w+.-]+:|//|#|$", self.target):
            return None
        return posixpath.normpath(unquote(re.split("[?#]", self.target)[0]).replace("\\", "/"))

    @property
    def is_picture(self) -> bool:
        is_attached = self.target.startswith("attachment:")
        return self.is_embedded or is_attached or bool(IMAGE_ENDING.search(self.path or ""))

    def attachment(self, cell: Cell) -> Attachment | None:
        names = (self.target, unquote(self.target))
        return next((it for it in cell.attachments if f"attachment:{it.name}" in names), None)


def links_in(text: str, is_html: bool = False) -> Iterator[MarkdownLink]:
    """Each picture and link, in order. Those in code or in a comment are only text."""
    if "<" not in text and "[" not in text:
        return
    defined = {name.lower(): target for name, target in _DEFINITION.findall(text)}
    for match in (_IN_HTML if is_html else _IN_MARKDOWN).finditer(text):
        if match["tag"]:
            pairs = _ATTRIBUTE.findall(match["attributes"])
            given = {name.lower(): unescape("".join(value)).strip() for name, *value in pairs[::-1]}
            is_image = match["tag"].lower() == "img"
            target = given.get("src" if is_image else "href", "")
            yield MarkdownLink(
                *match.span(), target, given.get("alt", ""), is_image, given.get("width", "")
            )
        elif not is_html and match["label"] is not None:
            written = match["inline"]
            if written is None and (match["bang"] or not text.startswith(":", match.end())):
                written = defined.get((match["reference"] or match["label"]).lower())
            if written is not None:
                yield MarkdownLink(
                    *match.span(), _target(written), match["label"], bool(match["bang"])
                )


def _target(written: str) -> str:
    """The address in a Markdown link, without its title and escapes."""
    target = _TITLE.sub("", written.strip()).strip().removeprefix("<").removesuffix(">")
    return unescape(re.sub(r"\\([ ()_])", r"\1", target))


def address_lines(text: str, links: Sequence[MarkdownLink]) -> Iterator[tuple[int, int]]:
    """The spans of lines such as `[1]: plot.png`. They are not text, and may hold a picture."""
    targets = {link.target for link in links if link.is_picture}
    if targets:
        for line in _DEFINITION.finditer(text):
            if _target(line[2]) in targets:
                if all(link.end <= line.start() or link.start >= line.end() for link in links):
                    yield line.span()


def pictures_in(cell: Cell) -> Iterator[MarkdownLink]:
    """The pictures that a cell's text, or its saved Markdown and HTML, refers to."""
    texts = [] if cell.is_code else [(cell.source, False)]
    for output in cell.outputs:
        texts.append((output.forms.get("text/html", ""), True))
        texts.append((output.forms.get("text/markdown", ""), False))
    return (link for text, is_html in texts for link in links_in(text, is_html) if link.is_picture)


def linked_images(cells: Iterable[Cell]) -> list[str]:
    """The relative paths of the image files that the cells link to. One may start with `..`."""
    paths = (link.path for cell in cells for link in pictures_in(cell))
    return list(dict.fromkeys(p for p in paths if p and not re.match(r"/|\w:|~", p)))
