"""An audit, as the instructor reads it."""

import math
from textwrap import indent

from rich.console import Console
from rich.table import Table

from .audit import Audit
from .questions import QuestionAudit


def print_audit(name: str, audit: Audit, console: Console) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    table.add_column("question", no_wrap=True)
    for heading in (
        "right\nanswers",
        "known\nmistakes",
        "mutants\ncaught",
        "no work\ngets",
        "worst\nright",
        "nearest\nwrong",
    ):
        table.add_column(heading, justify="right")
    table.add_column("")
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
    for each in audit.questions:
        for mutant, reason in each.equivalent:
            lines.append(f"{each.name}: declared equivalent. {reason}\n{indent(mutant.diff, '  ')}")
        for who in each.public_only:
            lines.append(
                f"{each.name}: a hidden case would help. Only a public check catches {who}"
            )
        for mutant in each.survivors:
            lines.append(
                f"{each.name}: a mutant SURVIVES: this change to the reference keeps full marks. "
                f"{mutant.advice} If it changes no result that matters, declare it with "
                f"`equivalent_mutant`.\n{indent(mutant.diff, '  ')}"
            )
    lines += [f"WARNING {warning}" for warning in audit.warnings]
    problems = [f"{each.name}: {problem}" for each in audit.questions for problem in each.problems]
    lines += ["FAIL " + indent(problem, "  ").lstrip() for problem in (*problems, *audit.problems)]
    survivors = sum(len(each.survivors) for each in audit.questions)
    if audit.passed:
        lines.append(f"{name} passes its audit. Unexplained surviving mutants: {survivors}.")
    for line in lines:
        console.print(f"\n{line}", markup=False)


def _scores(audit: QuestionAudit) -> str:
    rows = (f"    {points:>5g}  {name}" for name, points in audit.mistake_scores)
    return "\n".join([f"  {audit.name}, of {audit.points:g}:", *rows])


def _multiple(excess: float) -> str:
    return "-" if math.isinf(excess) else f"{excess:.2g}" if excess < 10 else f"{excess:.1e}"
