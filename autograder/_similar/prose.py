"""Prose and comments, as overlapping runs of words."""

import re
from collections.abc import Container

RUN = 8
# Everybody writes a formula in the same way.
_MATHS = re.compile(r"\$\$[^$]*\$\$|\$[^$\n]*\$|\\[a-zA-Z]+")
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_COMMENT = re.compile(r"""#[^\n]*|\"\"\".*?\"\"\"|'''.*?'''""", re.DOTALL)


def comments(code: str) -> str:
    return "\n".join(_COMMENT.findall(code))


def runs(text: str) -> list[int]:
    """A key for the run that starts at each word. Like a shape's, it is never stored."""
    words = _WORD.findall(_MATHS.sub(" ", text).casefold())
    return list(map(hash, zip(*(words[start:] for start in range(RUN)), strict=False)))


def words_in(text: str, shared: Container[int]) -> int:
    """How many of the text's words lie in these runs. A passage that is repeated counts once."""
    starts = {run: start for start, run in enumerate(runs(text)) if run in shared}
    return len({start + step for start in starts.values() for step in range(RUN)})
