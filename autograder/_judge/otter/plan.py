"""What a student's process is told to run under an otter assignment, and the files that it gets."""

import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

from ..._checks.source.handout import HandoutFacts
from ..._checks.source.statements import split, without_magics
from ..._errors import Ungradable
from ..._otter.homework import OtterHomework
from ..._otter.markers import find_marked
from ..._protocol.messages import RunNotebook
from ..._submissions.choose import Asked, Work
from ..._submissions.listing import printable


class OtterPlanner:
    def __init__(self, homework: OtterHomework) -> None:
        self.homework = homework
        names = sorted(set().union(*(suite.reads for suite in homework.suites)))
        code = (cell for cell in homework.handout if cell.is_code)
        given = [s.fingerprint for c in code for s in split(c.name, c.source, without_magics)]
        self.given = set(given)
        """The fingerprints of the handout's statements."""
        self.asked = Asked(
            homework.name,
            HandoutFacts(names, names, [], "", given, {}, {}, False),
            homework.cells,
            {Path(name).name for name in homework.support_files} | {"__zip_filename__"},
            lambda cells: find_marked(cells, homework.blocks, homework.cells),
            [name for name in homework.support_files if "/" not in name],
            needs_notebook=False,
        )

    def plan(self, work: Work) -> RunNotebook:
        """Otter keeps some facts in metadata alone, so here it is read."""
        document = {} if work.is_script else json.loads(work.path.read_bytes())
        self._refuse_another_assignment(work, _own(document).get("assignment_name"))
        saved = dict(enumerate(document.get("cells") or [], 1))
        cells, checks = {}, {}
        for cell in work.cells:
            where, raw = work.path.name if work.is_script else cell.name, saved.get(cell.number)
            tests, tags = _own(raw).get("tests"), _metadata(raw).get("tags")
            if _own(raw).get("ignore") or (isinstance(tags, list) and "otter_ignore" in tags):
                continue
            if isinstance(tests, list):
                checks[where] = list(map(str, tests))
            if cell.is_code or where in checks:
                cells[where] = cell.source * cell.is_code
        config = self.homework.config
        return RunNotebook(cells, checks, config.seed, str(config.seed_variable or ""), {})

    def place_files(self, work: Work, folder: Path) -> None:
        """As under otter, a support file replaces the student's unless it lies in a folder."""
        for name, source in self.homework.support_files.items():
            target = folder / name
            if not (target.is_dir() or ("/" in name and target.exists())):
                # The student may have a file where a folder belongs.
                with contextlib.suppress(FileExistsError, NotADirectoryError):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, target)

    def _refuse_another_assignment(self, work: Work, stated: Any) -> None:
        # Otter also refuses a notebook with no name, but Colab loses that.
        if stated and (wanted := self.homework.config.assignment_name) and stated != wanted:
            raise Ungradable(
                f"{work.path.name} says that it is the assignment {printable(str(stated))[:80]}, "
                f"and this is {wanted}."
            )


def _metadata(holder: Any) -> dict[str, Any]:
    found = holder.get("metadata") if isinstance(holder, dict) else None
    return found if isinstance(found, dict) else {}


def _own(holder: Any) -> dict[str, Any]:
    found = _metadata(holder).get("otter")
    return found if isinstance(found, dict) else {}
