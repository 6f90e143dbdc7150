"""feedback.zip: every student's page, named so that it can be handed back."""

import io
import zipfile

from .._gradebook.model import Gradebook
from .._lms.systems import SYSTEMS
from .._store.folder import ResultsFolder, write_whole
from .._store.records import Student


def write_feedback_zip(gradebook: Gradebook, folder: ResultsFolder) -> None:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for student in gradebook.record["students"]:
            page = folder.path / "feedback" / f"{student['id']}.html"
            if page.is_file():
                entry = zipfile.ZipInfo(_name(student))  # Dated 1980, so equal pages zip alike.
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, page.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)
    write_whole(folder.path / "feedback.zip", data.getvalue())


def _name(student: Student) -> str:
    for lms in SYSTEMS:
        if lms.feedback_name and student["aliases"].get(lms.name):
            return lms.feedback_name(student)
    return f"{student['id']}.html"
