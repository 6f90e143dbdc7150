"""A zip or a folder of unittest or pytest tests, such as Gradescope's autograder.zip."""

import re
import zipfile
from pathlib import Path

from ..._authoring.folders import assignment_names
from ..._model.assignment import Origin
from ..._submissions.files import READ_ERRORS, entry_name, files_under, is_litter, some
from ..source import Source, SourceKind, changed_files

_MARK = re.compile(r"(^|/)(run_autograder|test[^/]*\.py|[^/]*_test\.py)$")
_OTTERS = re.compile(r"^([^/]*/)?(otter_config\.json|run_otter\.py)$")


def _accepts(name: str) -> bool:
    path = Path(name)
    if name.lower().endswith(".zip"):
        return _is_zip_of_tests(path)
    if not path.is_dir() or path.resolve().name in assignment_names(path.resolve().parent.parent):
        return False
    return _has_tests([it.name for it in files_under(path)])


def _is_zip_of_tests(path: Path) -> bool:
    """Whether a zip holds unittest or pytest tests, and is not otter's.

    A zip that cannot be read is left to otter's reader, which says what is wrong with it.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {entry_name(it): it for it in archive.infolist()}
            scripts = [it for name, it in entries.items() if Path(name).name == "run_autograder"]
            runs_otter = any(
                re.search(rb"(?m)^[^#\n]*\botter\b", archive.read(it)) for it in scripts
            )
            return _has_tests(list(entries)) and not runs_otter
    except READ_ERRORS:
        return False


def _has_tests(names: list[str]) -> bool:
    names = [name for name in names if not is_litter(name)]
    return any(map(_MARK.search, names)) and not any(map(_OTTERS.search, names))


def _source_class() -> type[Source]:
    from .source import UnitSource

    return UnitSource


def _changes_since(origin: Origin, name: str) -> list[str]:
    path = Path(origin["path"])
    if not path.exists():
        return []
    changed = changed_files(path if path.is_dir() else path.parent, origin["files"])
    return [f"The assignment in {path} has changed: {some(changed, 3)}."] if changed else []


KIND = SourceKind(
    name="unittest",
    accepts=_accepts,
    source_class=_source_class,
    changes_since=_changes_since,
    grade_arguments=lambda origin, name: [origin["path"] or "AUTOGRADER.zip"],
)
