"""Which questions have changed since a result was stored, so that a regrade can keep the rest."""

from collections.abc import Mapping

from .._judge.result import is_worth_retrying
from .._model.records import Records
from .._model.results import Earlier
from .._model.words import digest
from .._sources import Source
from .graded_class import GradedClass


def store_question_versions(graded: GradedClass, source: Source) -> None:
    """Store those of the assignment as it is now, and forget those that no result is from."""
    records, now = graded.records, _key(source.assignment.versions)
    stored = records.facts.get("question_versions", {})
    if now not in stored and (versions := source.question_versions()):
        in_use = {_key(result["graded_from"]) for result in records.results.values()}
        kept = {key: it for key, it in stored.items() if key in in_use}
        graded.set_facts({"question_versions": kept | {now: versions}})


def earlier_result(records: Records, student: str) -> Earlier | None:
    """A student's stored result, if it is of the same files and some question is as it was then."""
    result, wanted = records.results.get(student), records.graded_from(student)
    if result is None or is_worth_retrying(result):
        return None
    if result["graded_from"].get("submission") != wanted["submission"]:
        return None
    stored = records.facts.get("question_versions", {})
    then, now = stored.get(_key(result["graded_from"])), stored.get(_key(wanted))
    if not then or not now or then.keys() != now.keys():
        return None
    changed = frozenset(name for name in now if now[name] != then[name])
    references = frozenset(it for it in changed if now[it]["reference"] != then[it]["reference"])
    return Earlier(result, changed, references) if len(changed) < len(now) else None


def _key(versions: Mapping[str, str]) -> str:
    return digest(sorted(item for item in versions.items() if item[0] != "submission"))
