"""A copied, deleted or retyped cell costs a right answer no points, and gains a wrong one none."""

import pytest
from nbgrader_course import FULL, RIGHT, SQUARES, at, code, filled, grade_course, released, text
from support import scores

BLANK = released(SQUARES)


def without(cells, *ids):
    return [cell for cell in cells if cell not in [cells[at(cells, it)] for it in ids]]


def after(cells, grade_id, *new):
    place = at(cells, grade_id) + 1
    return [*cells[:place], *new, *cells[place:]]


def instead(cells, grade_id, *new):
    return without(after(cells, grade_id, *new), grade_id)


def changed(cells, grade_id, **changes):
    return [
        cell | changes if index == at(cells, grade_id) else cell for index, cell in enumerate(cells)
    ]


def colab(cells):
    return [cell | {"metadata": {"id": "x"}} for cell in cells]


def of(cells, grade_id):
    return cells[at(cells, grade_id)]


# Each has what its note says, and what it does to the cells.
DAMAGE = {
    "deleted_tests": ("were put back", lambda c: without(c, *FULL)),
    "deleted_setup": ("were put back: `setup`", lambda c: without(c, "setup")),
    "edited_setup": ("differ from the handout", lambda c: changed(c, "setup", source="LIMIT = 1")),
    "emptied_test": ("differ from the handout", lambda c: changed(c, "test_root", source="")),
    "copied_test": ("are copies", lambda c: after(c, "test_stack", of(c, "test_stack"))),
    "copied_stub": ("are copies", lambda c: after(c, "squares", of(BLANK, "squares"))),
    "copied_answer": ("", lambda c: after(c, "squares", of(c, "squares"))),
    "retyped_answer": (
        "lost their ids",
        lambda c: instead(c, "root", code(of(c, "root")["source"])),
    ),
    "retyped_test": (
        "lost their ids",
        lambda c: instead(c, "test_stack", code("assert value.pop()==2")),
    ),
    "answer_below_its_test": (
        "stood above their answers",
        lambda c: without(after(c, "test_squares", code(of(c, "squares")["source"])), "squares"),
    ),
    "answer_in_a_copy_of_the_test": (
        "",
        lambda c: instead(c, "root", of(c, "test_root") | {"source": of(c, "root")["source"]}),
    ),
    "answer_as_markdown": ("ran as code", lambda c: changed(c, "root", cell_type="markdown")),
    "test_as_raw": ("ran as code", lambda c: changed(c, "test_root", cell_type="raw")),
    "unknown_id": (
        "",
        lambda c: [code("x = 1", nbgrader={"grade_id": "other", "grade": True}), *c],
    ),
    "odd_metadata": ("lost their ids", lambda c: changed(c, "root", metadata={"nbgrader": [1]})),
    "added_cells": ("ZeroDivision", lambda c: after(c, "root", text("Hm."), code("1 / 0"))),
    "colab": ("lost their ids", colab),
    "colab_with_no_tests": ("were put back", lambda c: colab(without(c, *FULL))),
    "only_the_answers": ("were put back", lambda c: colab([of(c, it) for it in RIGHT])),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    right, wrong = filled(BLANK, **RIGHT), filled(BLANK, **RIGHT | {"root": "value = 2"})
    students = {name: damage(right) for name, (_, damage) in DAMAGE.items()}
    students |= {f"wrong-{name}": damage(wrong) for name, (_, damage) in DAMAGE.items()}
    return grade_course(tmp_path_factory.mktemp("damaged"), SQUARES, students)[0]


@pytest.mark.parametrize("name", DAMAGE)
def test_the_scores_are_those_of_the_undamaged_work(results, name):
    assert scores(results[name]) == FULL
    assert scores(results[f"wrong-{name}"]) == FULL | {"test_root": 0}
    assert DAMAGE[name][0] in " ".join(results[name]["notes"])
