"""Prints what an audit found."""

import math
from textwrap import indent

from rich.console import Console
from rich.table import Table

from .audit import Audit, QuestionAudit
from .survivors import Survivor, worst_first

_MOST_SURVIVORS, _MOST_PUBLIC_ONLY = 4, 2
_ABOUT_SURVIVORS = (
    "These changes to the reference SURVIVE: they keep full marks. The worst come first. Add a "
    "case that catches each, or, if it changes no result that matters, declare it with "
    "`equivalent_mutant`."
)


def print_audit(name: str, audit: Audit, console: Console, lists_all: bool = False) -> None:
    """Unless it `lists_all`, it shows the mutants that matter most, and counts the others."""
    table = Table(box=None, header_style="bold", pad_edge=False)
    table.add_column("question", overflow="fold")
    for heading in (
        "right\nanswers",
        "known\nmistakes",
        "mutants\ncaught",
        "no work\ngets",
        "worst\nright",
        "nearest\nwrong",
    ):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("", no_wrap=True)
    for each in audit.questions:
        caught = each.mutants - len(each.survivors) - len(each.equivalent)
        table.add_row(
            each.name,
            str(each.right_answers + 1),
            str(each.mistakes),
            f"{caught}/{each.mutants}",
            "-" if each.no_work is None else f"{each.no_work:g}",
            _multiple(each.worst_right),
            _multiple(each.nearest_wrong),
            "[red]FAIL" if each.problems else "[green]ok",
        )
    console.print(table)
    console.print(
        "The last two columns give errors as multiples of the tolerance. Right answers should be "
        "far below 1, and wrong ones far above."
    )
    lines = []
    if scored := [each for each in audit.questions if each.mistake_scores]:
        lines.append("\n".join(["What each declared mistake scores:", *map(_scores, scored)]))
    survivors = worst_first([it for each in audit.questions for it in each.survivors])
    equivalent = [
        f"{each.name}: declared equivalent. {reason}\n{indent(mutant.diff, '  ')}"
        for each in audit.questions
        for mutant, reason in each.equivalent
    ]
    public_only = [
        f"{each.name}: a hidden case would help. Only a public check catches {who}"
        for each in audit.questions
        for who in each.public_only
    ]

    def first(items: list[str], most: int, what: str) -> list[str]:
        if lists_all or len(items) <= most:
            return items
        return [*items[:most], f"{what}: {len(items) - most}. `audit --all` lists them."]

    lines += first(equivalent, 0, "Mutants that are declared equivalent")
    lines += first(public_only, _MOST_PUBLIC_ONLY, "Others that only a public check catches")
    if survivors:
        lines.append(_ABOUT_SURVIVORS)
    lines += first(list(map(_survivor, survivors)), _MOST_SURVIVORS, "Other surviving mutants")
    lines += [f"WARNING {warning}" for warning in audit.warnings]
    problems = [f"{each.name}: {problem}" for each in audit.questions for problem in each.problems]
    lines += ["FAIL " + indent(problem, "  ").lstrip() for problem in (*problems, *audit.problems)]
    if audit.passed:
        lines.append(f"{name} passes its audit. Unexplained surviving mutants: {len(survivors)}.")
    for line in lines:
        console.print(f"\n{line}", markup=False)


def _survivor(survivor: Survivor) -> str:
    said = [f"{survivor.question}:"]
    if survivor.wrong_on:
        said.append(
            f"wrong on {len(survivor.wrong_on)} of {survivor.tried} fresh inputs, such as "
            f"{survivor.wrong_on[0]}."
        )
    if survivor.mutant.advice:
        said.append(survivor.mutant.advice)
    elif survivor.tried and not survivor.wrong_on:
        said.append(f"right on {survivor.tried} fresh inputs too, so it may be equivalent.")
    return f"{' '.join(said)}\n{indent(survivor.mutant.diff, '  ')}"


def _scores(audit: QuestionAudit) -> str:
    rows = (f"    {points:>5g}  {name}" for name, points in audit.mistake_scores)
    return "\n".join([f"  {audit.name}, of {audit.points:g}:", *rows])


def _multiple(excess: float) -> str:
    return "-" if math.isinf(excess) else f"{excess:.2g}" if excess < 10 else f"{excess:.1e}"
