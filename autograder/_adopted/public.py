"""What is left of an assignment's tests and files when all that is hidden is taken out.

A preview is made from this alone, since its student can read whatever their process is given.
"""

import ast
import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath

from .._checks.source.names import first_line, last_line
from .._protocol.messages import Printed, RunTest
from .suite import CaseVerdict, Suite

_CODE = (".py", ".ipynb")
_NEVER_NAMED = ("__init__.py", "conftest.py")
_LISTS_A_FOLDER = re.compile(r"\b(?:[ir]?glob|listdir|scandir|iterdir|os\.walk)\(")
_WORD_IN_QUOTES = re.compile(r"""(\+ *)?(["'])((?:[^\s"'{]|\{[^{}\n]*\})+)\2( *\+)?""")
_FIELD = re.compile(r"\{[^{}]*\}|%\d*[ds]")


class PublicPart(Suite):
    """A suite's public cases, less their hidden lines."""

    def __init__(self, whole: Suite) -> None:
        self.name, self.stem, self._whole = whole.name, whole.stem, whole
        self._places = [index for index, case in enumerate(whole.cases) if not case.is_hidden]
        self.cases = [replace(whole.cases[at], has_hidden_part=False) for at in self._places]

    def request(self, cases: Sequence[int], public_only: bool) -> RunTest:
        if not cases:
            return RunTest([])
        request = self._whole.request([self._places[index] for index in cases], public_only=True)
        whole = self._whole.request(range(len(self._whole.cases)), public_only=False)
        texts = without_leftovers({self.stem: whole.source}, {self.stem: request.source}, ())
        return request._replace(source=texts[self.stem])

    def verdict(self, index: int, examples: Sequence[Printed]) -> CaseVerdict:
        verdict = self._whole.verdict(self._places[index], examples)
        # A process may claim to have failed on a hidden line, so as to be shown that line.
        return CaseVerdict(False) if verdict.is_in_hidden_part else verdict

    @property
    def trees(self) -> Sequence[ast.AST]:
        """No syntax trees, since the whole suite's have hidden parts. Only `reads` needs them."""
        return []

    @cached_property
    def reads(self) -> set[str]:
        is_whole = list(self.cases) == list(self._whole.cases)
        return {it for it in self._whole.reads if is_whole or _names(self._whole.public_text, it)}


def withheld_files(
    files: Mapping[str, Path], public: str, hidden: str, knows_imports: bool
) -> set[str]:
    """The instructor's files to keep out of a preview: those that only the `hidden` text names.

    So are those that it finds by a closer pattern than any of `public`, or by listing a folder.
    With `knows_imports`, `public` names all code that students need, so any other goes too.
    """
    public, hidden = _with_imports(public, files), _with_imports(hidden, files)
    public_patterns, hidden_patterns = _patterns(public), _patterns(hidden)
    withheld = set()
    for name in files:
        path = PurePosixPath(name)
        if path.name in _NEVER_NAMED or _names(public, _called(name)):
            continue
        folders = (it for it in path.parts[:-1] if not _names(public, it))
        is_for_hidden = any(_names(hidden, it) for it in (_called(name), *folders))
        is_for_hidden |= _closest(hidden_patterns, path) > _closest(public_patterns, path)
        if is_for_hidden or (knows_imports and path.suffix in _CODE):
            withheld.add(name)
    return withheld


def _patterns(text: str) -> set[str]:
    """The patterns by which code may find files, such as case_*.npy for f"case_{i}.npy"."""
    found = {"*"} if _LISTS_A_FOLDER.search(text) else set()
    for before, _, word, after in _WORD_IN_QUOTES.findall(text):
        pattern = "*" * bool(before) + _FIELD.sub("*", word) + "*" * bool(after)
        if re.search(r"[*?]", pattern) and re.search(r"\w", pattern):
            found.add(pattern)
    return found


def _closest(patterns: Collection[str], path: PurePosixPath) -> int:
    """How many characters of a path the closest of these patterns spells out. -1 if none fits."""
    closest = -1
    for pattern in patterns:
        # From the end, since a pattern may start above or below the assignment's folder.
        parts = [it for it in pattern.split("/") if it not in ("", ".", "..", "**")]
        pairs = list(zip(reversed(path.parts), reversed(parts), strict=False))
        spelt = sum(len(re.sub(r"[*?]", "", part)) for _, part in pairs)
        if (spelt or pattern == "*") and all(fnmatchcase(*pair) for pair in pairs):
            closest = max(closest, spelt)
    return closest


def _called(file: str) -> str:
    """The word by which code asks for it."""
    path = PurePosixPath(file)
    return path.parent.name if path.name == "__init__.py" else path.name.removesuffix(".py")


def _names(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _with_imports(text: str, files: Mapping[str, Path]) -> str:
    """The text, and that of each Python file which it names, at any depth."""
    unread = {name for name in files if name.endswith(".py")}
    while named := {name for name in unread if _names(text, _called(name))}:
        unread -= named
        text = "\n".join([text, *(text_of(files[name]) for name in named)])
    return text


def text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def without_leftovers(
    whole: Mapping[str, str], public: Mapping[str, str], modules: Collection[str]
) -> dict[str, str]:
    """The `public` texts, less the constants and helpers that only their hidden tests used.

    `whole` has every file as it was written. An import goes only if it is of one of `modules`.
    No line moves.
    """
    texts, before = dict(public), _word_counts(whole.values())
    while True:
        now, earlier = _word_counts({**whole, **texts}.values()), dict(texts)
        for file, text in earlier.items():
            lines = text.split("\n")
            for node, names in _definitions(text, modules):
                first, last = first_line(node), last_line(node)
                own = _word_counts(lines[first - 1 : last])
                is_alone = not lines[first - 1][: node.col_offset].strip()
                is_alone &= not lines[last - 1][node.end_col_offset :].partition("#")[0].strip()
                if is_alone and all(before[name] > now[name] == own[name] for name in names):
                    margin = lines[first - 1][: node.col_offset]
                    lines[first - 1 : last] = [f"{margin}pass"] + [""] * (last - first)
            texts[file] = "\n".join(lines)
        if texts == earlier:
            return texts


def _word_counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in re.findall(r"\w+", text))


def _definitions(text: str, modules: Collection[str]) -> Iterable[tuple[ast.stmt, list[str]]]:
    """The statements of a module and of its classes that only define names, with those names."""
    with contextlib.suppress(SyntaxError, ValueError):
        body = ast.parse(text).body
        for node in [*body, *(it for c in body if isinstance(c, ast.ClassDef) for it in c.body)]:
            match node:
                case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                    yield node, [name]
                case ast.FunctionDef(name) if not re.match(r"(?i)set_?up|tear_?down|test|__", name):
                    if "autouse" not in "".join(map(ast.unparse, node.decorator_list)):
                        yield node, [name]
                case ast.Import(aliases) if all(it.name in modules for it in aliases):
                    yield node, [it.asname or it.name for it in aliases]
                case ast.ImportFrom(module, aliases) if module in modules:
                    yield node, [it.asname or it.name for it in aliases]
