"""Unpacks the zip, once it is seen to be otter's. Its tests are programs, and will be trusted."""

import re
import zipfile
from pathlib import Path

from .._errors import UserError
from .._submissions.listing import confined, entry_name, is_litter
from .._submissions.storage import READ_ERRORS

_MARKS = ("run_autograder", "otter_config.json", "run_otter.py")
_SUFFIX = re.compile(r"(?i)[-_ ]?autograder(_\d{4}_\w+)?( ?\(\d+\))?$")


def stated_name(archive: Path) -> str:
    """The assignment's name in the zip's, such as hw01. It is empty for autograder.zip."""
    return _SUFFIX.sub("", archive.stem)


def extract(archive: Path, folder: Path) -> None:
    if not archive.is_file():
        raise UserError(f"{archive} does not exist.")
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = {confined(entry_name(it)): it for it in opened.infolist() if not it.is_dir()}
            entries = {name: it for name, it in entries.items() if not is_litter(name)}
            top = _top(list(entries))
            if not any(top + mark in entries for mark in _MARKS):
                raise UserError(
                    f"{archive} is not a zip from `otter assign` or `otter generate`: it has no "
                    "run_autograder. Give that zip first, and then the submissions."
                )
            for name, entry in entries.items():
                entry.filename = name.removeprefix(top)
                opened.extract(entry, folder)
    except READ_ERRORS as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(f"{archive} is damaged, or is not a zip. Make it again.") from None
    (folder / "tests").mkdir(exist_ok=True)


def _top(names: list[str]) -> str:
    """The one folder that holds everything, as after the zip was unpacked and packed again."""
    tops = {name.partition("/")[0] + "/" for name in names}
    return tops.pop() if len(tops) == 1 and all("/" in name for name in names) else ""
