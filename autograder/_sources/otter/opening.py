"""Makes an otter zip ready to grade, from the zip, the flags and what an earlier run stored."""

import copy
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

from ..._errors import UserError
from ..._lms.downloads import collect
from ..._otter.archive import extract, stated_name
from ..._otter.consensus import SAMPLE, common_cells
from ..._otter.homework import LIMITS, NAMELESS, OtterHomework
from ..._otter.manual import manual_questions
from ..._otter.notebooks import Notebooks, cells_in, find_notebooks, write_metadata_tests
from ..._otter.record import OtterRecord
from ..._submissions.attempts import settle
from ..source import Command


@contextmanager
def otter_homework(command: Command) -> Iterator[OtterHomework]:
    archive, flags, earlier = Path(command.name), command.options, command.earlier
    if flags.course:
        raise UserError("An otter zip needs no --course.")
    limits = {name.lower().replace("-", "_"): value for name, value in flags.limits.items()}
    if unknown := limits.keys() - vars(LIMITS):
        raise UserError(f"There is no limit {min(unknown)}. Use one of: {', '.join(vars(LIMITS))}.")
    with tempfile.TemporaryDirectory(prefix="autograder-otter-") as scratch:
        folder = Path(scratch).resolve()
        extract(archive, folder / "source")
        notebooks = find_notebooks(archive, flags.notebook, folder)
        _add_metadata_tests(folder / "source", notebooks)
        homework = OtterHomework(folder)
        homework.archive, homework.solution = archive.resolve(), notebooks.solution
        name = homework.config.assignment_name or stated_name(archive) or notebooks.name
        name = re.sub(r"[^\w .-]+", "_", str(name))

        record: OtterRecord = {
            "limits": {},
            "points": {},
            "handout": [],
            "learned_from": 0,
            "manual": [],
        }
        # An assignment that was graded before keeps its name, its flags and its handout.
        if earlier and earlier.source_settings.keys() == record.keys():
            if not name or earlier.name in (name, NAMELESS):
                name = earlier.name
                record = cast(OtterRecord, copy.deepcopy(earlier.source_settings))
        name = name or NAMELESS
        record["limits"] |= limits
        record["points"] |= flags.points
        _learn_handout(record, homework, notebooks, name, command)
        names = [question["name"] for question in record["manual"]]
        if unknown := flags.points.keys() - names:
            raise UserError(
                f"--points names {min(unknown)}, but the questions that staff mark are: "
                f"{', '.join(names) or 'none'}."
            )
        homework.settle(name, record)
        yield homework


def _add_metadata_tests(source: Path, notebooks: Notebooks) -> None:
    if not any((source / "tests").glob("*.py")):
        inside = sorted(source.rglob("*.ipynb"))
        candidates = [*inside, notebooks.solution, notebooks.student]
        if (used := write_metadata_tests(candidates, source / "tests")) in inside:
            used.unlink()  # As a support file, it would show students the hidden tests.


def _learn_handout(
    record: OtterRecord, homework: OtterHomework, notebooks: Notebooks, name: str, command: Command
) -> None:
    """What is stored stays, unless this run knows better."""
    if notebooks.student:
        cells, record["learned_from"] = cells_in(notebooks.student), None
    elif (known := record["learned_from"]) is not None and known < SAMPLE:
        every = settle(collect(command.paths, name, skip=command.out)[0])
        step = max(len(every) // SAMPLE, 1)
        sample = [submission.files for submission in every[::step][:SAMPLE]]
        if len(sample) <= known:
            return
        cells = common_cells(sample, replace(LIMITS, **record["limits"]))  # type: ignore[arg-type]
        if not cells:
            return
        record["learned_from"] = len(sample)
    else:
        return
    record["handout"] = [(cell.is_code, cell.source) for cell in cells]
    tests, solution = [suite.name for suite in homework.suites], cells_in(notebooks.solution)
    record["manual"] = manual_questions(
        cells, solution, notebooks.settings, record["manual"], tests
    )
