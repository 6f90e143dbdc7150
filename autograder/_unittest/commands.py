"""Reads the arguments that a course's script gives to unittest, pytest or nbconvert."""

import argparse
import posixpath
import re
from typing import NoReturn

from .._checks.source.statements import module_name
from .recipe import Copy, NotUnderstood, Recipe

# These only shape pytest's report, or set a limit for which there is `--limit`.
_REPORTS = re.compile(
    r"-[qvsl]+|-r\w+|--(verbose|quiet|no-header|no-summary|disable-(pytest-)?warnings|showlocals"
    r"|json-report(-summary)?|cache-clear|cov)"
)
_REPORTS_WITH_A_VALUE = re.compile(
    r"--(tb|color|capture|junit-?xml|json|json-report-\w+|report-log|html|durations|timeout|cov"
    r"|cov-report)"
)
_KEPT_WITH_A_VALUE = {"-k", "-m", "-p", "-c", "-W", "--ignore", "--deselect", "--import-mode"}
_KEPT = {"--continue-on-collection-errors", "--strict-markers"}


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False)

    def error(self, message: str) -> NoReturn:
        raise NotUnderstood(f"it has {message}")


def read_pytest(recipe: Recipe, words: list[str]) -> None:
    recipe.framework, rest = "pytest", iter(words)
    for word in rest:
        option, has_value, _ = word.partition("=")
        if not word.startswith("-") or word in _KEPT:
            recipe.arguments.append(word)
        elif option in _KEPT_WITH_A_VALUE:
            recipe.arguments += [word] if has_value else [word, next(rest, "")]
        elif _REPORTS.fullmatch(word):
            pass
        elif not _REPORTS_WITH_A_VALUE.fullmatch(option):
            raise NotUnderstood(f"it gives pytest the option {option}")
        elif not has_value:
            next(rest, "")


def read_unittest(recipe: Recipe, words: list[str]) -> None:
    parser = _Parser()
    parser.add_argument("names", nargs="*")
    parser.add_argument("-v", "--verbose", "-q", "--quiet", "-b", "--buffer", action="store_true")
    parser.add_argument("-s", "--start-directory", dest="start", default=".")
    parser.add_argument("-p", "--pattern", default="test*.py")
    parser.add_argument("-t", "--top-level-directory", dest="top", default="")
    given = parser.parse_intermixed_args(words)
    recipe.framework = "unittest"
    if given.names[:1] == ["discover"]:
        start, pattern, top = [*given.names[1:], "", "", ""][:3]
        recipe.discover = start or given.start, pattern or given.pattern, top or given.top
    else:
        recipe.arguments = list(map(module_name, given.names))


def read_nbconvert(recipe: Recipe, words: list[str]) -> None:
    """A conversion counts as a copy of the notebook, under the script's name."""
    parser = _Parser()
    parser.add_argument("notebook")
    parser.add_argument("--to", choices=["script", "python"], required=True)
    parser.add_argument("--output", default="")
    parser.add_argument("--output-dir", default="")
    parser.add_argument("--log-level")
    parser.add_argument("--no-prompt", action="store_true")
    given = parser.parse_args(words)
    folder = given.output_dir or posixpath.dirname(given.notebook)
    name = given.output and given.output.removesuffix(".py") + ".py"
    target = recipe.place(posixpath.join(folder, name))
    recipe.copies.append(Copy(recipe.place(given.notebook), target, not name, ".py"))
