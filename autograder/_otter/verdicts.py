"""Whether one of otter's test cases passed. What it printed is compared by doctest's own rules."""

import doctest
import re

from .._adopted.suite import CaseVerdict, indented, trap, without_addresses
from .._protocol.messages import Printed

_CHECKER = doctest.OutputChecker()
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int|float|str_)\d*\(([^()]*)\))")
_NUMPYS_SPELLING = trap(
    "numpys_spelling",
    "The value is right, but NumPy prints it in another way than the test expects, as with "
    "`np.True_` for `True`.",
    advice="The score stands, as under otter. To give the points, set this mistake's cost to 0 on "
    "the marking app's Code page, or grade with the NumPy that made the tests.",
)


def of_function(source: str, printed: Printed) -> CaseVerdict:
    if not printed.failed:
        return CaseVerdict(True)
    line = source.split("\n")[max(printed.test_line, 1) - 1 :][:1]
    shown = "\n".join([*map(str.strip, line), f"Raised:\n{indented(printed.error)}"])
    output = f"{printed.test_line} {without_addresses(printed.error)}"
    return CaseVerdict(False, shown, output, (printed.failed,))


def of_doctest(pairs: list[tuple[doctest.Example, Printed]]) -> CaseVerdict:
    wrong = [index for index, pair in enumerate(pairs) if not _matches(*pair)]
    if not wrong:
        return CaseVerdict(True)
    example, printed = pairs[wrong[0]]
    lines = [
        ">>> " + each.source.rstrip("\n").replace("\n", "\n... ")
        for each, _ in pairs[: wrong[0] + 1]
    ]
    if example.want or not printed.failed:
        lines += ["Expected:", indented(example.want.replace(doctest.BLANKLINE_MARKER, ""))]
    lines += ["Raised:" if printed.failed else "Got:", indented(printed.error or printed.text)]
    failed = [pairs[index] for index in wrong]
    is_spelling = all(
        not printed.failed and _plainly(printed.text) == _plainly(example.want)
        for example, printed in failed
    )
    return CaseVerdict(
        False,
        "\n".join(lines),
        ascii([(i, without_addresses(pairs[i][1].error or pairs[i][1].text)) for i in wrong]),
        tuple(each.failed for _, each in failed if each.failed),
        notice=_NUMPYS_SPELLING if is_spelling else None,
    )


def _matches(example: doctest.Example, printed: Printed) -> bool:
    flags = sum(flag for flag, is_on in example.options.items() if is_on)
    if not printed.failed:
        ending = "" if printed.text[-1:] in ("", "\n") else "\n"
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
