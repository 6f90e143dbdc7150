"""A course of tests/courses, released and graded through the command. All students are synthetic."""

import json
import re
from pathlib import Path
from textwrap import dedent

from support import grade, run

COURSES = Path(__file__).parent / "courses"


class Released:
    def __init__(self, course, name, folder):
        self.course, self.name, self.folder = COURSES / course, name, folder
        self.output = run("release", name, "--course", self.course, "--out", folder).output

    def work(self, answers, files=()):
        """The notebook and these .py files, with each stub that has an answer replaced by it."""
        notebook = json.loads((self.folder / "student" / f"{self.name}.ipynb").read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = _filled("".join(cell["source"]), answers)
        filled = {f: _filled((self.folder / "student" / f).read_text(), answers) for f in files}
        return {f"{self.name}.ipynb": json.dumps(notebook).encode()} | filled

    def grade(self, works):
        files = {f"{who}/{name}": it for who, work in works.items() for name, it in work.items()}
        return grade(self.folder / "class", self.name, files, "--course", self.course)


def _filled(source, answers):
    for name, code in answers.items():
        stub = rf"(?m)^(?:{name} = \.\.\.|(?:def|class) {name}\b.*(?:\n+ .*)+)$"
        if code is not None and (found := re.search(stub, source)):
            source = source[: found.start()] + dedent(code).strip() + source[found.end() :]
    return source
