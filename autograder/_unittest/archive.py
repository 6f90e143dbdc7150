"""Unpacks the instructor's zip."""

import zipfile
from pathlib import Path

from .._errors import UserError
from .._submissions.files import READ_ERRORS, confined, entry_name, is_litter


def extract(archive: Path, folder: Path) -> None:
    """Unpack a zip, without the one folder that holds everything if a folder was zipped."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = {confined(entry_name(it)): it for it in opened.infolist() if not it.is_dir()}
            entries = {name: it for name, it in entries.items() if not is_litter(name)}
            tops = {"".join(name.partition("/")[:2]) for name in entries}
            top = tops.pop() if len(tops) == 1 else ""
            is_wrapping = top.endswith("/") and top not in ("tests/", "test/")
            for name, entry in entries.items():
                entry.filename = name.removeprefix(top) if is_wrapping else name
                opened.extract(entry, folder)
    except READ_ERRORS as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(f"{archive} is damaged, or is not a zip. Make it again.") from None
