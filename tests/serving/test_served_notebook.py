"""The cells that only a server's handout has are nobody's answer."""

from pathlib import Path

import pytest
from nbconvert import PythonExporter
from support import REPOSITORY, homework

from autograder._authoring.homework import handout_facts, load_homework, released_cells
from autograder._checks.cells import Cell, cells_of
from autograder._checks.notebook.gathering import Gathered, is_untouched
from autograder._checks.notebook.manifest import Manifest
from autograder._checks.notebook.saving import SavedNotebook
from autograder._checks.written import find_everything
from autograder._release.notebooks import filled_notebook, served_notebook, solution_answers


@pytest.mark.parametrize("name", ["hw1", "hw2", "hw3"])
@pytest.mark.parametrize("is_script", [False, True], ids=["notebook", "script"])
def test_markers_see_the_same_as_from_a_release(name, is_script):
    loaded = homework(name)

    def seen(notebook):
        cells = cells_of(notebook)
        if is_script:
            cells = [Cell(1, True, PythonExporter().from_notebook_node(notebook)[0])]
        return find_everything(cells, released_cells(loaded), list(loaded.by_staff))

    released, served = (filled_notebook(loaded, solution_answers(loaded)) for _ in range(2))
    served.cells[-2:] = served_notebook(loaded).cells[-2:]
    assert served != released and seen(served) == seen(released)


def test_an_answer_in_a_file_alone_is_an_answer():
    loaded = load_homework(REPOSITORY / "tests/courses/network", "twolayer")
    facts = {"handout": handout_facts(loaded), "cells": released_cells(loaded)}
    manifest = Manifest(**dict.fromkeys(Manifest._fields) | facts)
    notebook = SavedNotebook(Path(), b"", cells_of(served_notebook(loaded)), 0)
    files = {home.path: home.source.encode() for home in loaded.homes.values()}
    assert is_untouched(manifest, Gathered(notebook, files, []))
    files[min(files)] += b"\nmine = 1\n"
    assert not is_untouched(manifest, Gathered(notebook, files, []))
