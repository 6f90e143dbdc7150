"""Makes everything that people read from the stored results and the staff's sheets."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from .._export.feedback import write_feedback_zip
from .._gradebook.build import build_gradebook
from .._gradebook.late import create_extensions
from .._gradebook.mark_memory import store_marks
from .._gradebook.model import Gradebook
from .._gradebook.table import write_grades
from .._store.folder import ResultsFolder
from .._web.pages import feedback_renderer, write_pages
from .changes import ungraded_changes


def publish(folder: ResultsFolder, just_read: Collection[Path] = ()) -> Gradebook:
    gradebook = build_gradebook(folder)
    changes = ungraded_changes(folder, gradebook.record, just_read)
    gradebook = replace(gradebook, changes=list(changes))
    store_marks(gradebook, folder)
    create_extensions(folder)
    write_grades(gradebook, folder)
    write_pages(gradebook, folder)
    write_feedback_zip(gradebook, folder, feedback_renderer(gradebook, folder))
    return gradebook
