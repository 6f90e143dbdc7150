"""Gathers what each whole run measured, and prints the medians beside each run's figure."""

from collections import defaultdict
from statistics import median

OURS = "`autograder grade`"


class Figures:
    def __init__(self) -> None:
        self.faults: list[str] = []
        self._sizes: dict[tuple[str, str], tuple[int, int]] = {}
        self._seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._each: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._others: dict[str, list[float]] = defaultdict(list)
        self._remarks: dict[str, None] = {}

    def time(
        self, class_: str, grader: str, count: int, cores: int, seconds: float, each: float = 0
    ) -> None:
        """`each` is a submission's seconds, where that is not simply its share."""
        self._sizes[class_, grader] = count, cores
        self._seconds[class_, grader].append(seconds)
        self._each[class_, grader].append((each or seconds / count) * cores)

    def note(self, what: str, figure: float) -> None:
        self._others[what].append(figure)

    def say(self, remark: str) -> None:
        self._remarks[remark] = None

    def print(self) -> None:
        print("| Class | Grader | Submissions | Cores | Seconds | Core-ms each | Ours is | Runs |")
        print("|---|---|--:|--:|--:|--:|---|---|")
        for (class_, grader), (count, cores) in self._sizes.items():
            each, seconds = self._each[class_, grader], self._seconds[class_, grader]
            ratios = [it / ours for it, ours in zip(each, self._each[class_, OURS], strict=True)]
            said, runs = f"{median(ratios):.1f} times as fast", _listed(ratios)
            if grader == OURS:
                said, runs = "", f"{_listed(seconds)} s"
            elif median(ratios) < 1:
                ratios = [1 / ratio for ratio in ratios]
                said, runs = f"{median(ratios):.2f} times as slow", _listed(ratios)
            cells = (
                class_,
                grader,
                count,
                cores,
                f"{median(seconds):.1f}",
                f"{1000 * median(each):.0f}",
            )
            print("|", " | ".join(map(str, [*cells, said, runs])), "|")
        if self._others:
            print("\n| Also | Median | Runs |\n|---|--:|---|")
        for what, runs in self._others.items():
            print(f"| {what} | {median(runs):.3g} | {_listed(runs)} |")
        print("", *(f"- {remark}" for remark in self._remarks), sep="\n")


def _listed(figures: list[float]) -> str:
    return ", ".join(f"{figure:.3g}" for figure in figures)
