"""A student's personal link, and where this computer keeps it. Whoever has it can act as them."""

import contextlib
import os
import re
import tempfile
from pathlib import Path

from .manifest import HOME

# The address of any of the student's pages starts with their link.
_LINK = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w.~%+-]+)*?"
    r"/s/(?P<secret>[\da-f]{32})(?!\w)",
    re.ASCII,
)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class BadLink(Exception):
    """The text is no usable link. The message is for the student, and repeats none of it."""


class PersonalLink:
    """A student's link, parsed. It is no string, so that no traceback shows it in passing."""

    def __init__(self, pasted: str) -> None:
        if not (found := _LINK.search(pasted)):
            raise BadLink(
                "That is not a personal link. Yours starts with https://, and ends in /s/ and 32 "
                "letters and digits. Staff sent it to you, and your page on the server shows it."
            )
        self.address, self.host, self.secret = found[0], found["host"], found["secret"]
        self.is_local = self.host in _LOOPBACK
        if found["scheme"] == "http" and not self.is_local:
            raise BadLink(
                "That link starts with http://, so others on the network could read it. Nothing "
                "was sent. Use one that starts with https://."
            )


def stored_link(course: str) -> PersonalLink | None:
    with contextlib.suppress(OSError, RuntimeError, UnicodeError, BadLink):
        return PersonalLink(_path(course).read_text())
    return None


def store_link(course: str, link: PersonalLink) -> str:
    """Save the link where only this user can read it. Returns a sentence on how that went."""
    try:
        path = _path(course)
        if path.resolve().is_relative_to(HOME):
            return (
                "Your link was not stored, as it would lie within the homework's folder, which "
                "you might pass on. Give the homework a folder of its own."
            )
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=path.parent)  # Its mode is 600.
        with open(descriptor, "w") as file:
            file.write(link.address)
        os.replace(partial, path)
    except (OSError, RuntimeError):
        return "Your link could not be stored on this computer, so you will be asked again."
    return f"Your link is now stored in `{path}`. If others use this account, delete that file."


def forget_link(course: str) -> None:
    with contextlib.suppress(OSError, RuntimeError):
        _path(course).unlink()


def _path(course: str) -> Path:
    """The file that holds the link. Raises `RuntimeError` if the user has no home folder."""
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder, "hwcheck", f"link-{course}")
