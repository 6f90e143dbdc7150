import base64

import pytest

from autograder._checks.cells import Attachment, Cell, Output
from autograder._checks.links import linked_images
from autograder._checks.written import find_answers
from autograder._submissions.written import MAX_FIGURES, find_written

PNG = b"\x89PNG\r\n\x1a\n synthetic"
SAVED = base64.b64encode(PNG).decode()
MARKER = "**Your answer (why_scale):**"
PLACEHOLDER = "*Type your answer here.*"
PROMPT = "## Scaling\n\nWhy does the lasso need columns of one scale? Answer in two sentences."
NAMES = ["why_scale", "path", "why"]
ANSWER = "The penalty treats all columns alike."


def prose(source, *figures):
    return Cell(0, False, source, attachments=tuple(Attachment("a.png", *it) for it in figures))


def code(source, *figures):
    return Cell(0, True, source, tuple(Output("display", dict([it])) for it in figures))


HANDOUT = {
    "setup": code("import numpy as np\nimport matplotlib.pyplot as plt"),
    "prompt": prose(PROMPT),
    "why_scale": prose(f"{MARKER}\n\n{PLACEHOLDER}"),
    "stub": code("def lasso(X, y):\n    raise NotImplementedError"),
    "check": code('grader.check("lasso")'),
    "ask": prose("Plot the path of the coefficients, and say why it bends."),
    "path": code("# Your answer (path)\nfig, ax = plt.subplots()"),
    "why": prose(f"**Your answer (why):**\n\n{PLACEHOLDER}"),
    "experiment": code("# Experiment: timing\nfor n in (10, 100):\n    print(n)"),
    "hand_in": prose("## Hand in\n\nSave the notebook, then upload it."),
}
BLANK = HANDOUT["why_scale"]
FILLED = prose(f"{MARKER}\n\n{ANSWER}")


def find(cells):
    return find_written(cells, list(HANDOUT.values()), NAMES)


def edited(**changes):
    return find([cell for key, given in HANDOUT.items() for cell in changes.get(key, [given])])


def texts(found):
    return {name: answer["text"] for name, answer in found[0].items() if answer["text"]}


@pytest.mark.parametrize("cells", [[], list(HANDOUT.values()), [code("x = 1")]])
def test_nothing_written_is_blank(cells):
    answers, figures = find(cells)
    assert list(answers) == NAMES
    assert not figures
    assert {(it["text"], it["html"]) for it in answers.values()} == {("", "")}


WAYS = {
    "in place": [FILLED],
    "below": [prose(f"{BLANK.source}\n\n{ANSWER}")],
    "above the placeholder": [prose(f"{MARKER}\n{ANSWER}\n\n{PLACEHOLDER}")],
    "above the marker": [prose(f"{ANSWER}\n\n{BLANK.source}")],
    "on the placeholder's line": [prose(f"{BLANK.source} {ANSWER}")],
    "on the marker's line": [prose(f"{MARKER} {ANSWER}\n\n{PLACEHOLDER}")],
    "new cell": [BLANK, prose(""), prose(ANSWER), code("")],
    "new cell before": [prose(ANSWER), BLANK],
    "comments": [BLANK, code(f"# {ANSWER}")],
    "made a code cell": [code(FILLED.source)],
    "commented out": [code(f"# {MARKER} {ANSWER}\n#\n# {PLACEHOLDER}")],
    "marker deleted": [prose(ANSWER)],
    "heading": [prose(f"### Your Answer (why_scale)\n{ANSWER}")],
    "plain": [prose(f"answer (why\\_scale): {ANSWER}")],
    "colon outside": [prose(f"__Your answer (`why_scale`)__: {ANSWER}")],
    "html": [prose(f"<b>Your answer (why_scale):</b> {ANSWER}")],
    "blank copy after": [FILLED, BLANK],
    "blank copy before": [BLANK, FILLED],
}


@pytest.mark.parametrize("way", WAYS)
def test_where_students_type(way):
    assert texts(edited(why_scale=WAYS[way])) == {"why_scale": ANSWER}


@pytest.mark.parametrize("marker", [[BLANK], []])
def test_typed_into_the_prompt(marker):
    found = edited(prompt=[prose(f"{PROMPT}\n\n{ANSWER}")], why_scale=marker)
    assert texts(found) == {"why_scale": ANSWER}


