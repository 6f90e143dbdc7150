"""A report as plain text: an answer's `message`, and what stock otter prints."""

import unicodedata
from collections.abc import Sequence

from .._checks.findings import after_diagnosis
from .._model.results import CheckResult, QuestionResult
from . import tree
from .listing import Line, Listing


def answer_text(answer: QuestionResult) -> str:
    """The whole report on an answer, with only the marked lines of the student's own code."""
    return _text(tree.answer_report(answer))


def failure_text(answer: QuestionResult, index: int) -> str:
    """The message of one failed check under its cause, since otter shows each check alone."""
    failure = answer["checks"][index]["message"]
    kinds = tree.Marking | tree.Diagnosis | tree.FaultyCode | tree.Pattern
    heading = [node for node in tree.answer_report(answer) if isinstance(node, kinds)]
    if not any(isinstance(node, tree.Marking) for node in heading):
        return after_diagnosis(_text(heading), failure)
    # The lost points are listed once, or they would seem to be lost again on each check.
    is_first_failure = all(check["passed"] for check in answer["checks"][:index])
    return f"{_text(heading)}\n{failure}" if is_first_failure else failure


def _text(nodes: Sequence[tree.Node]) -> str:
    return "\n".join(line for node in nodes for line in _lines(node))


def _lines(node: tree.Node) -> list[str]:
    match node:
        case tree.Marking(score, max_score, deductions):
            first, *rest = (f"-{each.points:g}: {each.sentence()}" for each in deductions)
            return [f"{score:g} of {max_score:g}. {first}", *rest]
        case tree.Diagnosis(finding) | tree.Pattern(finding) | tree.Tip(finding):
            return [finding.sentence()]
        case tree.Passed():
            return ["All checks passed."]
        case tree.NotChecked(reason):
            return [reason]
        case tree.FollowThrough(helpers):
            names = " and ".join(f"`{name}`" for name in helpers)
            return [
                f"Graded with a correct {names} in place of yours, "
                "so that one mistake costs you only once."
            ]
        case tree.Checks(checks, _, is_refused):
            if is_refused:
                return []
            return [_check(check) for check in checks if check["message"]]
        case tree.FaultyCode(listing, has_spans):
            return _marked_lines(listing) if has_spans else []
        case tree.Code():
            return []


def _marked_lines(listing: Listing) -> list[str]:
    """Each marked line under its place, with carets and then its notes beneath it."""
    lines, following = [], None
    for line in listing.lines:
        if not (line.marked or line.notes):
            continue
        if (line.where, line.number) != following:
            lines.append(f"In {line.where}, line {line.number}:")
        following = line.where, line.number + 1
        lines += [f"    {text}" for text in (line.text.expandtabs(4), _carets(line), *line.notes)]
    return [*lines, *listing.elsewhere]


def _carets(line: Line) -> str:
    carets = ""
    for start, end in line.marked:
        carets = carets.ljust(_width(line.text[:start]))
        carets = carets.ljust(_width(line.text[:end]), "^")
    return carets


def _width(text: str) -> int:
    """A text's width in a fixed-width font, where an accent takes 0 and a Chinese character 2."""
    letters = [each for each in text.expandtabs(4) if not unicodedata.combining(each)]
    return len(letters) + sum(unicodedata.east_asian_width(each) in "WF" for each in letters)


def _check(check: CheckResult) -> str:
    kind = "Public" if check["public"] else "Hidden"
    verdict = "passed" if check["passed"] else "failed"
    return f"{kind} check {verdict} ({check['name']}): {check['message']}"
