"""Lays out what the course's server says of an attempt."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from .course_server import Json
from .display import AMBER, GREEN, Panel


def receipt_panel(
    attempt: Json, standing: Json, warnings: Sequence[str], footnotes: Sequence[str]
) -> Panel:
    """The panel that shows an attempt's receipt and its public checks.

    `standing` is the student's in this assignment. `warnings` are the notebook's own.
    """
    receipt, result = attempt["receipt"], attempt["result"]
    who = ", ".join([standing["student"], *standing["group"]])
    due = f" It was due {_time(standing['due'])}." if attempt["late"] and standing["due"] else ""
    lines = [
        f"Receipt {receipt['id']}, for {who}. It arrived {_time(receipt['time'])}.{due}",
        f"The server has exactly the zip that was sent: SHA-256 `{receipt['sha256']}`.",
    ]
    warnings = [*_about_the_attempt(attempt), *correction(standing), *warnings]
    blocks = []
    if not result:
        lines.append("It waits for the grader. Open your link later for the public checks.")
    else:
        warnings += _about_the_result(result)
        lines += [f"• {note}" for note in result["notes"]]
        blocks = [*_checks(result["questions"]), *_written(result["written"])]
    lines += [f"• {warning}" for warning in warnings]
    title = f"Handed in: {attempt['assignment']}, attempt {attempt['attempt']}."
    if warnings:
        title += " But look at the points below."
    footnotes = [*footnotes, "Hidden checks and staff decide the score."]
    if standing["scored_attempts_left"]:
        footnotes.append("To spend a scored attempt on it, open your link.")
    return Panel(AMBER if warnings or not result else GREEN, title, lines, blocks, footnotes)


def correction(standing: Json) -> Iterator[str]:
    if standing["has_old_handout"]:
        said = standing["correction"] and f" Staff say: {standing['correction']}"
        yield f"The handout has been corrected. Fetch the new one from your page.{said}"


def _time(text: str) -> str:
    """Format a time in the course's zone, which may not be this computer's."""
    return f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M:%S %Z}"


def _about_the_attempt(attempt: Json) -> Iterator[str]:
    if attempt["late"]:
        back = " To let an earlier attempt count, open your link." if attempt["attempt"] > 1 else ""
        yield f"It is {attempt['late']}{back}"
    if attempt["advice"]:
        yield attempt["advice"]
    if not attempt["counts"]:
        yield "Another attempt counts in its place. Open your link to see which."


def _about_the_result(result: Json) -> Iterator[str]:
    if not result["file"]:
        yield "The grader found no work that it could read. Hand in again."
    for name, question in result["questions"].items():
        if not question["passed"]:
            yield f"`{name}` fails its public checks. {question['cause']}".strip()


def _checks(questions: Json) -> Iterator[tuple[str, str]]:
    rows = [f"{'✓' if it['passed'] else '✗'} {name}" for name, it in questions.items()]
    if rows:
        yield "The public checks, as the grader ran them:", "\n".join(rows)
    for name, question in questions.items():
        shown = {"", question["cause"]}
        for check in question["checks"]:
            if not check["passed"] and check["message"] not in shown:
                shown.add(check["message"])
                yield f"`{name}`, {check['name']}:", check["message"]


def _written(answers: Json) -> Iterator[tuple[str, str]]:
    for name, answer in answers.items():
        count = answer["figures"]
        figures = f"({count} figure{'s' * (count > 1)})" if count else ""
        text = "\n".join(filter(None, [answer["text"].strip(), figures]))
        yield f"What the marker sees of `{name}`:", text or "(no answer)"
