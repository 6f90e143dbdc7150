"""The sheets and the course as markers: what they changed, in the form of the app's actions.

That gives every decision a place in one order, so the later of two holds, and the history is whole.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from .._store.decisions import Action, Decisions, Key
from .._store.records import ClassRecord
from .model import EXTENSIONS_SHEET, MARKS_SHEET, Mark

COURSE = "the course"
OUTSIDE_MARKERS = (MARKS_SHEET, EXTENSIONS_SHEET, COURSE)


def outside_actions(
    decisions: Decisions,
    record: ClassRecord,
    marks: dict[str, dict[str, Mark]],
    extensions: dict[str, datetime],
) -> Iterator[Action]:
    rows = {
        Key("sheet_mark", question, student): {"points": mark.points, "comment": mark.comment}
        for student, own in marks.items()
        for question, mark in own.items()
    }
    for key, row in decisions.differences("sheet_mark", rows):
        summary = f"{key.question}: deleted its row."
        if row:
            points = "no points" if row["points"] is None else f"{row['points']:g}"
            summary = f"{key.question}: gave {points}. {row['comment']}".strip()
        yield Action(MARKS_SHEET, summary, {key: row})

    times = {
        Key("sheet_extension", "", id): f"{due:%Y-%m-%d %H:%M}" for id, due in extensions.items()
    }
    for key, time in decisions.differences("sheet_extension", times):
        summary = f"Gave an extension until {time}." if time else "Deleted its row."
        yield Action(EXTENSIONS_SHEET, summary, {key: time})

    for key, item in decisions.differences("declared", _declared(decisions, record)):
        summary = (
            f"declared “{item['text']}” at {item['points']:+g}." if item else "removed an item."
        )
        yield Action(COURSE, f"{key.question}: {summary}", {key: item})


def _declared(decisions: Decisions, record: ClassRecord) -> dict[Key, Any]:
    """An item that the course has reworded or deleted stays while a mark holds it."""
    held = {
        (k.question, id) for k, mark in decisions.of_kind("mark").items() for id in mark["items"]
    }
    kept = {
        k: it for k, it in decisions.of_kind("declared").items() if (k.question, k.topic) in held
    }
    return kept | {
        Key("declared", question["id"], topic=item["id"]): {
            "text": item["text"],
            "points": item["points"],
        }
        for question in record["questions"]
        for item in question.get("rubric", [])
    }
