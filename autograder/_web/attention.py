"""The open matters as the report shows them, each item with the page that it leads to."""

from dataclasses import dataclass
from urllib.parse import quote

from .._gradebook.matters import Item, Matter, open_matters
from .._gradebook.model import Gradebook


@dataclass(frozen=True)
class Line:
    label: str
    link: str = ""
    detail: str = ""
    files: str = ""
    """The link to the student's files, where the matter calls for reading them."""


def concerns(gradebook: Gradebook) -> list[tuple[Matter, list[Line]]]:
    return [(matter, _lines(matter)) for matter in open_matters(gradebook)]


def _lines(matter: Matter) -> list[Line]:
    if matter.kind == "unmarked":
        return [
            Line(name, f"written/{quote(name, safe='')}.html", f"{count:,} unmarked")
            for name, count in matter.by_question().items()
        ]
    return [_line(item, matter.kind == "review") for item in matter.items]


def _line(item: Item, with_files: bool) -> Line:
    if item.grade is None:
        return Line(item.question, "#questions" if item.question else "", item.detail)
    student, files = item.grade.student, quote(item.grade.files) if with_files else ""
    link = f"feedback/{quote(student['id'], safe='')}.html" if item.grade.result else ""
    label = f"{student['name']} ({student['id']})" if student["name"] else student["id"]
    return Line(label, link, ": ".join(filter(None, [item.question, item.detail])), files)
