"""What students fetch from the server: made from the assignment, or given by staff."""

import hashlib
import io
import json
import shlex
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from .._authoring.masters import marker_in, markers
from .._checks.cells import cells_of
from .._checks.notebook.manifest import DESTINATION, MANIFEST, Destination
from .._errors import UserError
from .._model.serving import Opening
from .._sources import Source
from .._sources.source import NoHandout
from .._submissions.files import READ_ERRORS, contents_of, entry_name, is_litter, printable, some

_LIBRARY = "hwcheck"


@dataclass(frozen=True)
class HandoutFiles:
    """The files of a handout, or the reason why there are none."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    given: str = ""
    """The path that staff gave, if they did."""
    why_none: str = ""

    @cached_property
    def digest(self) -> str:
        """A digest of names and contents alone, so a new date or a remade zip is no correction."""
        listed = sorted((name, hashlib.sha256(it).hexdigest()) for name, it in self.files.items())
        return hashlib.sha256(ascii(listed).encode()).hexdigest()[:16] if listed else ""

    def zipped(self, destination: Destination) -> bytes:
        """The handout as a zip. Our library in it is told where `grader.submit()` hands in."""
        from .._release.release import zipped

        files = dict(self.files)
        for path in map(PurePosixPath, self.files):
            if path.match(f"{_LIBRARY}/{MANIFEST}"):
                files[str(path.with_name(DESTINATION))] = json.dumps(destination._asdict()).encode()
        return zipped(files)


def made_handout(source: Source) -> HandoutFiles:
    """Make the handout from the assignment. It is empty if it might give a solution away."""
    try:
        files = source.student_files()
    except NoHandout as why:
        return HandoutFiles(why_none=str(why))
    leak = next(_leaks(source, files, (".ipynb", ".py")), "")
    return HandoutFiles(why_none=leak) if leak else HandoutFiles(files)


def given_handout(source: Source, path: Path, term: Path) -> HandoutFiles:
    """Read the handout that staff gave as a file, a folder or a zip. One with a leak is refused."""
    if term.resolve().is_relative_to(path.resolve()) or term.resolve() in path.resolve().parents:
        raise UserError(f"{path} cannot be the handout: keep that apart from the term's folder.")
    if not (files := _read(path)):
        raise UserError(f"{path} holds no files, so it cannot be the handout.")
    whole = files if path.is_dir() else files | {path.name: path.read_bytes()}
    # A script that students start from may well have markers, around a gap.
    if leak := next(_leaks(source, whole, (".ipynb",)), ""):
        raise UserError(f"{path} cannot be the handout: {leak}. Give only what students may have.")
    return HandoutFiles(files, str(path.resolve()))


def handout_news(source: Source, opening: Opening) -> list[str]:
    """What staff must hear if the handout would now differ from the one that students get."""
    if not (given := opening["handout_from"]):
        try:
            is_changed = opening["handout"] and made_handout(source).digest != opening["handout"]
        except UserError:  # `open` will say what is wrong. It must not spoil a regrade.
            is_changed = True
        said = (
            "The handout has changed, but students still get the earlier one. To give them the "
            "new one, run `autograder open` again."
        )
        return [said] if is_changed else []
    with suppress(UserError):
        if Path(given).exists() and HandoutFiles(_read(Path(given))).digest != opening["handout"]:
            return [
                "The handout has changed, but students still get it as it was. To give them the "
                f"new one, run `autograder open` with --handout {printable(shlex.quote(given))}."
            ]
    return []


def files_in_words(files: Mapping[str, bytes]) -> str:
    """A short list of the files for staff, with each folder named once."""
    tops = {"".join(name.partition("/")[:2]) for name in files}
    return printable(some(sorted(tops), 20))


def _read(path: Path) -> dict[str, bytes]:
    try:
        if path.is_dir():
            # To follow a link might give a secret away, and to skip it would lose a file.
            if link := next((it for it in sorted(path.rglob("*")) if _is_link(it, path)), None):
                raise UserError(f"{link} is a link. Put a copy in its place, or take it out.")
            return contents_of(path)
        content = path.read_bytes()
        return _unzipped(content) if path.suffix.lower() == ".zip" else {path.name: content}
    except READ_ERRORS as error:
        raise UserError(f"{path} cannot be read as the handout: {error}") from None


def _is_link(path: Path, folder: Path) -> bool:
    return path.is_symlink() and not is_litter(path.relative_to(folder).as_posix())


def _unzipped(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = {entry_name(it): it for it in archive.infolist() if not it.is_dir()}
        return {name: archive.read(it) for name, it in entries.items() if not is_litter(name)}


def _leaks(source: Source, files: Mapping[str, bytes], marked: tuple[str, ...]) -> Iterator[str]:
    """Describe each sign of a solution or a hidden test in these files.

    Files whose names end in one of `marked` are also searched for a master's markers.
    """
    files = dict(files)
    for name in [name for name in files if name.lower().endswith(".zip")]:
        with suppress(*READ_ERRORS):
            files |= {f"{name}/{inner}": it for inner, it in _unzipped(files[name]).items()}
    files = {name: it for name, it in files.items() if _LIBRARY not in name.split("/")}
    for name in source.solutions_among(files):
        yield f"{printable(name)} is a copy of your solution or tests"
    for name, content in files.items():
        if name.lower().endswith(marked) and (marker := _marker(name, content)):
            yield f"{printable(name)} may hold a solution or a hidden test, as {marker}"


def _marker(name: str, content: bytes) -> str | None:
    with suppress(ValueError, AttributeError, KeyError, TypeError):
        return next(markers(cells_of(json.loads(content))), None)
    marker = marker_in(content.decode(errors="replace").replace("\r\n", "\n"), is_code=True)
    return marker and f"it has `{marker}`"
