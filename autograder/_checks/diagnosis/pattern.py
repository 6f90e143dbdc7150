"""What can still be said where no cause fits: which kinds of input come out right."""

from collections.abc import Sequence

from ..checks import Check, Verdict


def what_is_known(checks: Sequence[Check], verdicts: Sequence[Verdict]) -> str:
    """A check's name says what kind of input it holds."""
    kinds: dict[str, list[str]] = {"right on": [], "partly right on": [], "wrong on": []}
    for check, verdict in zip(checks, verdicts, strict=True):
        passed = [each.passed for each in verdict.observations] or [verdict.failure is None]
        kind = "right on" if all(passed) else "partly right on" if any(passed) else "wrong on"
        kinds[kind].append(f"'{check.name}'")
    if not kinds["right on"] and not kinds["partly right on"]:
        return "It is wrong on every kind of input that was tried."
    said = [
        f"It is {kind} the check{'s' * (len(set(names)) > 1)} {', '.join(dict.fromkeys(names))}."
        for kind, names in kinds.items()
        if names
    ]
    return " ".join([*said, *_one_sided(verdicts)])


def _one_sided(verdicts: Sequence[Verdict]) -> list[str]:
    wrong = [each for verdict in verdicts for each in verdict.observations if not each.passed]
    for truth in (True, False):
        if len(wrong) > 1 and all(
            each.outcome.value is truth and each.case.expected is (not truth) for each in wrong
        ):
            return [f"It says {truth} too often: each {not truth} that it gives is right."]
    return []
