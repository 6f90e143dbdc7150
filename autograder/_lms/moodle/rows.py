"""What the records of Moodle's web services say."""

from typing import Any

from ..service import RemoteFile, typed_file

Row = dict[str, Any]


def score_in(grade: Row) -> float | None:
    score = float(grade.get("grade") or -1)
    return score if score >= 0 else None


def workflow_state(status: Row) -> str:
    return status["lastattempt"]["gradingstatus"]


def earlier_attempts(status: Row) -> list[Row]:
    """The attempts before the latest, the newest first."""
    return sorted(status.get("previousattempts", []), key=lambda it: -it["attemptnumber"])


def files_in(row: Row) -> list[RemoteFile]:
    """Those of a submission, or of feedback. Online text counts where there is no file."""
    plugins = {plugin["type"]: plugin for plugin in row.get("plugins", [])}
    files = [
        RemoteFile(
            f"{it['filepath']}{it['filename']}".lstrip("/"),
            f"{row.get('id')} {it['timemodified']}",
            it["filesize"],
            it["fileurl"],
        )
        for area in plugins.get("file", {}).get("fileareas", [])
        for it in area.get("files", [])
    ]
    text = "".join(it["text"] for it in plugins.get("onlinetext", {}).get("editorfields", []))
    return files or ([typed_file("onlinetext.html", text)] if text else [])
