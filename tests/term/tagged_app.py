"""`autograder`, with each button and form of the app's templates tagged with its place in them.

Run as a script, it takes the command's own arguments. The scripts, the content policy and all else
are the real ones.
"""

import re
from pathlib import Path

from jinja2 import FileSystemLoader

import autograder

APP = Path(autograder.__file__).with_name("_marking")
TEMPLATES = APP / "templates"
_CONTROL = re.compile(
    r"""
      <button\b
    | <a\b(?=[^<>]*\bclass="[^"]*\bbutton\b)
    | <input\b(?=[^<>]*\btype="(?:submit|button|reset|image)")
    | <form\b(?![^\n]*\{\{[ ]action[ ]\}\})     # Not the macro's: each call of it counts instead.
    | \{%-?[ ]call[ ](?:\w+\.)?form\(.*?%\}
    """,
    re.VERBOSE,
)


def _place(name, found):
    before = found.string[: found.start()].split("\n")
    return f"{name}:{len(before)}:{len(before[-1]) + 1}"


def controls():
    """The start of each one's source, by its place."""
    return {
        _place(path.name, found): found.string[found.start() :].partition("\n")[0][:120]
        for path in sorted(TEMPLATES.glob("*.html"))
        for found in _CONTROL.finditer(path.read_text(encoding="utf-8"))
    }


def _tagged(name, source):
    def tag(found):
        place = f'data-place="{_place(name, found)}"'
        is_element = found[0].startswith("<")
        return f"{found[0]} {place}" if is_element else f'{found[0]}<input type="hidden" {place}>'

    return _CONTROL.sub(tag, source)


if __name__ == "__main__":
    from autograder._cli import main

    read = FileSystemLoader.get_source

    def get_source(self, environment, name):
        source, path, is_current = read(self, environment, name)
        return _tagged(name, source) if Path(path).parent == TEMPLATES else source, path, is_current

    FileSystemLoader.get_source = get_source
    main(prog_name="autograder")
