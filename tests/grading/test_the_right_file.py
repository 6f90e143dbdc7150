"""Which of a student's files is graded, and code that is there but not run. All are synthetic."""

import html
import json

import nbformat
import pytest
from nbconvert import HTMLExporter, PythonExporter
from support import definitions, grade, handout, lost, notebook, run, solved, write_files

RIGHT, SCRIPT = handout(), "\n\n".join(definitions()) + "\n"
WRONG_NLL = "def nll(beta, X, y):\n    return 1.0"
OLDER = handout(nll=WRONG_NLL)
BLANK = handout(**dict.fromkeys(solved()))
CODE = solved()["error_rate"]


def exported(exporter, content):
    return exporter().from_notebook_node(nbformat.reads(content.decode(), 4))[0].encode()


def with_markdown(content, text):
    document = json.loads(content)
    document["cells"].append({"cell_type": "markdown", "source": text, "metadata": {}})
    return json.dumps(document).encode()


def commented(code):
    return "\n".join(f"# {line}" for line in code.splitlines())


def indented(code):
    return "\n".join(f"    {line}" for line in code.splitlines())


CAPTURED = notebook(*(f"%%capture\n{code}" for code in definitions()))
COLAB = "# Commented out IPython magic to ensure Python compatibility.\n# %%capture\n"
# Each submission's files, with the one that must be graded. All get full marks.
CHOSEN = {
    "copy": ({"hw2.ipynb": RIGHT, "hw2-Copy1.ipynb": OLDER}, "hw2.ipynb"),
    "renamed": ({"Copy of mine.ipynb": OLDER, "mine.ipynb": RIGHT}, "mine.ipynb"),
    "blank-beside": ({"hw2.ipynb": BLANK, "Untitled.ipynb": RIGHT}, "Untitled.ipynb"),
    "as-text": ({"hw2.ipynb": BLANK, "hw2.ipynb.txt": RIGHT}, "hw2.ipynb.txt"),
    "as-json": ({"helpers.py": b"x = 1", "hw2.json": RIGHT}, "hw2.json"),
    "no-ending": ({"scratch.ipynb": notebook("1"), "hw2": RIGHT}, "hw2"),
    "notebook-called-py": ({"hw2.py": RIGHT}, "hw2.py"),
    "script-as-text": (
        {"hw2.py.txt": SCRIPT.encode(), "notes.txt": b"import this later"},
        "hw2.py.txt",
    ),
    "with-its-export": (
        {"hw2.ipynb": RIGHT, "hw2.py": exported(PythonExporter, RIGHT)},
        "hw2.ipynb",
    ),
    "only-written-differs": (
        {"hw2.ipynb": handout(written_loss=None), "b.ipynb": RIGHT},
        "b.ipynb",
    ),
    "captured": ({"hw2.py": exported(PythonExporter, CAPTURED)}, "hw2.py"),
    "from-colab": ({"hw2.py": (COLAB + commented(SCRIPT)).encode()}, "hw2.py"),
    "timed": (
        {
            "hw2.ipynb": notebook(
                *definitions(error_rate="%time error_rate = lambda y, p: np.mean(y != p)")
            )
        },
        "hw2.ipynb",
    ),
}
WITHOUT = handout(error_rate=None)
# Each submission's files, with the cause, the question held back, and words of the note.
HELD = {
    "newer-copy": (
        {"hw2.ipynb": OLDER, "hw2 (1).ipynb": RIGHT},
        "other_file",
        "nll",
        "hw2 (1).ipynb",
    ),
    "damaged": (
        {"hw2.ipynb": RIGHT[:-200], "old.ipynb": OLDER},
        "other_file",
        "nll",
        "hw2.ipynb was not",
    ),
    "written-elsewhere": (
        {
            "hw2.ipynb": handout(written_loss=None),
            "text.ipynb": with_markdown(notebook(), "**Your answer (written_loss):** Flat."),
        },
        "other_file",
        "written_loss",
        "only in text.ipynb",
    ),
    "fix-beside": (
        {"a.ipynb": OLDER, "fix.py": solved()["nll"].encode()},
        "other_file",
        "nll",
        "fix.py",
    ),
    "newer-export": (
        {"a.ipynb": OLDER, "a.html": exported(HTMLExporter, RIGHT)},
        "other_file",
        "nll",
        "a.html",
    ),
    "archive": (
        {"a.ipynb": WITHOUT, "work.tar.gz": b"\x1f\x8b\0"},
        "unread_file",
        "error_rate",
        "work.tar.gz",
    ),
    "split": ({"a.ipynb": WITHOUT, "b.ipynb": notebook(CODE)}, "not_run", "error_rate", "b.ipynb"),
    "markdown": (
        {"a.ipynb": with_markdown(WITHOUT, CODE)},
        "not_run",
        "error_rate",
        "not a code cell",
    ),
    "comments": (
        {"a.ipynb": handout(error_rate=commented(CODE))},
        "not_run",
        "error_rate",
        "comment",
    ),
    "commented-body": (
        {
            "a.ipynb": handout(
                error_rate="def error_rate(y, y_pred):\n    # return np.mean(y != y_pred)\n    pass"
            )
        },
        "not_run",
        "error_rate",
        "comment",
    ),
}
OTHER_FORMATS = {
    "hw2.md": f"# Homework\n\nMy work, it's below.\n\n```python\n{SCRIPT}```\n".encode(),
    "hw2.Rmd": f"---\ntitle: x\n---\n```{{python}}\n{SCRIPT}```\n".encode(),
    "hw2.html": exported(HTMLExporter, RIGHT),
    "page.html": f"<html><pre>{html.escape(SCRIPT)}</pre>".encode(),
    "marimo.py": f"import marimo\napp = marimo.App()\n@app.cell\ndef _():\n{indented(SCRIPT)}".encode(),
    "all-markdown.ipynb": with_markdown(notebook("import numpy as np"), SCRIPT),
    "all-comments.py": commented(SCRIPT).encode(),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    files = {
        f"{student}/{name}": content
        for student, (own, *_) in (CHOSEN | HELD).items()
        for name, content in own.items()
    }
    files |= {f"in-{name}/{name}": content for name, content in OTHER_FORMATS.items()}
    files |= {
        "stub/a.ipynb": WITHOUT,
        "stub/a.pdf": b"%PDF",
        "stub/hw2.html": exported(HTMLExporter, BLANK),
    }
    files |= {"wrong/a.ipynb": OLDER, "wrong/a.html": exported(HTMLExporter, OLDER)}
    files |= {"wrong/a.py": exported(PythonExporter, OLDER), "wrong/hw2.ipynb": BLANK}
    folder = tmp_path_factory.mktemp("files")
    write_files(folder / "in", files)
    return grade(folder, "hw2", {})


@pytest.mark.parametrize("student", CHOSEN)
def test_the_file_that_answers_most_is_graded(results, student):
    result = results[student]
    assert (result["work"], result["status"], lost(result)) == (CHOSEN[student][1], "graded", set())


@pytest.mark.parametrize("student", HELD)
def test_an_answer_elsewhere_goes_to_a_person(results, student):
    _, cause, question, words = HELD[student]
    result = results[student]
    assert [(d["id"], d["questions"]) for d in result["doubts"] if d["questions"]] == [
        (cause, [question])
    ]
    assert result["status"] == "needs_review"
    assert words in result["notes"][0]


@pytest.mark.parametrize("name", OTHER_FORMATS)
def test_code_in_another_format_is_said_to_be_there(results, name):
    result = results[f"in-{name}"]
    assert result["status"] == "needs_review"
    assert result["notes"][0].startswith(
        "There is code for 11 of the 11 questions, but it was not run"
    )


@pytest.mark.parametrize("student", ["stub", "wrong", "with-its-export", "blank-beside"])
def test_the_handout_and_exports_of_the_same_work_raise_no_flag(results, student):
    assert (results[student]["status"], results[student]["doubts"]) == ("graded", [])


def test_staff_hear_of_a_close_choice(tmp_path):
    write_files(tmp_path / "in/a", CHOSEN["copy"][0])
    said = run("grade", "hw2", "in", "--out", "out", cwd=tmp_path).output
    for text in (said, (tmp_path / "out/report.html").read_text()):
        assert "files was close" in text
        assert "Not graded: hw2-Copy1.ipynb" in text


def test_a_marker_is_sent_to_the_files_that_may_hold_a_written_answer(tmp_path):
    files = {"a/hw2.ipynb": handout(written_loss=None), "a/answer.jpg": b"\0", "a/README.md": b"."}
    grade(tmp_path, "hw2", files)
    page = (tmp_path / "out/written/written_loss.html").read_text()
    (kept,) = (tmp_path / "out/submissions").iterdir()
    assert "It may be in another file: answer.jpg." in page
    assert f'href="../submissions/{kept.name}"' in page
    assert "No answer was found" not in page


def test_a_class_may_inherit_its_methods_or_be_given_them(tmp_path):
    base = solved("hw3")["SoftmaxClassifier"].replace("class SoftmaxClassifier", "class Base")
    given = "".join(
        f"\nSoftmaxClassifier.{m} = Base.{m}"
        for m in ("__init__", "fit", "predict_proba", "predict")
    )
    answers = {
        "inherits": f"{base}\nclass SoftmaxClassifier(Base):\n    pass",
        "given": f"{base}\nclass SoftmaxClassifier:\n    pass{given}",
    }
    files = {
        name: notebook(*definitions("hw3", SoftmaxClassifier=code))
        for name, code in answers.items()
    }
    assert [lost(result) for result in grade(tmp_path, "hw3", files).values()] == [set(), set()]
