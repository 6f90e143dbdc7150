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
from .._store.database import ResultsFolder

_PAUSE_SECONDS = 1.5
_RETRY_SECONDS = 5


class Publisher:
    def __init__(self, folder: ResultsFolder) -> None:
        self.changes: list[str] = []
        """What had changed in the course or the downloads, when the files were last written."""
        self.fault = ""
        """Why the last attempt failed."""
        self._folder = folder
        self.is_behind = False
        self._pause = _PAUSE_SECONDS
        self._asked, self._running = threading.Event(), threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._keep_up, daemon=True).start()

    def soon(self) -> None:
        self.is_behind = True
        self._asked.set()

    def catch_up(self) -> None:
        """When this returns, the files hold every decision that was made before it was called."""
        with self._running:
            if not self.is_behind:
                return
            self.is_behind, start = False, time.monotonic()
            done = subprocess.run(
                [sys.executable, "-m", __name__, str(self._folder.path.absolute())],
                cwd=Path(__file__).parents[2],  # Python imports from here, so no student's folder.
                capture_output=True,
                text=True,
                start_new_session=True,  # Ctrl-C lets it finish.
            )
            if done.returncode:
                self.is_behind = True
                self.fault = done.stderr.strip() or "Writing the files was stopped."
                raise UserError(self.fault)
            self.fault, self.changes = "", json.loads(done.stdout)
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


def _publish(folder: ResultsFolder) -> None:
    from .._services.changes import ungraded_changes
    from .._services.graded_class import GradedClass
    from .._services.publish import publish_grades
    from .._store.database import back_up

    os.nice(10)
    try:
        if not folder.path.is_dir():
            raise UserError(f"{folder.path} is no longer there.")
        with folder.locked(is_refresh=True):
            graded = GradedClass(folder)
            back_up(folder.database)
            changes = ungraded_changes(graded.records, folder.path)
            publish_grades(graded, changes)
        print(json.dumps([change.sentence for change in changes]))
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _publish(ResultsFolder(Path(sys.argv[1])))
