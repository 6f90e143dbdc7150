"""A real kernel in a student's folder, with a notebook that the test edits, runs and saves."""

import json
import os
import re
import zipfile
from textwrap import dedent

from jupyter_client.manager import start_new_kernel
from support import run, write_files

HAND_IN = "hand_in(grader)"


class Desk:
    def __init__(self, name, folder, *course):
        run("release", name, "--out", folder / "release", *course)
        self.name, self.folder = name, folder / "release" / "student"
        self._released = {p: p.read_bytes() for p in self.folder.rglob("*") if p.is_file()}
        environment = os.environ | {"IPYTHONDIR": str(folder / "ipython")}
        # Bytecode is trusted by the second, and a test edits a module faster than that.
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        self._manager, self._client = start_new_kernel(
            startup_timeout=180, cwd=str(self.folder), env=environment
        )
        self.cells = []

    def close(self):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def start(self, content, files=()):
        """Forget the last test, save this notebook, and run it up to the hand-in cell."""
        self.run(f"""
            import os, sys, numpy, warnings
            os.chdir({str(self.folder)!r})
            numpy.seterr(all="warn", under="ignore")
            [sys.modules.pop(name) for name in list(sys.modules) if name.startswith("tools")]
            get_ipython().reset()""")
        for path in self.folder.rglob("*"):
            if path.is_file() and path not in self._released:
                path.unlink()
        write_files(self.folder, self._released | dict(files))
        self.cells = json.loads(content)["cells"]
        for cell in self.cells:
            source = cell["source"] = "".join(cell["source"])
            is_skipped = re.search(r"^# Experiment|^# Public|^hand_in", source)
            if cell["cell_type"] == "code" and not is_skipped:
                cell["outputs"] = self._execute(source)
        self.save()
        return self

    def cell(self, containing):
        return next(cell for cell in self.cells if containing in cell["source"])

    def edit(self, old, new, run=True):
        cell = self.cell(old)
        cell["source"] = cell["source"].replace(old, new)
        if run and cell["cell_type"] == "code":
            cell["outputs"] = self._execute(cell["source"])

    def add(self, after, source):
        cell = {"cell_type": "code", "source": source, "metadata": {}}
        cell |= {"outputs": self._execute(source), "execution_count": None}
        self.cells.insert(self.cells.index(self.cell(after)) + 1, cell)

    def save(self, name=None):
        document = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": self.cells}
        write_files(self.folder, {name or f"{self.name}.ipynb": json.dumps(document).encode()})

    def run(self, code, **options):
        """What a cell shows in the end, as text."""
        outputs = self._execute(dedent(code), **options)
        return "\n".join(
            each["data"]["text/plain"] if "data" in each else each.get("text", each.get("evalue"))
            for each in outputs
        )

    def check(self, question):
        return self.run(f"grader.check({question!r})")

    def hand_in(self, saves_as=None):
        """As a student who saves by hand when the cell asks them to."""

        def save(outputs):
            self.cell(HAND_IN)["outputs"] = outputs
            self.save(saves_as)

        return self.run(HAND_IN, allow_stdin=True, on_display=save)

    def zipped(self):
        path = self.folder / f"{self.name}-submission.zip"
        if not path.exists():
            return None
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def _execute(self, code, allow_stdin=False, on_display=None):
        outputs = []

        def receive(message):
            kind = message["msg_type"]
            if kind == "clear_output":
                outputs.clear()
            elif kind in ("stream", "display_data", "execute_result", "error"):
                outputs.append(message["content"] | {"output_type": kind})
                if on_display and kind == "display_data":
                    on_display(list(outputs))

        self._client.execute_interactive(
            code, allow_stdin=allow_stdin, stop_on_error=False, output_hook=receive, timeout=300
        )
        return outputs


def warnings_in(panel):
    return re.findall("• (.*)", panel)
