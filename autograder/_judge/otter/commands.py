"""The shell commands in a notebook. Otter runs them and the sandbox cannot, so staff hear of it."""

import ast
import re
from collections.abc import Iterator

from ..._checks.source.names import dotted
from ..._checks.source.statements import Statement

_MAGICS = {"bash", "sh", "script", "system", "sx", "sc", "!", "timeit"}
_MAKES_NO_FILE = re.compile(r"\s*(ls|dir|pwd|cat|head|tail|wc|echo|du|pip3?|conda)\b[^>;&\n]*")


def gives_one_of(statement: Statement, names: set[str]) -> bool:
    """As `x = !ls` and `%%bash --out x` give `x`."""
    return any(
        not names.isdisjoint([*statement.binds, *re.findall(r"--(?:out|err)[ =](\w+)", text)])
        for _, text in _commands(statement)
    )


def may_make_files(statement: Statement) -> bool:
    commands = _commands(statement)
    return any(way != "timeit" and not _MAKES_NO_FILE.fullmatch(text) for way, text in commands)


def _commands(statement: Statement) -> Iterator[tuple[str, str]]:
    """How each is run, and its text."""
    if not statement.node or "get_ipython" not in statement.names.reads:
        return
    for node in ast.walk(statement.node):
        match node:
            case ast.Call(ast.Attribute(ast.Call(shell), way), given) if (
                dotted(shell) == "get_ipython"
            ):
                texts = [str(it.value) for it in given if isinstance(it, ast.Constant)]
                if way in ("system", "getoutput"):
                    yield way, "".join(texts)
                elif texts and texts[0] in _MAGICS:
                    yield texts[0], "\n".join(texts[1:])
