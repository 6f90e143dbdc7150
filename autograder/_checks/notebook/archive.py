"""Writes the zip to hand in, and says what it holds."""

import ast
import contextlib
import time
import zipfile
from collections.abc import Iterator, Mapping

from ..source.outline import Outline
from ..written import Answer
from .manifest import HOME

_EXCERPT = 45


class Archive:
    def __init__(self, homework: str) -> None:
        self.path = HOME / f"{homework}-submission.zip"
        self.outdated = HOME / f"{homework}-outdated.zip"

    def set_aside(self) -> None:
        """However this run ends, older work must not stand under the name to hand in."""
        with contextlib.suppress(FileNotFoundError):
            self.path.replace(self.outdated)

    def write(self, files: Mapping[str, bytes]) -> None:
        partial = HOME / f".{self.path.name}.partial"
        try:
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, content in files.items():
                    entry = zipfile.ZipInfo(name, time.localtime()[:6])
                    entry.external_attr = 0o100644 << 16
                    archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)
        self.outdated.unlink(missing_ok=True)


def contents(outline: Outline, answers: Mapping[str, Answer]) -> str:
    """A line for each question, by which a student can tell whether this is their latest work."""
    rows = [*_code(outline), *((name, _written(answer)) for name, answer in answers.items())]
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {text}" for name, text in rows)


def _code(outline: Outline) -> Iterator[tuple[str, str]]:
    for name in outline.handout.questions:
        binding = outline.binding(name)
        node = binding and outline.definition(name, binding.statements[-1]).node
        if node and outline.is_answered(name):
            *earlier, last = ast.unparse(node).split("\n")
            yield name, "... " * bool(earlier) + _shortened(last)
        else:
            yield name, "(no answer)"


def _written(answer: Answer) -> str:
    if answer.is_blank:
        return "(no answer)"
    figure = "(a figure) " if answer.has_figure else "(no figure) " * answer.is_plot
    return figure + _shortened(" ".join(part.source for part in answer.parts))


def _shortened(text: str) -> str:
    """Its start and its end, since that is where an answer usually grows."""
    text = " ".join(text.split())
    return text if len(text) <= 2 * _EXCERPT else f"{text[:_EXCERPT]} ... {text[-_EXCERPT:]}"
