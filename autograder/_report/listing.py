"""An answer's code line by line: where each line stands, what is marked on it, and its colours."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from .._checks.findings import Place
from .._model.results import QuestionResult, Span

Stretch = tuple[int, int]
"""The first column, and the one after the last."""
Token = tuple[str, str]
"""A class of base.css, or "", and a piece of a line."""


class Line(NamedTuple):
    """One line of an answer's code, with its place, its marked parts and its notes."""

    text: str
    where: str = ""
    number: int = 0
    """Within that cell or file. It is 0 between blocks, and where the result does not say."""
    marked: tuple[Stretch, ...] = ()
    notes: tuple[str, ...] = ()


class Listing(NamedTuple):
    """An answer's code, ready to be shown as HTML or as text."""

    lines: tuple[Line, ...]
    """One for each line of the answer's `code`."""
    elsewhere: tuple[str, ...]
    """The notes on code that is not among them, each with its place."""


def listing(answer: QuestionResult, more: Sequence[Span] = ()) -> Listing:
    """The code with its spans marked, or else its cause's line. `more` are marked as well."""
    lines, spans, cause = _numbered(answer), answer.get("spans", []), answer["cause"]
    if not spans and cause and cause.place:
        _mark_place(lines, cause.place)
    elsewhere = []
    for span in [*spans, *more]:
        if not _mark_span(lines, span) and span["note"]:
            elsewhere.append(f"In {span['where']}, line {span['line']}: {span['note']}")
    return Listing(tuple(lines), tuple(elsewhere))


def _numbered(answer: QuestionResult) -> list[Line]:
    places: list[tuple[str, int]] = []
    for block in answer.get("blocks", []):
        for number in range(block["line"], block["end_line"] + 1):
            places.append((block["where"], number))
        places.append(("", 0))
    texts = answer["code"].split("\n")
    places += [("", 0)] * (len(texts) - len(places))
    # Long code is cut short, and its blocks are not.
    return [Line(text.rstrip("\r"), *place) for text, place in zip(texts, places, strict=False)]


def _mark_place(lines: list[Line], place: Place) -> None:
    """Where the lines have no numbers, the text must tell which one is meant."""
    if lines[0].number:
        wanted = place.where, place.line
        found = [at for at, line in enumerate(lines) if (line.where, line.number) == wanted]
    else:
        found = [at for at, line in enumerate(lines) if line.text.strip() == place.code]
    if len(found) == 1:
        lines[found[0]] = _with_mark(lines[found[0]], 0, None)


def _mark_span(lines: list[Line], span: Span) -> bool:
    """Mark each of its lines, and put its note under the last. False if none is there."""
    last = None
    for at, line in enumerate(lines):
        if line.where == span["where"] and span["line"] <= line.number <= span["end_line"]:
            start = span["column"] if line.number == span["line"] else 0
            end = span["end_column"] if line.number == span["end_line"] else None
            lines[at], last = _with_mark(line, start, end), at
    if last is not None and span["note"] and span["note"] not in lines[last].notes:
        lines[last] = lines[last]._replace(notes=(*lines[last].notes, span["note"]))
    return last is not None


def _with_mark(line: Line, start: int, end: int | None) -> Line:
    """Mark a part of a line, with no `end` up to its end. Indentation is never marked."""
    length = len(line.text.rstrip())
    if not length:
        return line
    indent = len(line.text) - len(line.text.lstrip())
    start = min(max(start, indent), length - 1)
    end = length if end is None else min(max(end, start + 1), length)
    return line._replace(marked=_merged([*line.marked, (start, end)]))


def _merged(stretches: Iterable[Stretch]) -> tuple[Stretch, ...]:
    merged: list[Stretch] = []
    for start, end in sorted(stretches):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)


@lru_cache(maxsize=2048)
def coloured(code: str) -> list[list[Token]]:
    """The tokens of each line. Every character is kept, whether or not the code parses."""
    lines: list[list[Token]] = [[]]
    for _, kind, text in _lexer().get_tokens_unprocessed(code):
        first, *others = text.split("\n")
        colour = _colour(kind)
        lines[-1].append((colour, first))
        for other in others:
            lines.append([(colour, other)])
    return lines


def between(tokens: Iterable[Token], start: int, end: int) -> Iterator[Token]:
    """The part of a line's tokens that lies between two columns."""
    column = 0
    for colour, text in tokens:
        if piece := text[max(start - column, 0) : max(end - column, 0)]:
            yield colour, piece
        column += len(text)


_COLOURS = {
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "numeral",
    "Token.Name.Builtin": "defined",
    "Token.Name.Class": "defined",
    "Token.Name.Function": "defined",
}


@cache
def _colour(kind: Any) -> str:
    """A kind of token has the colour of its nearest ancestor that has one."""
    return _COLOURS.get(str(kind)) or (_colour(kind.parent) if kind.parent else "")


@cache
def _lexer() -> Any:
    from pygments.lexers.python import PythonLexer  # Only pages need it, and the judge does not.

    return PythonLexer()
