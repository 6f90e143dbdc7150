"""Finds the comments by which a notebook says where students write."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._checks.source.names import Definition, first_line, last_line

_OPENS = re.compile(
    r"""\b(start|begin)[ _](of[ _])?(your[ _])?code
    | \b(your|student)[ _](code|solution|answer|implementation)[ _](starts|goes|here|below)
    | \b(write|insert|add|enter|put)[ ](your[ ]|the[ ])?(code|solution)[ ](here|below)
    | ^\W*(your[ ]code|code[ ]here|fill[ ](me[ ]|this[ ])?in)\W*$
    | \breplace[ ](none|the[ ]\.\.\.|\.\.\.)[ ]with\b""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_TO_DO = re.compile(r"^\W*(?i:to-?do\b|to do:)|\bTO ?DO\b")
_STARTS = re.compile("start|begin", re.IGNORECASE)
_CLOSES = re.compile(
    r"\bend[ _](of[ _])?(your[ _])?(code|to[ -]?do)|\b(code|solution)[ _]ends\b", re.IGNORECASE
)
_RULER = re.compile(r"#\s*={10,}\s*$")
GIVEN = re.compile(
    r"\b(do not|don't) (change|edit|modify)|\brun this cell|^\W*(public )?tests?\W*$", re.IGNORECASE
)
"""A comment that says that the code below it is handed out."""
_WORK = (ast.Call, ast.BinOp, ast.Subscript, ast.Compare, ast.Attribute, ast.AugAssign, ast.Return)


@dataclass(frozen=True)
class Mark:
    first: int
    last: int
    is_closed: bool
    """Whether the notebook says where it ends."""
    is_sure: bool
    """A bare TODO may be its author's own note."""

    def solved(self, body: Sequence[ast.AST]) -> Iterator[ast.stmt]:
        """The outermost statements that it marks."""
        for node in body:
            if not isinstance(node, ast.stmt):
                yield from self.solved(list(ast.iter_child_nodes(node)))
            elif first_line(node) <= self.last and last_line(node) >= self.first:
                has_body = hasattr(node, "body") or isinstance(node, ast.Match)
                if first_line(node) >= self.first or not has_body:
                    yield node
                else:
                    yield from self.solved(list(ast.iter_child_nodes(node)))


def comments(source: str, body: Sequence[ast.stmt]) -> dict[int, str]:
    """By line. The tree says where the code ends, so a `#` in a string is not taken for one."""
    lines, ends = source.split("\n"), dict[int, int]()
    for node in (part for statement in body for part in ast.walk(statement)):
        if isinstance(node, ast.Constant | ast.JoinedStr) and node.end_lineno:
            ends |= {n: len(lines[n - 1].encode()) for n in range(node.lineno, node.end_lineno)}
            ends[node.end_lineno] = max(ends.get(node.end_lineno, 0), node.end_col_offset or 0)
    rests = (line.encode()[ends.get(n, 0) :] for n, line in enumerate(lines, 1))
    return {n: rest[rest.index(b"#") :].decode() for n, rest in enumerate(rests, 1) if b"#" in rest}


def is_code(comment: str) -> bool:
    """Whether a comment is code that was switched off. `# cost = ...` is a hint."""
    text = comment.lstrip("# \t").partition("#")[0].strip()
    try:
        body = ast.parse(re.sub(r"^elif\b", "if", text) + " 0" * text.endswith(":")).body
    except (SyntaxError, ValueError):
        return text == "else:"
    if any(isinstance(node, ast.AnnAssign) for node in body):  # as in "Hint: np.dot(a, b)"
        return False
    return any(isinstance(part, _WORK) for node in body for part in ast.walk(node))


def find_marks(source: str, body: Sequence[ast.stmt]) -> list[Mark]:
    lines, said = source.split("\n"), comments(source, body)
    every = [part for node in body for part in ast.walk(node) if isinstance(part, ast.stmt)]
    every.sort(key=first_line)
    found: list[Mark] = []
    for number, comment in said.items():
        if not _opens(comment) or (found and number <= found[-1].last):
            continue
        before = lines[number - 1].removesuffix(comment)
        if before.strip():  # It stands beside its code.
            found.append(Mark(number, number, True, bool(_OPENS.search(comment))))
            continue
        below = [node for node in every if first_line(node) > number]
        code_at = first_line(below[0]) if below else len(lines) + 1
        heading = "\n".join(text for n, text in said.items() if number <= n < code_at)
        later = {n: text for n, text in said.items() if n > number}
        if end := _end(heading, later, code_at):
            found.append(Mark(number, end, True, True))
            continue
        stops = [n for n, t in later.items() if n > code_at and (_opens(t) or GIVEN.search(t))]
        stop = min([len(lines) + 1, *stops, *_past_the_block(below, len(before))])
        found.append(Mark(number, stop - 1, False, bool(_OPENS.search(heading))))
    return found


def _opens(comment: str) -> bool:
    return bool(_OPENS.search(comment) or _TO_DO.search(comment)) and not _CLOSES.search(comment)


def _end(heading: str, later: dict[int, str], code_at: int) -> int | None:
    """The line of the comment that closes a mark, unless another mark starts first."""
    for number, text in later.items():
        if _CLOSES.search(text) or (number > code_at and "===" in heading and _RULER.match(text)):
            return number
        if number > code_at and _opens(text) and _STARTS.search(text):
            break
    return None


def _past_the_block(below: Sequence[ast.stmt], indent: int) -> list[int]:
    """A mark with no end stops with its block, or with the definition that it heads."""
    if below and isinstance(below[0], Definition) and not indent:
        return [last_line(below[0]) + 1]
    depth = max(indent, below[0].col_offset) if below else 0
    return [first_line(node) for node in below if node.col_offset < depth]
