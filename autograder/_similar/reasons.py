"""Puts a match into words for staff."""

from collections.abc import Iterator

from .matching import Match
from .prose import words_in
from .table import Pair, Reason


def describe(match: Match, class_size: int) -> Pair:
    first, second = match.first.students[0], match.second.students[0]
    return {"first": first, "second": second, "reasons": list(_reasons(match, class_size))}


def _reasons(match: Match, class_size: int) -> Iterator[Reason]:
    first, second = match.first, match.second
    if match.is_identical:
        yield _reason("They handed in identical files.")
    for key, holders in sorted(match.traits.items(), key=lambda each: each[1]):
        one, other = first.traits[key], second.traits[key]
        what = {
            "code": f"Their code for {one.question} has the same structure, whatever the names, "
            "the comments and the order of statements.",
            "outputs": f"Their answers to {one.question} give the same wrong outputs.",
        }[one.kind]
        rarity = f"{holders} of the {class_size} submissions share this."
        yield _reason(f"{what} {rarity}", one.question, one.text, other.text)
    for question, text in first.texts.items() if match.runs else ():
        if words := words_in(text, match.runs):
            # A comment may have moved to another question.
            theirs = second.texts.get(question, "")
            if not words_in(theirs, match.runs):
                theirs = "\n\n".join(t for t in second.texts.values() if words_in(t, match.runs))
            said = (
                f"Their text for {question} shares {words} words, in passages that few others have."
            )
            yield _reason(said, question, text, theirs)
    for student, *partners in (first.students, second.students):
        if partners:
            yield _reason(f"{student} handed in this work with {', '.join(partners)}.")


def _reason(sentence: str, question: str = "", first: str = "", second: str = "") -> Reason:
    return {"sentence": sentence, "question": question, "first": first, "second": second}
