"""Keeps the record of what has left for the LMS, which `sent_status` reads."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._export.status import SentRecord, record_in
from .graded_class import GradedClass


@contextmanager
def changing_sent_record(graded: GradedClass) -> Iterator[SentRecord]:
    """The record, to change in place. It is one transaction, as two commands may overlap."""
    with graded.changing() as change:
        record = record_in(graded.records.facts).copy()
        record["grades"] = dict(record["grades"])
        yield record
        change.writer.put_facts({"last_push": dict(record)})
