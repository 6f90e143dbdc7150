"""`autograder pull`: the class and its work, from the LMS into a folder that `grade` reads."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from rich.console import Console

from .._errors import UserError
from .._folders import held_alone, write_json, write_whole
from .._lms.connection import connected
from .._lms.downloads import RECORD, RECORD_FORMAT, Pulled, PulledStudent
from .._lms.system import Hiccup, Member, Refused, RemoteFile, Streak, WebService
from .._model.records import Link
from .._model.words import counted, digest
from .._settings import MEGABYTE, Limits
from .._sheets import fold
from .._submissions.attempts import safe_id
from .._submissions.files import confined, is_litter, printable


def check_folder(out: Path, link: Link) -> None:
    if (out / RECORD).exists():
        url = link["url"]
        with suppress(ValueError, KeyError, TypeError):  # A damaged record is made again.
            url = json.loads((out / RECORD).read_bytes())["lms"]["url"]
        if url != link["url"]:
            raise UserError(f"{out} holds the work for {url}. Choose another --out.")
    elif out.exists() and any(
        not (it.name[0] == "." or is_litter(it.name)) for it in out.iterdir()
    ):
        raise UserError(f"{out} holds other files. Give --out a new or empty folder.")


def pull(link: Link, token: str, out: Path, console: Console) -> None:
    with connected(link, token, console) as service:
        console.print(f"{service.title}: {printable(service.name)}", markup=False)
        if not (members := service.members()):
            raise UserError(
                f"{service.title} lists no students for this assignment. See that it is "
                "published, and that you may grade them."
            )
        folders = _folders(members)
        with held_alone(out, "pull"):
            pulled: Pulled = {
                "format": RECORD_FORMAT,
                "lms": link,
                "is_complete": False,
                "students": [],
            }
            write_json(out / RECORD, pulled)
            work = {folders[member.id]: member.files for member in members if member.files}
            new = {name: list(_missing(out / name, files)) for name, files in work.items()}
            new = {name: files for name, files in new.items() if files}
            fetch = partial(_fetch, service, Streak())
            said = service.connection.each("Fetching", fetch, list(new.values()))
            faults = {name: fault for name, fault in zip(new, said, strict=True) if fault}
            students = [_student(it, service, folders.get(it.id, ""), faults) for it in members]
            write_json(out / RECORD, pulled | {"is_complete": True, "students": students})
        lines = [
            f"Fetched {len(new) - len(faults)} of {counted(len(work), 'submission')}"
            + (f"; {len(work) - len(new)} unchanged." if len(new) < len(work) else "."),
            *_about_the_class(members, service),
            f"Next, run: autograder grade HW {shlex.quote(str(out))} --out graded",
        ]
        console.print("\n".join(map(printable, lines)), markup=False)
        if faults:
            failed = [f"  {it['id']}: {it['fault']}" for it in students if it["fault"]]
            raise UserError(
                "Some work is missing, and `grade` holds it for review. Pull again to fetch it.\n"
                + "\n".join(failed)
            )


def _folders(members: list[Member]) -> dict[str, str]:
    """Name each member's folder. The name changes with the files, so a file there is current."""
    owners = defaultdict(list)
    for member in (it for it in members if it.files):
        # Two students may type the same text, but an upload belongs to one piece of work.
        is_upload = any(file.url for file in member.files)
        stamps = sorted((file.name, file.stamp, file.size) for file in member.files)
        owners[digest(stamps, "" if is_upload else member.id)].append(member.id)
    return {
        id: f"{'team' if len(ids) > 1 else safe_id(id)}-{stamp[:12]}"
        for stamp, ids in owners.items()
        for id in ids
    }


def _missing(folder: Path, files: list[RemoteFile]) -> Iterator[tuple[Path, RemoteFile]]:
    taken = set()
    for file in files:
        parts = [_safe(part) for part in confined(printable(file.name)).split("/")]
        path = folder.joinpath(*parts)
        while fold(str(path)) in taken:
            path = path.with_name(f"{path.stem}-copy{path.suffix}")
        taken.add(fold(str(path)))
        if not path.is_file():
            yield path, file


def _safe(name: str) -> str:
    path = PurePosixPath(name or "file")
    return path.stem.encode()[:150].decode(errors="ignore") + path.suffix[:12]


def _fetch(service: WebService, streak: Streak, files: list[tuple[Path, RemoteFile]]) -> str:
    """Returns why one submission's files could not all be fetched, or ""."""
    most = Limits().unpacked_mb
    if sum(file.size for _, file in files) > most * MEGABYTE:
        return f"The work was not fetched, since it is larger than {most:g} MB."
    for path, file in files:
        try:
            content = service.download(file) if file.url else file.text.encode(errors="replace")
        except Refused as error:
            # A file that is simply gone must not keep the class from being graded.
            streak.note(error if isinstance(error, Hiccup) else None)
            return f"{path.name} could not be fetched. {error}"
        streak.note(None)
        write_whole(path, content)
    return ""


def _student(
    member: Member, service: WebService, folder: str, faults: dict[str, str]
) -> PulledStudent:
    return {
        "id": member.id,
        "name": printable(member.name),
        "aliases": {service.id_kind: member.id} | member.aliases,
        "sections": [printable(name) for name in member.sections],
        "standing": member.standing,
        "attempt": member.attempt,
        "folder": folder,
        "fault": service.connection.showable(faults.get(folder, "")),
    }


def _about_the_class(members: list[Member], service: WebService) -> Iterator[str]:
    kinds = {
        "late": sum(bool(it.standing.get("seconds_late")) for it in members),
        "with a draft": sum(it.standing.get("is_draft", False) for it in members),
        "excused": sum(it.standing.get("is_excused", False) for it in members),
        "with no work": sum(not (it.files or it.standing.get("is_excused")) for it in members),
    }
    counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items() if count)
    yield f"{counted(len(members), 'student')}{': ' * bool(counts)}{counts}."
    yield from service.notes
    if any(it.standing.get("is_charged") for it in members):
        yield f"{service.title} takes off its own late penalty, so grading takes off none."
