"""Small otter assignments, built by the real `otter assign` and `otter generate`."""

import json
import os
import shutil
import subprocess
from textwrap import dedent

import nbformat
from nbformat import v4
from runner_support import BIN, scored
from support import write_files

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
INIT = "import otter\ngrader = otter.Notebook()"


def otter(*arguments, cwd):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    command = [BIN / "otter", *arguments]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def stock(archive, content, folder, name="hw.ipynb"):
    """Each question's score and the total, from `otter run`."""
    otter("run", "-a", archive, name, cwd=write_files(folder, {name: content}))
    results = json.loads((folder / "results.json").read_bytes())
    return scored(results), results.get("score", sum(scored(results).values()))


def code(source, **metadata):
    return v4.new_code_cell(dedent(source).strip("\n"), metadata=metadata)


def text(source):
    return v4.new_markdown_cell(source)


def book(*cells, **metadata):
    cells = [code(cell) if isinstance(cell, str) else cell for cell in cells]
    return v4.writes(
        v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL, **metadata})
    ).encode()


def edited(content, *changes):
    """Each change replaces a text in the one cell that holds it. None deletes that cell."""
    notebook = nbformat.reads(content.decode(), 4)
    for old, new in changes:
        (cell,) = [cell for cell in notebook.cells if old in cell.source]
        if new is None:
            notebook.cells.remove(cell)
        else:
            cell.source = cell.source.replace(old, new)
    return v4.writes(notebook).encode()


def case(source, **settings):
    return {"code": dedent(source), "hidden": False, **settings}


def ok_file(name, *cases, header="OK_FORMAT = True", **settings):
    cases = [case(each) if isinstance(each, str) else each for each in cases]
    return f"{header}\ntest = {dict(name=name, suites=[{'cases': cases}], **settings)!r}"


def generate(folder, tests, files=None, **config):
    (folder / "tests").mkdir(parents=True)
    given = {f"tests/{stem}.py": source for stem, source in tests.items()} | (files or {})
    write_files(folder, given | {"otter_config.json": json.dumps(config), "requirements.txt": ""})
    otter("generate", *{name.split("/")[0] for name in files or {}}, cwd=folder)
    return folder / "autograder.zip"


def question(settings, prompt, solution, tests=()):
    def block(kind, cells):
        return [v4.new_raw_cell(f"# BEGIN {kind}"), *cells, v4.new_raw_cell(f"# END {kind}")]

    return [
        v4.new_raw_cell(f"# BEGIN QUESTION\n{settings}"),
        text(prompt),
        *block("SOLUTION", [solution]),
        *(block("TESTS", tests) if tests else []),
        v4.new_raw_cell("# END QUESTION"),
    ]


def assign(folder, ok_format):
    """Returns the zip. The master is hw.ipynb, and dist/ is as otter leaves it."""

    def test(expression, expected, config=""):
        head = f'""" # BEGIN TEST CONFIG\n{config}\n""" # END TEST CONFIG\n' * bool(config)
        if not ok_format:
            names = [n for n in ("total", "square", "draw", "heights") if n in expression]
            name = f"test_{sum(expression.encode())}"
            return code(
                f"{head}def {name}({', '.join(names)}):\n    assert {expression} == {expected!r}"
            )
        cell = code(head + expression)
        cell.outputs = [v4.new_output("execute_result", {"text/plain": repr(expected)})]
        return cell

    config = f"""# ASSIGNMENT CONFIG
name: hw
files: [data/heights.csv]
tests: {{ok_format: {ok_format}}}
seed: {{variable: rng_seed, autograder_value: 42, student_value: 7}}
export_cell: {{pdf: false}}
requirements: [numpy]
"""
    master = book(
        v4.new_raw_cell(config),
        "import random\nimport numpy as np\nrng_seed = 42",
        *question(
            "name: q1\npoints: 3",
            "**Question 1.** Add up the heights.",
            code("heights = np.loadtxt('data/heights.csv')\ntotal = int(heights.sum()) # SOLUTION"),
            [
                test(
                    "type(total).__name__", "int", "points: 1\nsuccess_message: The type is right."
                ),
                test("total", 519, "hidden: true\nfailure_message: Count every row."),
            ],
        ),
        "total = 'used again for something else'",
        *question(
            "name: q2\npoints: 2\nall_or_nothing: true",
            "**Question 2.** Write `square`.",
            code("def square(x):\n    return x * x # SOLUTION"),
            [test("square(2)", 4), test("square(-31)", 961, "hidden: true")],
        ),
        *question(
            "name: why\nmanual: true\npoints: 4",
            "**Question 3.** Why is a square never negative?",
            text("Two equal signs cancel."),
        ),
        *question(
            "name: plot\nmanual: true\npoints: 2",
            "**Question 4.** Plot the heights against their rank.",
            code("ranks = np.arange(3) # SOLUTION"),
        ),
        *question(
            "name: q5",
            "**Question 5.** Draw a number.",
            code("draw = random.Random(rng_seed).randrange(1000) # SOLUTION"),
            [test("draw", 654, "hidden: true")],
        ),
        "draw = None",
    )
    write_files(folder, {"hw.ipynb": master, "data/heights.csv": "170\n181\n168\n"})
    otter("assign", "hw.ipynb", "dist", "--no-pdfs", "--no-run-tests", cwd=folder)
    return next((folder / "dist/autograder").glob("hw-autograder_*.zip"))


def alone(archive, folder):
    """A copy with none of otter's notebooks around it."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder / shutil.copy(archive, folder)
