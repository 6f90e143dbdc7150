"""Who has which answer open, so that no two markers are sent to the same one."""

import time

_SECONDS = 180
"""An open page renews its claim, but a browser lets a hidden tab do so only once a minute."""


class Claims:
    def __init__(self) -> None:
        self._held: dict[tuple[str, str], tuple[str, float]] = {}

    def take(self, marker: str, question: str, answer: str) -> None:
        self._held[marker, question] = answer, time.monotonic() + _SECONDS

    def release(self, marker: str, question: str) -> None:
        self._held.pop((marker, question), None)

    def of_others(self, marker: str, question: str) -> dict[str, str]:
        """Each answer that another marker has open, with that marker's name."""
        return {
            answer: name
            for (name, asked), (answer, until) in self._held.items()
            if name != marker and asked == question and until > time.monotonic()
        }