def test_merged_with_its_neighbours():
    merged = f"**Your answer (why):**\n\n{ANSWER}\n\n{HANDOUT['hand_in'].source}"
    found = edited(
        prompt=[],
        why_scale=[prose(f"{PROMPT}\n\n{FILLED.source}")],
        why=[prose(merged)],
        experiment=[],
        hand_in=[],
    )
    assert texts(found) == {"why_scale": ANSWER, "why": ANSWER}


def test_an_answer_ends_at_the_handouts_next_cell_even_if_edited():
    found = edited(
        why_scale=[FILLED, prose("More.")],
        stub=[code("import math\n\ndef lasso(A, b):\n    return A @ b"), prose("A note to self.")],
        experiment=[code("# Experiment: timing\nprint(5)"), prose("Another.")],
    )
    assert texts(found) == {"why_scale": f"{ANSWER}\n\nMore."}


def test_answers_gathered_in_one_cell_and_different_copies_are_all_kept():
    end = prose(f"{MARKER} Second thought.\n\n**Your answer (why):** **Kinks.**")
    found = edited(why_scale=[FILLED], hand_in=[HANDOUT["hand_in"], end])
    assert texts(found) == {"why_scale": f"{ANSWER}\n\nSecond thought.", "why": "**Kinks.**"}


def test_an_answer_may_begin_with_a_formula_or_emphasis():
    answers, _ = edited(why_scale=[prose(f"{MARKER}\n\n*No*: $x^2$ <script>")])
    html = answers["why_scale"]["html"]
    assert html.startswith("<p><em>No</em>: <math")
    assert "&lt;script&gt;" in html


def test_a_plot_is_its_code_and_saved_figures():
    svg = ("image/svg+xml", "<svg></svg>")
    answers, figures = edited(
        path=[
            code("# Your answer (path)\nax.plot(a * b * c)  # ```", ("image/png", SAVED)),
            code("plt.show()", svg),
        ]
    )
    assert answers["path"]["text"] == "ax.plot(a * b * c)  # ```\n\nplt.show()"
    assert answers["path"]["html"].count("<pre>") == 2
    assert [name[-4:] for name in answers["path"]["figures"]] == [".png", ".svg"]
    assert figures[answers["path"]["figures"][0]] == PNG


def test_neighbouring_markers_both_deleted():
    found = edited(path=[code("plt.plot(path)")], why=[prose(ANSWER)])
    assert texts(found) == {"path": "plt.plot(path)", "why": ANSWER}


@pytest.mark.parametrize(
    "cell",
    [
        prose(f"{MARKER}\n\n![a.png](attachment:a.png)", ("image/png", SAVED)),
        prose(f"{MARKER}\n\n![](data:image/png;base64,{SAVED})"),
        prose(f'{MARKER}\n\n<img width=300 src="data:image/png;base64,{SAVED}"/>'),
    ],
)
def test_a_pasted_image(cell):
    answers, figures = edited(why_scale=[cell])
    assert answers["why_scale"]["text"] == ""
    assert [figures[name] for name in answers["why_scale"]["figures"]] == [PNG]


def test_damaged_and_surplus_figures_are_named():
    many = [("image/png", base64.b64encode(PNG + bytes([n])).decode()) for n in range(50)]
    damaged = [("image/png", "é"), ("image/png", "aGk="), ("image/svg+xml", "<html>")]
    answers, figures = edited(path=[code("# Your answer (path)\nplot()", *damaged, *many)])
    assert len(figures) == MAX_FIGURES
    assert answers["path"]["html"].count("Not shown") == 53 - MAX_FIGURES


def test_the_digest_follows_the_answer_alone():
    def digest(*cells, **others):
        return edited(why_scale=cells, **others)[0]["why_scale"]["digest"]

    picture = prose("![](attachment:a.png)", ("image/png", SAVED))
    assert digest(FILLED) == digest(BLANK, prose(ANSWER), stub=[code("def lasso(): pass")])
    assert len({digest(BLANK), digest(FILLED), digest(FILLED, picture)}) == 3


