"""Students' requests for a regrade, each with its reply."""

from typing import NamedTuple

from .._model.decisions import RegradeReply, RegradeRequest
from .._model.records import Records


class Exchange(NamedTuple):
    """A request for a regrade, and staff's reply if there is one yet."""

    request: RegradeRequest
    reply: RegradeReply | None


def exchanges(records: Records) -> list[Exchange]:
    """Every request of the class with its reply, the oldest first."""
    log = records.log
    return [
        Exchange(it, log.get(RegradeReply, it.question, it.student, it.topic))
        for it in log.all(RegradeRequest)
        if it.student in records.roll.students
    ]
