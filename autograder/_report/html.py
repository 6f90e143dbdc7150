"""A report as HTML, for the feedback page. Its classes are those of feedback.css and base.css.

Nearly every value here comes from a student or a course, so each goes through `escape` or
`inline_code`.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from markupsafe import Markup, escape

from .._checks.findings import Finding
from .._model.results import REPEAT, CheckResult, QuestionResult, Result, Span, note_text
from . import tree
from .listing import Line, Listing, Token, between, coloured, listing


def answer_html(
    answer: QuestionResult,
    *,
    comments: Sequence[Markup] = (),
    counts: bool = True,
    is_held: bool = False,
) -> Markup:
    """The whole report on an autograded answer.

    `comments` are staff's comments on its mistakes. `counts` is false where the student's score
    is not this answer's, as under an override. The report then gives no points, which would
    clash with that score. `is_held` says that the submission still waits for staff.
    """
    # Partial credit and staff's costs take the place of the checks' own points too.
    failed = sum(check["points"] for check in answer["checks"] if not check["passed"])
    checks_count = counts and abs(answer["max_score"] - answer["score"] - failed) < 0.005
    nodes = tree.answer_report(answer)
    verdict, *details = (_node(it, counts, checks_count, is_held) for it in nodes)
    from_staff = [
        '<div class="callout info"><b>Staff comment:</b> '
        f'<div class="prose">{escape(comment)}</div></div>\n'
        for comment in comments
    ]
    return Markup("".join([verdict, *from_staff, *details]))


def notes_html(result: Result, *, is_held: bool) -> Markup:
    """The notes on the whole submission, as the items of a list."""
    items = []
    for finding in result["findings"]:
        if finding.audience == "staff" or finding.name == REPEAT:
            continue
        is_settled = finding.effect == "hold" and not is_held
        ending = " Staff have since settled this." if is_settled else ""
        items.append(f"<li>{inline_code(note_text(finding))}{ending}</li>\n")
    return Markup("".join(items))


def code_html(answer: QuestionResult, more: Sequence[Span] = ()) -> Markup:
    """An answer's code: coloured, numbered, and with its faults and `more` marked."""
    return Markup(_listing(listing(answer, more)) if answer["code"] else "")


def source_html(code: str) -> Markup:
    """Any Python, coloured."""
    return Markup(_listing(Listing(tuple(map(Line, code.split("\n"))), ())))


def inline_code(text: str) -> Markup:
    """Plain text, with what stands between backticks set as code."""
    escaped = escape(text)
    parts = str(escaped).split("`")
    if len(parts) % 2 == 0:  # A backtick has no partner.
        return escaped
    parts[1::2] = [f"<code>{part}</code>" for part in parts[1::2]]
    return Markup("".join(parts))


def number(value: float | None) -> str:
    """Points as every page shows them: to two decimals at most."""
    return "\N{EN DASH}" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def _node(node: tree.Node, counts: bool, checks_count: bool, is_held: bool) -> str:
    match node:
        case tree.Marking():
            return _marking(node) if counts else _reasons(node)
        case tree.Diagnosis(cause):
            return f'<p class="callout diagnosis">{inline_code(cause.sentence())}</p>\n'
        case tree.Passed():
            return '<p class="muted">Passed every check.</p>\n'
        case tree.NotChecked(reason):
            if not reason and not is_held:
                reason = "Not answered."
            return f'<p class="muted lines">{inline_code(reason)}</p>\n'
        case tree.Pattern(finding):
            return f'<p class="remark">{escape(finding.sentence())}</p>\n'
        case tree.FollowThrough(helpers):
            names = " and ".join(f"<code>{escape(name)}</code>" for name in helpers)
            return (
                '<p class="callout info"><b>Follow-through.</b> This was graded with a correct '
                f"{names} in place of yours, so that one mistake costs you only once.</p>\n"
            )
        case tree.Checks(checks, cause):
            return _failures(checks, cause, checks_count) + _successes(checks)
        case tree.Tip(finding):
            return f'<p class="remark"><b>Tip.</b> {inline_code(finding.sentence())}</p>\n'
        case tree.Code(source, needs_a_look):
            return _details("Your code", f"<pre>{escape(source)}</pre>", is_open=needs_a_look)
        case tree.FaultyCode(code):
            return _details("Your code", _listing(code), is_open=True)


