"""What a student's process is told: its own code and the handout's names, but no check."""

import ast
from typing import Any

from .._authoring import handout
from .._authoring.homework import Homework
from .._authoring.released import CHECKING_IMPORTS, released_cells
from .._checks.source.names import Import, bound_names, is_stub
from .._submissions.choose import Work


class Planner:
    def __init__(self, homework: Homework) -> None:
        self._forbid = homework.settings.forbid
        self._added = {_tidy(cell.source) for cell in released_cells(homework) if not cell.number}
        self._experiments: dict[str, list[str]] = {}
        self._imports = ["import os, sys", CHECKING_IMPORTS]
        for cell in homework.cells:
            statements = handout.statements(cell)
            if cell.is_code and handout.is_experiment(cell.source):
                names = {name for statement in statements for name in bound_names(statement)}
                self._experiments[_tidy(cell.source)] = sorted(names)
            else:
                self._imports += [ast.unparse(s) for s in statements if isinstance(s, Import)]
        self._questions = {}
        for name, question in homework.autograded.items():
            found = handout.find_stub(homework.cells, name)
            scaffold = ast.dump(found[1]) if found and not is_stub(found[1]) else None
            self._questions[name] = {"is_variable": question.is_variable, "scaffold": scaffold}

    def plan(self, work: Work) -> dict[str, Any]:
        cells, dormant = {}, {}
        for cell in work.cells:
            if cell.is_code and (tidy := _tidy(cell.source)) and tidy not in self._added:
                is_script = work.path.suffix.lower() == ".py"
                place = work.path.name if is_script else f"cell {cell.number}"
                cells[place] = cell.source
                if tidy in self._experiments:
                    dormant[place] = self._experiments[tidy]
        modules = work.modules()
        code = "\n".join([*cells.values(), *modules.values()])
        return {
            "cells": cells,
            "modules": modules,
            # Unchanged experiments, with the names that each binds: one runs only if it is needed.
            "dormant": dormant,
            # The handout's, so that a notebook of bare definitions has them too.
            "imports": self._imports,
            "questions": self._questions,
            "forbid": [name for name in self._forbid if name.partition(".")[0] in code],
            # By cell, the first lines of the statements that an earlier process died in.
            "fatal": {},
            "definitions_only": [],
        }


def _tidy(source: str) -> str:
    return "\n".join(filter(None, map(str.rstrip, source.split("\n"))))
