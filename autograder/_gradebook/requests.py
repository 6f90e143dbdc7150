"""Students' requests for a regrade, each with its reply."""

from typing import NamedTuple

from .._model.decisions import RegradeReply, RegradeRequest
from .._model.records import Records


class Exchange(NamedTuple):
    request: RegradeRequest
    reply: RegradeReply | None


def exchanges(records: Records) -> list[Exchange]:
    """The whole class's, the oldest first."""
    log = records.log
    return [
        Exchange(it, log.get(RegradeReply, it.question, it.student, it.topic))
        for it in log.all(RegradeRequest)
        if it.student in records.roll.students
    ]
