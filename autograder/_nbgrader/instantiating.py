"""The process that runs an instructor's notebook, and writes an assertion for each autotest."""

import hashlib
import json
import os
import traceback
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import jinja2

from .._checks.kernel.chance import replace_sources_of_chance, reseed, use_the_real_clock
from .._checks.kernel.shell import make_shell
from .autotests import is_autotest


def main(exchange: str) -> None:
    """The file holds the job. It then gets the code cells' new `sources`, or the `problem`."""
    path = Path(exchange)
    job = json.loads(path.read_bytes())
    writer = _Writer(job, str(path.parent))
    sources: list[str] = []
    done: dict[str, Any] = {"sources": sources}
    for number, source in job["cells"]:
        try:
            sources.append("\n".join(writer.lines_for(source, number)))
        except BaseException as error:
            said = traceback.format_exception_only(type(error), error)[-1].strip()
            done = {"problem": f"cell {number} raised {said}"}
            break
    path.write_text(json.dumps(done))
    os._exit(0)  # The notebook may have left threads running.


class _Writer:
    def __init__(self, job: dict[str, Any], home: str) -> None:
        self._marker, self._hashed, self._templates = job["marker"], job["hashed"], job["templates"]
        # As in a student's process, so that a right answer gives the very same values.
        self._shell: Any = make_shell(home)
        replace_sources_of_chance()
        use_the_real_clock()
        reseed()

    def lines_for(self, source: str, number: int) -> Iterator[str]:
        """Run a cell, and give its lines with assertions in place of its autotests."""
        pending: list[str] = []
        is_first = True
        # With nbgrader's own salts, these are the very lines that students got.
        seed = hashlib.sha256(f"{source}{number - 1}".encode()).hexdigest()
        salts = (f"{salt:x}" for salt in count(int(seed, 16) % 10**6 + 1))
        for line in source.split("\n"):
            if not is_autotest(line, self._marker):
                pending.append(line)
                yield line
                continue
            if is_first and (setup := self._templates.get("setup")):
                pending.append(setup)
                yield setup
            self._run(pending)
            pending, is_first = [], False
            before, _, snippets = line.partition(self._marker)
            for snippet in filter(None, map(str.strip, snippets.split(";"))):
                yield from self._checks(snippet, next(salts) if self._hashed in before else "")
        if not is_first and (success := self._templates.get("success")):
            yield success
        self._run(pending)

    def _checks(self, snippet: str, salt: str) -> Iterator[str]:
        templates = self._templates
        if salt and "hash" not in templates:
            raise ValueError("the templates have no `hash`")
        kind = self._shown(_fill(templates["dispatch"], snippet=snippet))
        for each in templates["templates"].get(kind, templates["templates"]["default"]):
            code = _fill(templates["normalize"], snippet=each["test"])
            code = _fill(templates["hash"], snippet=code, salt=salt) if salt else code
            code = _fill(code, snippet=snippet)
            message = _fill(each["fail"], snippet=snippet).replace('"', '\\"')
            yield _fill(templates["check"], snippet=code, value=self._shown(code), message=message)

    def _run(self, lines: list[str]) -> Any:
        outcome = self._shell.run_cell("\n".join(lines))
        outcome.raise_error()
        return outcome.result

    def _shown(self, code: str) -> str:
        """The value of some code as a kernel shows it, without the quotes of a string."""
        text = self._shell.display_formatter.formatters["text/plain"](self._run([code]))
        return text.strip('"').strip("'")


def _fill(template: str, **values: str) -> str:
    return jinja2.Template(template).render(values)