@pytest.mark.parametrize("style", ["jupyter", "jupytext", "colab"])
def test_an_exported_script(style):
    cells = HANDOUT | {
        "why_scale": prose(f"{FILLED.source}\n\nMore."),
        "path": code("# Your answer (path)\nfig, ax = plt.subplots()\n\nax.plot(x)"),
    }

    def exported(cell):
        comments = "\n".join(f"# {line}" for line in cell.source.split("\n"))
        return {
            "jupyter": f"# In[1]:\n\n\n{cell.source}\n" if cell.is_code else comments,
            "jupytext": f"# %%\n{cell.source}" if cell.is_code else f"# %% [markdown]\n{comments}",
            "colab": cell.source if cell.is_code else f'"""{cell.source}\n"""',
        }[style]

    found = find([code("\n\n".join(map(exported, cells.values())))])
    assert "unclaimed" not in found[0]["why"]
    assert texts(found) == {
        "why_scale": f"{ANSWER}\n\nMore.",
        "path": "fig, ax = plt.subplots()\n\nax.plot(x)",
    }


def test_a_script_written_by_hand():
    script = f"# Answer (why_scale): {ANSWER}\n# More.\ndef lasso(X, y):\n    # mine\n    return X"
    assert texts(find([code(script)])) == {"why_scale": f"{ANSWER}\nMore."}


def judged(name, **changes):
    cells = [cell for key, given in HANDOUT.items() for cell in changes.get(key, [given])]
    return find_answers(cells, list(HANDOUT.values()), NAMES)[name]


def test_what_the_hand_in_cell_is_told():
    plot = "# Your answer (path)\nax.plot(x)"
    raised = Cell(0, True, plot, (Output("error", {"text/plain": "NameError: x"}),))
    assert judged("why_scale", why_scale=[prose(MARKER)]).is_blank
    assert not judged("path", path=[raised]).is_blank
    assert not judged("path", path=[raised]).has_figure
    assert judged("path", path=[code(plot), code("fig", ("image/png", SAVED))]).has_figure
    links = "![a](./my%20plot.png) <img src='b/c.gif'> ![d][1] `![e](e.png)`\n\n[1]: <d (1).jpg>"
    linked = linked_images(judged("why_scale", why_scale=[BLANK, prose(links)]).parts)
    assert linked == ["my plot.png", "b/c.gif", "d (1).jpg"]


def test_empty_axes_after_an_error_are_no_figure():
    outputs = (
        Output("error", {"text/plain": "NameError"}),
        Output("display", {"image/png": SAVED}),
    )
    assert not judged("path", path=[Cell(0, True, "# Your answer (path)\nx", outputs)]).has_figure


def test_digests_that_marks_were_given_on_stay_the_same():
    other = base64.b64encode(PNG + b"2").decode()
    attached = tuple(
        Attachment(n, "image/png", it) for n, it in zip("ab", (SAVED, other), strict=True)
    )
    swapped = Cell(0, False, f"{MARKER}\n\n![](attachment:b) So. ![](attachment:a)", (), attached)
    outputs = (Output("stdout", {"text/plain": "3 s"}), Output("display", {"image/png": SAVED}))
    plot = Cell(0, True, "# Your answer (path)\nax.plot(x)", outputs)
    answers, _ = edited(why_scale=[swapped], path=[plot])
    assert [answer["digest"] for answer in answers.values()] == [
        "8b3216fa6fa0f4a5d4df",
        "71bd39589cc79bbaeec6",
        "e3b0c44298fc1c149afb",
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"hand_in": [HANDOUT["hand_in"], prose(ANSWER)]},
        {"hand_in": [prose(f"{HANDOUT['hand_in'].source}\n\n{ANSWER}")]},
        {"setup": [code(f"# {ANSWER}"), HANDOUT["setup"]]},
        {"setup": [code(f"print({ANSWER!r})"), code("def trial():\n    pass"), HANDOUT["setup"]]},
    ],
)
def test_text_that_no_question_claims(changes):
    answer = edited(**changes)[0]["why_scale"]
    assert ANSWER in answer["unclaimed"]
    assert "trial" not in answer["unclaimed"]
    assert "Save the notebook" not in answer["unclaimed"]
    assert answer["digest"] != edited()[0]["why_scale"]["digest"]


def test_a_scripts_comments_that_no_question_claims():
    script = f"#!/usr/bin/env python\n# In[1]:\nimport math\n\n# {ANSWER}\n"
    assert find([code(script)])[0]["why"]["unclaimed"].strip() == f"<p>{ANSWER}</p>"