@lru_cache(maxsize=2048)
def _listing(code: Listing) -> str:
    """Code as HTML. The style draws the numbers and cells' names, so a copy leaves them out."""
    tokens, rows = coloured("\n".join(line.text for line in code.lines)), []
    where = ""
    for line, own in zip(code.lines, tokens, strict=True):
        attributes = f' data-line="{line.number}"' if line.number else ""
        if line.where not in ("", where):
            where = line.where
            rows.append(f'<span class="from" data-where="{escape(where)}"></span>')
        if line.marked:
            attributes += ' class="faulty"'
        rows.append(f"<span{attributes}>{_line(line, own)}\n</span>")
        rows += [f'<span class="said">{inline_code(note)}\n</span>' for note in line.notes]
    notes = "".join(f'<p class="remark">{inline_code(note)}</p>' for note in code.elsewhere)
    return f'<pre class="listing">{"".join(rows)}</pre>{notes}'


def _line(line: Line, tokens: list[Token]) -> str:
    html, done = "", 0
    for start, end in line.marked:
        html += _tokens(between(tokens, done, start))
        html += f"<mark>{_tokens(between(tokens, start, end))}</mark>"
        done = end
    return html + _tokens(between(tokens, done, len(line.text)) if done else tokens)


def _tokens(tokens: Iterable[Token]) -> str:
    html = []
    for colour, run in groupby(tokens, key=itemgetter(0)):
        text = escape("".join(text for _, text in run))
        html.append(f'<span class="{colour}">{text}</span>' if colour else text)
    return "".join(html)


def _marking(node: tree.Marking) -> str:
    reasons = "".join(
        f'<p><b class="lost">\N{MINUS SIGN}{number(each.points)}:</b> '
        f"<span>{inline_code(each.sentence())}</span></p>"
        for each in node.deductions
    )
    return (
        '<div class="callout diagnosis marked">'
        f"<b>{number(node.score)} of {number(node.max_score)}.</b>{reasons}</div>\n"
    )


def _reasons(node: tree.Marking) -> str:
    """A marking without its points."""
    reasons = "".join(f"<p>{inline_code(each.sentence())}</p>" for each in node.deductions)
    return f'<div class="callout diagnosis"><b>What the checks found:</b> {reasons}</div>\n'


def _failures(checks: list[CheckResult], cause: Finding | None, with_points: bool) -> str:
    """The failed checks. They are folded away where a cause says more than they do."""
    items = [_failure(check, cause, with_points) for check in checks if not check["passed"]]
    if not items:
        return ""
    noun = "check" if len(checks) == 1 else "checks"
    return _details(
        f"Failed {len(items)} of {len(checks)} {noun}",
        f'\n<ul class="checks">\n{"".join(items)}</ul>\n',
        is_open=cause is None,
        css_class="failures",
    )


def _failure(check: CheckResult, cause: Finding | None, with_points: bool) -> str:
    about = "public" if check["public"] else "hidden"
    if with_points and (points := check["points"]):
        about += f" · {number(points)} {'point' if points == 1 else 'points'}"
    heading = f'<b>{escape(check["name"])}</b> <span class="muted">{about}</span>'
    return f"<li>{heading}\n{_message(check, cause)}</li>\n"


def _message(check: CheckResult, cause: Finding | None) -> str:
    """A failed check's message, less what the diagnosis above it has said."""
    message, diagnosis = check["message"], cause.sentence() if cause else ""
    # Inputs, values and indented output must keep their alignment.
    if "\n " in message or (check["public"] and "\n" in message):
        if cause and cause.name == "halted":
            message = message.removeprefix(f"{diagnosis}\n")
        return f"<pre>{escape(message)}</pre>\n"
    if not message or message == diagnosis:
        return ""
    return f'<span class="lines message">{inline_code(message)}</span>\n'


def _successes(checks: list[CheckResult]) -> str:
    """What the passed checks say. Only an otter test has such a message."""
    return "".join(
        f'<p class="remark lines"><b class="good">{escape(check["name"])} passed.</b> '
        f"{inline_code(check['message'])}</p>\n"
        for check in checks
        if check["passed"] and check["message"]
    )


def _details(summary: str, body: str, *, is_open: bool, css_class: str = "") -> str:
    attributes = f' class="{css_class}"' if css_class else ""
    if is_open:
        attributes += " open"
    return f"<details{attributes}><summary>{summary}</summary>{body}</details>\n"
