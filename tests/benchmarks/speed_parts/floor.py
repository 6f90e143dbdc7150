"""The floor: the same cells and checks in one warm process, with no isolation and no reports."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from autograder._authoring.homework import Homework
from autograder._checks.local import LocalAnswer

from .commands import Batch, run
from .submissions import beside_the_data, load, skipped_sources


def time_floor(folder: Path) -> Batch:
    """In a process of its own, so that it has the same conditions as the others."""
    output = run([sys.executable, "-m", __name__, folder], Path(__file__).parents[1]).output
    return Batch(*json.loads(output.splitlines()[-1]))


def _grade(homework: Homework, skipped: set[str], path: Path) -> dict[str, bool]:
    namespace: dict[str, Any] = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code" and (source := "".join(cell["source"])) not in skipped:
            exec(source, namespace)
    right = {}
    for name, question in homework.autograded.items():
        verdicts = [check.run(LocalAnswer(namespace[name])) for check in question.checks]
        right[name] = not any(verdict.failure for verdict in verdicts)
    return right


def _main(folder: Path) -> None:
    homework, paths = load(), sorted(folder.iterdir())
    skipped = skipped_sources(homework)
    with beside_the_data(homework):
        # The imports, the expected values and the losses' slopes are paid for off the clock.
        for path in paths[:10]:
            _grade(homework, skipped, path)
        start = time.perf_counter()
        verdicts = {path.stem: _grade(homework, skipped, path) for path in paths}
        print(json.dumps([time.perf_counter() - start, verdicts]))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
