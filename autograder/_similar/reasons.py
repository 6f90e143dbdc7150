"""Puts a match into words, with the two students' texts and the parts of them that match."""

from collections.abc import Iterator, Sequence

from .._model.records import Student
from .matching import Match
from .pairs import Reason, SimilarPair
from .work import Fingerprint, Stretch, passages, words_in

WITH_PARTNERS = " handed in this work with "
_LASTING_IDS = ("sis", "login", "email")
"""The aliases that stay with a person from term to term. An LMS's number may not."""


def describe(match: Match, compared: str) -> SimilarPair:
    """`compared` says among what the match is rare, such as "the 40 submissions"."""
    return {
        "first": match.first.students[0],
        "second": match.second.students[0],
        "reasons": list(_reasons(match, compared)),
        "strength": round(match.bits, 3),
    }


def partners_sentence(students: Sequence[str]) -> str:
    return f"{students[0]}{WITH_PARTNERS}{', '.join(students[1:])}."


def own_earlier_work(present: Sequence[Student], earlier: Sequence[Student]) -> list[Reason]:
    """Says so if somebody who repeats the course is among the authors on both sides."""
    answers = [_is_same_person(one, other) for one in present for other in earlier]
    if True in answers:
        return [_reason("One student handed in both: this matches their own earlier work.")]
    if None in answers:
        return [_reason("Both have the same id, so this may be the student's own earlier work.")]
    return []


def _is_same_person(one: Student, other: Student) -> bool | None:
    """Whether two terms' students are one person.

    None if only the id, which may be reused, says so.
    """
    ours, theirs = one["aliases"], other["aliases"]
    if kinds := [kind for kind in _LASTING_IDS if ours.get(kind) and theirs.get(kind)]:
        return any(ours[kind].casefold() == theirs[kind].casefold() for kind in kinds)
    if one["id"] != other["id"]:
        return False
    if one["name"] and other["name"]:
        return _name_parts(one) == _name_parts(other)
    return None


def _name_parts(student: Student) -> list[str]:
    """Rosters differ in whether the family name comes first."""
    return sorted(student["name"].casefold().replace(",", " ").split())


def _reasons(match: Match, compared: str) -> Iterator[Reason]:
    first, second = match.first, match.second
    if match.is_identical:
        yield _reason("They handed in identical files.")
    for key, holders in sorted(match.fingerprints.items(), key=lambda each: each[1]):
        one, other = first.fingerprints[key], second.fingerprints[key]
        what = {
            "code": f"Their code for {one.question} has the same structure, whatever the names, "
            "the comments and the order of statements.",
            "outputs": f"Their answers to {one.question} give the same wrong outputs.",
        }[one.kind]
        said = f"{what} {holders} of {compared} share this."
        reason = _reason(said, one.question, one.text, other.text)
        reason["is_code"] = True
        reason["first_marks"], reason["second_marks"] = _line_marks(one), _line_marks(other)
        yield reason
    for question, text in first.texts.items() if match.runs else ():
        if words := words_in(text, match.runs):
            # A comment may have moved to another question.
            theirs = second.texts.get(question, "")
            if not words_in(theirs, match.runs):
                theirs = "\n\n".join(t for t in second.texts.values() if words_in(t, match.runs))
            said = (
                f"Their text for {question} shares {words} words, in passages that few others have."
            )
            reason = _reason(said, question, text, theirs)
            reason["first_marks"] = passages(text, match.runs)
            reason["second_marks"] = passages(theirs, match.runs)
            yield reason
    for students in (first.students, second.students):
        if len(students) > 1:
            reason = _reason(partners_sentence(students))
            reason["partners"] = students
            yield reason


def _reason(sentence: str, question: str = "", first: str = "", second: str = "") -> Reason:
    return {"sentence": sentence, "question": question, "first": first, "second": second}


def _line_marks(fingerprint: Fingerprint) -> list[Stretch]:
    """The lines that make the match, less their indentation."""
    marks, start = [], 0
    for number, line in enumerate(fingerprint.text.split("\n")):
        if number in fingerprint.lines:
            marks.append((start + len(line) - len(line.lstrip()), start + len(line.rstrip())))
        start += len(line) + 1
    return marks
