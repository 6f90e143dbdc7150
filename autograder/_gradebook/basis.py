"""What a mark was given on, and whether that has changed since."""

from .._model.decisions import TOTAL, Basis, Mark
from .._model.results import Result, decided_scores
from .._model.words import digest

_PRINTED_ROUNDING = 0.0051
"""A maximum of 2/3 comes back from a sheet as 0.67."""


def basis_of(result: Result | None, question: str, maximum: float) -> Basis:
    """What a marker of this question has in front of them, but for a total's parts."""
    if result is None:
        return Basis(None, None, maximum)
    scores = decided_scores(result)
    if question != TOTAL:
        return Basis(_answer_digest(result, question), scores.get(question), maximum)
    names = sorted([*result["questions"], *result["written"]])
    answers = digest([(name, _answer_digest(result, name)) for name in names])
    return Basis(answers, round(sum(scores.values()), 4) if scores else None, maximum)


def _answer_digest(result: Result, question: str) -> str | None:
    if question in result["written"]:
        return result["written"][question]["digest"]
    if question in result["questions"]:
        return digest(result["questions"][question]["code"])
    return None


def why_outdated(mark: Mark, points: float, now: Basis, is_override: bool) -> str:
    """Why staff must confirm a mark that gives these points, or "" if nothing under it moved."""
    then, why = mark.basis, []
    is_total = mark.question == TOTAL
    if is_total and not points and now.answer is None:
        return ""  # A zero for missing work is right on any scale.
    if abs(then.maximum - now.maximum) > _PRINTED_ROUNDING:
        why.append(f"It was given out of {then.maximum:g}, and the maximum is now {now.maximum:g}.")
    elif is_total and points > now.maximum + _PRINTED_ROUNDING:
        why.append(f"It is above the maximum of {now.maximum:g}.")
    if is_override and points == now.score:
        return " ".join(why)  # The checks now agree with it.
    if then.answer is None and now.answer is not None:
        why.append("It was given for missing work, and the student has now handed in.")
    elif then.score != now.score:
        why.append(f"The checks gave {_score(then)} then, and give {_score(now)} now.")
    elif then.answer != now.answer:
        what = "work" if is_total else "code" if is_override else "answer"
        why.append(f"The {what} has changed since.")
    elif later := [name for name, now_at in now.parts.items() if _differs(then, name, now_at)]:
        why.append(f"It leaves out the later marking of {', '.join(later)}.")
    return " ".join(why)


def _differs(basis: Basis, question: str, points: float | None) -> bool:
    return question not in basis.parts or basis.parts[question] != points


def _score(basis: Basis) -> str:
    return "no score" if basis.score is None else f"{basis.score:g}"
