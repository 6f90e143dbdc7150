"""Reads a course's run_autograder, which is never run. It follows the usual forms, and no other."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from .._errors import UserError
from .._sandbox.adopted.unit.imports import ROOT
from .commands import read_nbconvert, read_pytest, read_unittest
from .launcher import read_launcher
from .recipe import Copy, NotUnderstood, Recipe, is_glob, refusal

SCRIPT = "run_autograder"
_WITHOUT_EFFECT = {
    *("set", "echo", "printf", "ls", "pwd", "cat", "tee", "date", "true", ":", "sleep", "which"),
    *("mkdir", "chmod", "chown", "ulimit", "shopt", "exit", "deactivate"),
}
_INSTALLS = re.compile(
    r"(pip[\d.]*|apt|apt-get) (install|update)|conda activate|(source|\.) \S*activate"
)
_PYTHON = re.compile(r"python[\d.]*")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_REDIRECT = re.compile(r"&?>>?&?")
_EXISTS = re.compile(r"(! )?(\[\[?|test) (! )?-[efds] \S+( \]\]?)?")
_RESULTS = re.compile(r"(^|/)(results(\.json|/.*)?|__pycache__/?)$|\.(log|pyc)$|^/dev/|^\d$")


def read_script(source: Path) -> Recipe:
    """Read run_autograder as a recipe. Raises `UserError`, with the line, for any other form."""
    text = (source / SCRIPT).read_text("utf-8-sig", errors="replace")
    reader = _Reader(source)
    if re.match(r"#!.*python", text):
        read_launcher(reader.recipe, source, f"source/{SCRIPT}")
        return reader.recipe
    for number, line in _lines(text):
        try:
            for joiner, words in _commands(line):
                reader.follow(joiner, words)
        except NotUnderstood as why:
            raise refusal(SCRIPT, number, line, why) from None
    if not reader.recipe.framework:
        raise UserError(f"{SCRIPT} runs neither unittest nor pytest, so it cannot be graded here.")
    return reader.recipe


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with those that continue it, and its number."""
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        yield number, line.replace("\\\n", " ").strip()
        number += 1 + line.count("\n")


