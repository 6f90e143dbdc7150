"""Keeps grades.csv, the feedback and the report up to date while staff mark.

A large class takes seconds to write, so a process of its own does that, when markers pause.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from .._errors import UserError

_PAUSE_SECONDS = 1.5
_RETRY_SECONDS = 5


class Publisher:
    """Writes the output files in another process, once markers pause after a change."""

    def __init__(self, path: Path) -> None:
        """`path` is a term's folder, or a single results folder."""
        self.changes: dict[str, list[str]] = {}
        """By assignment, what had changed in the course or the downloads at the last writing."""
        self.fault = ""
        """Why the last attempt failed."""
        self._path, self._asked_for = path, set[str]()
        self.is_behind = False
        self._pause = _PAUSE_SECONDS
        self._asked, self._running = threading.Event(), threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._keep_up, daemon=True).start()

    def soon(self, *assignments: str) -> None:
        """Ask for the files of these assignments, and of any others whose grades changed."""
        self._asked_for.update(assignments)
        self.is_behind = True
        self._asked.set()

    def catch_up(self, assignment: str | None = None) -> None:
        """Write the files now, so that they hold every decision made before this call.

        When this returns, the files hold every decision that was made before it was called.

        Given an `assignment`, it does not mind that another's folder is in use.
        """
        with self._running:
            if not self.is_behind:
                return
            self.is_behind, start = False, time.monotonic()
            names = [self._asked_for.pop() for _ in range(len(self._asked_for))]
            done = subprocess.run(
                [sys.executable, "-m", __name__, str(self._path.absolute()), *names],
                cwd=Path(__file__).parents[2],  # Python imports from here, so no student's folder.
                capture_output=True,
                text=True,
                start_new_session=True,  # Ctrl-C lets it finish.
            )
            if done.returncode:
                changes, faults = {}, dict.fromkeys(names, "")
                self.fault = done.stderr.strip() or "Writing the files was stopped."
            else:
                changes, faults = json.loads(done.stdout)
                self.fault = "\n".join(faults.values())
            self.changes.update(changes)
            if self.fault:
                self._asked_for.update(faults)
                self.is_behind = True
                if done.returncode or assignment in (None, *faults):
                    raise UserError(self.fault)
            # Writing slows the markers' pages, so a large class waits for a longer pause.
            self._pause = max(_PAUSE_SECONDS, 2 * (time.monotonic() - start))

    def _keep_up(self) -> None:
        while True:
            self._asked.wait(_RETRY_SECONDS)
            while self._asked.is_set():
                self._asked.clear()
                self._asked.wait(self._pause)
            with suppress(UserError):  # The front page shows it.
                self.catch_up()


def _publish(path: Path, names: list[str]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Write these assignments' files. Returns what each has ungraded, and why any failed."""
    from .._services.changes import ungraded_changes
    from .._services.graded_class import GradedClass
    from .._services.publish import publish_grades, publish_term, write_records
    from .._services.term import open_term
    from .._store.database import FolderInUse, ResultsFolder, back_up, is_term

    if not path.is_dir():
        raise UserError(f"{path} is no longer there.")
    term, found, faults = open_term(path) if is_term(path) else None, {}, {}
    for name in names:
        folder = term.folder(name) if term else ResultsFolder(path)
        try:
            with folder.locked(is_refresh=True):
                graded = term.graded(name) if term else GradedClass(folder)
                back_up(folder.database)
                changes = ungraded_changes(graded.records, folder.root)
                if "opening" in graded.records.facts:  # The server stores results, but no files.
                    write_records(graded)
                publish_grades(graded, changes)
                if term:
                    term.note_as_published(graded, changes)
        except FolderInUse as error:
            faults[name] = str(error)
        else:
            found[name] = [change.sentence for change in changes]
    if term:
        publish_term(term)
        back_up(term.store.path)
    return found, faults


if __name__ == "__main__":
    os.nice(10)
    try:
        print(json.dumps(_publish(Path(sys.argv[1]), sys.argv[2:])))
    except (UserError, OSError) as error:
        sys.exit(str(error))
