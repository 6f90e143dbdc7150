"""Compares what a test case printed with the expected text, by doctest's own rules."""

import doctest
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent

from ..._otter.suite import Suite
from ..._protocol.messages import Failed, Printed
from .session import TestRun

_CHECKER = doctest.OutputChecker()
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int|float|str_)\d*\(([^()]*)\))")
_MOST_LINES, _LONGEST_LINE = 20, 300


@dataclass(frozen=True)
class Verdict:
    passed: bool
    shown: str = ""
    """The code that failed, with what it should give and what it gave."""
    output: str = ""
    """What wrong answers are grouped by."""
    failures: tuple[Failed, ...] = ()
    is_numpys_spelling: bool = False
    """Whether it fails only as `np.True_` fails against `True`."""


def verdicts(suite: Suite, run: TestRun) -> Iterator[Verdict]:
    for index, examples in enumerate(suite.examples):
        if index >= len(run.cases):
            yield Verdict(False, output="stopped")
        elif suite.source:
            yield _of_function(suite.source, run.cases[index][0])
        else:
            yield _of_doctest(list(zip(examples, run.cases[index], strict=True)))


def _of_function(source: str, printed: Printed) -> Verdict:
    if not printed.failed:
        return Verdict(True)
    line = source.split("\n")[max(printed.test_line, 1) - 1 :][:1]
    shown = "\n".join([*map(str.strip, line), f"Raised:\n{_quoted(printed.error)}"])
    output = f"{printed.test_line} {_without_addresses(printed.error)}"
    return Verdict(False, shown, output, (printed.failed,))


def _of_doctest(pairs: list[tuple[doctest.Example, Printed]]) -> Verdict:
    wrong = [index for index, pair in enumerate(pairs) if not _matches(*pair)]
    if not wrong:
        return Verdict(True)
    example, printed = pairs[wrong[0]]
    lines = [
        ">>> " + each.source.rstrip("\n").replace("\n", "\n... ")
        for each, _ in pairs[: wrong[0] + 1]
    ]
    if example.want or not printed.failed:
        lines += ["Expected:", _quoted(example.want.replace(doctest.BLANKLINE_MARKER, ""))]
    lines += ["Raised:" if printed.failed else "Got:", _quoted(printed.error or printed.text)]
    failed = [pairs[index] for index in wrong]
    return Verdict(
        False,
        "\n".join(lines),
        ascii([(i, _without_addresses(pairs[i][1].error or pairs[i][1].text)) for i in wrong]),
        tuple(each.failed for _, each in failed if each.failed),
        all(not it.failed and _plainly(it.text) == _plainly(one.want) for one, it in failed),
    )


def _matches(example: doctest.Example, printed: Printed) -> bool:
    flags = sum(flag for flag, is_on in example.options.items() if is_on)
    if not printed.failed:
        ending = "\n" * (printed.text[-1:] not in ("", "\n"))
        return _CHECKER.check_output(example.want, printed.text + ending, flags)
    if example.exc_msg is None:
        return False
    pairs = [(example.exc_msg, printed.error)]
    if flags & doctest.IGNORE_EXCEPTION_DETAIL:
        pairs.append((_exception_name(example.exc_msg), _exception_name(printed.error)))
    return any(_CHECKER.check_output(wanted, got, flags) for wanted, got in pairs)


def _exception_name(message: str) -> str:
    return message.partition("\n")[0].partition(":")[0].rpartition(".")[2]


def _plainly(text: str) -> str:
    return _NUMPY_SCALAR.sub(lambda found: found[1] or found[2], text).strip()


def _without_addresses(text: str) -> str:
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def _quoted(text: str) -> str:
    lines = text.rstrip("\n").split("\n", _MOST_LINES) if text else ["(nothing)"]
    lines[_MOST_LINES:] = ["..."] * (len(lines) > _MOST_LINES)
    short = (line[:_LONGEST_LINE] + "..." * (len(line) > _LONGEST_LINE) for line in lines)
    return indent(
        "\n".join("".join(c if c.isprintable() else " " for c in s) for s in short), "    "
    )