def _commands(line: str) -> Iterator[tuple[str, list[str]]]:
    """Each command's words, after the sign that joins it to the one before."""
    lexer = shlex.shlex(re.sub(r"(?<=\s)[12](?=>)", "", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        raise NotUnderstood("its quotation marks are not closed on that line") from None
    joiner, words = ";", list[str]()
    for token in [*tokens, ";"]:
        if token in (";", "&&", "||", "|"):
            yield joiner, words
            joiner, words = token, []
        else:
            words.append(token)


class _Reader:
    def __init__(self, source: Path) -> None:
        self.recipe, self._source = Recipe(), source
        self._variables = {"PYTHONPATH": "", "PATH": "", "HOME": "/root"}
        self._made: set[str] = set()
        """The folders that it makes."""
        self._loop: list[tuple[str, list[str]]] | None = None
        """The commands of a `for` loop that is being read, starting with its heading."""
        self._is_otherwise = False
        """Whether the commands are those for a file that is missing."""

    def follow(self, joiner: str, words: list[str]) -> None:
        if self._loop is None and words[:1] == ["for"] and words[2:3] == ["in"]:
            if any(is_glob(self._expanded(word)) for word in words):
                raise NotUnderstood("it loops over files that are known only when it runs")
            self._loop = [(joiner, words)]
        elif self._loop is None:
            self._follow_one(joiner, words)
        elif words != ["done"]:
            self._loop.append((joiner, words[words[:1] == ["do"] :]))
        else:
            ((_, heading), *body), self._loop = self._loop, None
            for value in heading[3:]:
                self._variables[heading[1]] = self._expanded(value)
                for command in body:
                    self._follow_one(*command)

    def _follow_one(self, joiner: str, words: list[str]) -> None:
        while words[:1] and words[0] in ("then", "else", "fi", "{", "}", "exec", "time"):
            self._is_otherwise ^= words[0] == "else"
            self._is_otherwise &= words[0] != "fi"
            words = words[1:]
        words = self._without_redirects(words)
        if words[:1] == ["mkdir"]:
            folders = (self._expanded(word) for word in words[1:] if not word.startswith("-"))
            self._made |= {
                posixpath.join(ROOT, self.recipe.folder, it.rstrip("/")) for it in folders
            }
        if not words or words[0] in _WITHOUT_EFFECT:
            return
        if joiner in ("||", "|") or self._is_otherwise:
            raise NotUnderstood("what it does depends on how another command went")
        words = list(map(self._expanded, words))
        if _EXISTS.fullmatch(" ".join(words[words[0] == "if" :])):
            self._is_otherwise = words[0] == "if" and "!" in words
        elif not _INSTALLS.match(" ".join(words)):
            self._run(words)

    def _without_redirects(self, words: list[str]) -> list[str]:
        kept, rest = [], iter(words)
        for word in rest:
            if _REDIRECT.fullmatch(word):
                target = self._expanded(next(rest, ""))
                if words[0] in _WITHOUT_EFFECT and not _RESULTS.search(target):
                    raise NotUnderstood("it writes a file")
            elif word and not word.strip("()<>&|;") and words[0] not in ("echo", "printf"):
                raise NotUnderstood("it uses more of the shell than plain commands")
            else:
                kept.append(word)
        return kept

    def _expanded(self, word: str) -> str:
        known = self._variables | {"PWD": posixpath.join(ROOT, self.recipe.folder)}
        word = _VARIABLE.sub(lambda found: known.get(found[1] or found[2], found[0]), word)
        if re.search(r"[$`]|\{.*,.*\}", word):
            raise NotUnderstood("it uses a value that is known only when it runs")
        return word

    def _run(self, words: list[str]) -> None:
        recipe, (program, *rest) = self.recipe, words
        name = posixpath.basename(program)
        paths = [word for word in rest if not word.startswith("-")]
        if found := _ASSIGNMENT.fullmatch(program):
            self._set(found[1], found[2], is_exported=bool(rest))
            return self._run(rest) if rest else None
        if recipe.framework:
            # After the tests, only a program could change their results.
            if name not in ("cd", "cp", "mv", "rm", "touch"):
                raise NotUnderstood("it runs after the tests, and may change their scores")
        elif name == "export":
            for variable, is_set, value in (word.partition("=") for word in rest):
                self._set(variable, value if is_set else self._variables.get(variable, ""), True)
        elif name == "cd" and len(rest) == 1 and not is_glob(rest[0]):
            recipe.folder = recipe.place(rest[0])
        elif (
            name in ("cp", "mv") and len(paths) > 1 and re.fullmatch(r"[-rRafnpuv]*", _flags(rest))
        ):
            self._copy(paths[:-1], paths[-1])
        elif name in ("rm", "touch") and all(map(_RESULTS.search, paths)):
            pass
        elif name == "rm" and not any(is_glob(it) or not it.endswith(".py") for it in paths):
            recipe.removed += map(recipe.place, paths)
        elif name == "timeout" and len(paths) > 1:
            self._run(rest[rest.index(paths[0]) + 1 :])
        elif _PYTHON.fullmatch(name):
            self._run_python(rest)
        elif name in ("pytest", "py.test"):
            read_pytest(recipe, rest)
        elif [name, *rest[:1]] == ["jupyter", "nbconvert"]:
            read_nbconvert(recipe, rest[1:])
        elif name.endswith(".py"):
            self._run_python(words)
        else:
            raise NotUnderstood("it is none of the commands that are understood")

    def _run_python(self, words: list[str]) -> None:
        match [word for word in words if word not in ("-u", "-B")]:
            case ["-m", "unittest", *rest]:
                read_unittest(self.recipe, rest)
            case ["-m", "nbconvert", *rest]:
                read_nbconvert(self.recipe, rest)
            case ["-m", "pytest" | "jupyter" as program, *rest]:
                self._run([program, *rest])
            case ["-m", "pip", "install", *_] | ["--version" | "-V"]:
                pass
            case [file, *_] if file.endswith(".py"):
                read_launcher(self.recipe, self._source, self.recipe.place(file))
            case _:
                raise NotUnderstood("it runs Python in a way that is not understood")

    def _set(self, name: str, value: str, is_exported: bool) -> None:
        self._variables[name] = value
        if name == "PYTHONPATH":
            self.recipe.import_path = [self.recipe.place(it) for it in value.split(":") if it]
        elif name != "PATH" and (is_exported or name in self.recipe.environment):
            self.recipe.environment[name] = value

    def _copy(self, paths: list[str], target: str) -> None:
        place = self.recipe.place(target)
        top, _, rest = place.partition("/")
        is_folder = place in (".", "submission") or (
            top == "source" and (self._source / rest).is_dir()
        )
        is_folder |= f"{ROOT}/{place}" in map(posixpath.normpath, self._made)
        for path in paths:
            pattern = self.recipe.place(path + "/*" * (posixpath.basename(path) == "."))
            is_file_for_folder = target.endswith("/") and bool(posixpath.splitext(path)[1])
            is_many = len(paths) > 1 or (is_glob(pattern) and not posixpath.splitext(place)[1])
            self.recipe.copies.append(
                Copy(pattern, place, is_folder or is_file_for_folder or is_many)
            )


def _flags(words: list[str]) -> str:
    return "".join(word for word in words if word.startswith("-"))
