"""Writes the manual's tables from the code that holds them: `python tests/docs/tables.py`.

A page asks for a table with the lines `<!-- generated: NAME -->` and `<!-- end -->`. To change
what stands between them, change the flag's help, the finding or the field's docstring.
"""

import ast
import inspect
import re
from dataclasses import MISSING, fields
from itertools import pairwise
from pathlib import Path

import click

from autograder import LatePolicy, Limits
from autograder._checks.findings import Finding
from autograder._cli import main
from autograder._gradebook import matters
from autograder._judge import causes
from autograder._model.results import NOT_GRADED
from autograder._model.term import Accommodation, AssignmentPolicy, Policy
from autograder._services import term_policy

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
GENERATED = re.compile(r"(?s)<!-- generated: (\S+) -->\n.*?<!-- end -->")


def table(headings, rows):
    def line(cells):
        cells = [" ".join(cell.split()).replace("|", r"\|") for cell in cells]
        return f"| {' | '.join(cells)} |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def commands():
    sections = []
    for name, command in main.commands.items():
        context = click.Context(command)
        usage = " ".join(["autograder", name, *command.collect_usage_pieces(context)])
        options = [each for each in command.params if isinstance(each, click.Option)]
        records = filter(None, [option.get_help_record(context) for option in options])
        flags = table(["Flag", "Meaning"], [(f"`{flag}`", text) for flag, text in records])
        sections += [f"## {name}", f"`{usage}`", inspect.cleandoc(command.help), flags]
    return "\n\n".join(sections)


def described(kind):
    """The default and the docstring of each field of a dataclass that has a docstring."""
    defaults = {it.name: "" if it.default in (MISSING, None) else it.default for it in fields(kind)}
    body = ast.parse(inspect.getsource(kind)).body[0].body
    return {
        field.target.id: (str(defaults[field.target.id]).lower(), below.value.value)
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def limits():
    known = described(Limits)
    rows = [(f"`{field.name}`", *known[field.name]) for field in fields(Limits)]
    return table(["`Limits(...)`", "Default", "Meaning"], rows)


def policy():
    known = described(Policy) | described(AssignmentPolicy) | described(LatePolicy)
    top, own = term_policy._AT_THE_TOP, term_policy._OF_AN_ASSIGNMENT
    rows = []
    for name in dict.fromkeys([*top, *own]):
        if name not in ("assignments", "accommodations"):
            places = [place for place, keys in [("top", top), ("assignment", own)] if name in keys]
            rows.append((f"`{name}`", " or ".join(places), *known[name]))
    rows += [(f"`{name}`", "accommodation", *it) for name, it in described(Accommodation).items()]
    return table(["Setting", "Where", "Default", "Meaning"], rows)


def findings(module):
    return [each for each in vars(module).values() if isinstance(each, Finding)]


def wording(finding):
    """Its sentence, with each placeholder in capitals."""
    text = finding._wording.replace("{place}", "")
    text = text.replace("{count}", f"N {finding.parameters.get('noun')}s")
    return re.sub(r"\{(\w+)\}", lambda match: match[1].upper(), text)


def to_do():
    effects = {"stop": "stops", "hold": "leaves that student out", "inform": "goes on"}
    rows = [(wording(it), effects[it.effect], it.advice) for it in findings(matters)]
    return table(["Item", "Sending grades", "What to do"], rows)


def reviews():
    held = [each for each in [*findings(causes), NOT_GRADED] if each.effect == "hold"]
    return table(["Id", "Cause"], [(f"`{each.name}`", wording(each)) for each in held])


TABLES = {
    "commands": commands,
    "limits": limits,
    "policy": policy,
    "to-do": to_do,
    "reviews": reviews,
}


def up_to_date(page):
    """The page's text, with its tables as the code now has them."""

    def filled(match):
        return f"<!-- generated: {match[1]} -->\n\n{TABLES[match[1]]()}\n\n<!-- end -->"

    return GENERATED.sub(filled, page.read_text())


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(up_to_date(page))
