"""The hand-in cell in a real JupyterLab, with autosave off. No test ever saves by hand."""

import json
import os
import re
import shutil
import zipfile

import pytest
from lab import Lab, lab_server
from playwright.sync_api import sync_playwright
from support import grade, handout, lost, notebook, run, write_files

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
READY = "Ready to hand in."


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH.")
    root, private = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("jupyter")
    with lab_server(root, private) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)

        def start(name, files):
            if not (private / name).exists():
                run("release", name, "--out", private / name)
            folder = root / f"student{len(list(root.iterdir()))}"
            zipfile.ZipFile(private / name / "student.zip").extractall(folder)
            page = browser.new_page(viewport={"width": 1200, "height": 800})
            lab = Lab(page, address, write_files(folder, files))
            lab.open(f"{name}.ipynb")
            return lab

        yield start


@pytest.fixture
def student(start):
    opened = []
    yield lambda *arguments: opened.append(start(*arguments)) or opened[-1]
    for lab in opened:
        dialogs = lab.page.locator(".jp-Dialog").all_inner_texts()
        lab.close()
        assert dialogs == []


def brief(content):
    """The notebook without its experiments and its formulas, which are slow to show."""
    document = json.loads(content)
    cells = document["cells"]
    cells[:] = [
        cell for cell in cells if not re.search(r"^# Experiment|\$", "".join(cell["source"]))
    ]
    return json.dumps(document).encode()


def graded(lab, folder, name):
    archive = (lab.folder / f"{name}-submission.zip").read_bytes()
    return grade(folder, name, {"student.zip": archive})["student"]


def test_unsaved_text_a_lambda_and_a_constant_are_handed_in(student, tmp_path):
    older = handout(
        sigmoid="sigmoid = lambda z: np.exp(-np.logaddexp(0, +z))",
        error_rate="SCALE = 100\ndef error_rate(y, y_pred):\n    return SCALE * np.mean(y != y_pred)",
        written_loss="A first draft.",
    )
    lab = student("hw2", {"hw2.ipynb": brief(older)})
    lab.command("notebook:run-all-cells")
    assert "Mend `sigmoid` first" in lab.shown("hand_in(grader)")

    lab.edit("(0, +z)", "(0, -z)", run=False)
    lab.edit("SCALE = 100", "SCALE = 1", run=False)
    lab.select("A first draft.")
    lab.command("notebook:enter-edit-mode")
    lab.page.locator(".jp-mod-active .cm-content").click()
    lab.page.keyboard.press("Control+End")
    lab.page.keyboard.type(" It has no slope to follow.")
    assert lab.hand_in().startswith(READY)
    result = graded(lab, tmp_path, "hw2")
    assert lost(result) == set()
    assert "It has no slope to follow." in str(result)


def test_an_unsaved_variable_and_plot_are_handed_in(student, tmp_path):
    older = handout("hw3", best_degree="best_degree = 99", plot_boundaries="1 / 0")
    right = json.loads(handout("hw3"))["cells"]
    (value,) = ["".join(c["source"]) for c in right if "best_degree = " in "".join(c["source"])]
    lab = student("hw3", {"hw3.ipynb": brief(older)})
    lab.command("notebook:run-all-cells")
    assert "Only its type was checked" in lab.shown('check("best_degree")')
    assert "`plot_boundaries` ended in an error (ZeroDivisionError" in lab.hand_in()

    lab.edit("1 / 0", "plt.plot([1, 2]);")
    lab.edit("best_degree = 99", value, run=False)
    assert "`best_degree` is `99` here, but comes out as `2`" in lab.hand_in()
    lab.run("best_degree = ")
    assert lab.hand_in().startswith(READY)
    assert b"image/png" in lab.zipped()["hw3.ipynb"]
    assert lost(graded(lab, tmp_path, "hw3")) == set()


def test_after_a_rename_neither_a_backup_nor_untitled_is_zipped(student):
    older = brief(handout(written_loss="Draft 0."))
    scratch = json.dumps(json.loads(older) | {"cells": json.loads(notebook("x = 1"))["cells"]})
    lab = student("hw2", {"hw2.ipynb": older, "Untitled.ipynb": scratch})
    lab.command("notebook:run-all-cells")
    assert lab.shown("hand_in(grader)").startswith(READY)
    lab.open("Untitled.ipynb", "other")

    (lab.folder / "old").mkdir()
    for draft, name in enumerate(["Ida's hw 2.ipynb", "old/moved.ipynb"]):
        lab.rename(name)
        zipped = os.path.basename(name)
        # The backup has the name that the kernel knows, the same code, and a later date.
        write_files(lab.folder, {"hw2.ipynb": older, "hw2-Copy1.ipynb": older})
        os.utime(lab.folder / "hw2.ipynb", (4e9, 4e9))
        lab.edit(f"Draft {draft}.", f"Draft {draft + 1}.")
        # The cell waits behind a busy kernel, while the student turns to the other notebook.
        lab.select("hand_in(grader)")
        lab.script(
            """mine.sessionContext.session.kernel.requestExecute({code: a});
            window.done = jupyterapp.commands.execute("notebook:run-cell");
            jupyterapp.shell.activateById(other.id);""",
            "import time\nwhile not os.path.exists('go'): time.sleep(0.05)\nos.remove('go')",
        )
        lab.page.wait_for_function("jupyterapp.shell.currentWidget === other")
        (lab.folder / "go").touch()
        lab.script("await done")
        assert lab.shown("hand_in(grader)").startswith(READY)
        assert list(lab.zipped()) == [zipped]
        assert f"Draft {draft + 1}.".encode() in lab.zipped()[zipped]


def test_an_unsaved_module_and_a_linked_image_are_handed_in(student):
    mine = handout(
        error_rate="from tools import error_rate", written_loss="See ![it](figures/my%20loss.svg)"
    )
    files = {
        "hw2.ipynb": brief(mine),
        "tools.py": "def error_rate(y, y_pred):\n    return (y != y_pred).sum()\n",
        "figures/my loss.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    }
    lab = student("hw2", files)
    lab.command("notebook:run-all-cells")
    lab.open("tools.py", "tools")
    lab.script(
        "tools.context.model.sharedModel.setSource(a)", files["tools.py"].replace("sum", "mean")
    )
    assert lab.hand_in().startswith(READY)
    assert set(lab.zipped()) == set(files)
    assert b"mean" in lab.zipped()["tools.py"]


def test_a_save_that_does_not_happen_is_not_called_ready(student):
    lab = student("hw2", {"hw2.ipynb": brief(handout(written_loss="A first draft."))})
    lab.command("notebook:run-all-cells")
    lab.script(
        "await mine.sessionContext.session.kernel.requestExecute({code: a}).done",
        "import hwcheck.notebook.saving; hwcheck.notebook.saving._BROWSER_SECONDS = 8",
    )
    lab.edit("A first draft.", "A second draft.")
    # JupyterLab will not save over a file that something else has changed, until it has asked.
    write_files(lab.folder, {"hw2.ipynb": brief(handout(written_loss="From another tab."))})
    shown = lab.hand_in()
    lab.page.locator(".jp-Dialog").get_by_role("button", name="Cancel").first.click()
    lab.page.locator(".jp-Dialog").wait_for(state="detached")
    assert READY not in shown
    assert "No save of this notebook was seen" in shown
    assert "From another tab." in shown


RATE = "def error_rate(y, y_pred):\n    return {} * np.mean(y != y_pred)"
DIFFERENCES = """def nll_gradient(beta, X, y):
    steps = 1e-5 * np.eye(len(beta))
    return np.array([nll(beta + h, X, y) - nll(beta - h, X, y) for h in steps]) / 2e-5"""


def run_all(student, files=(), **answers):
    work = brief(handout(written_loss="It is flat.", **answers))
    lab = student("hw2", {"hw2.ipynb": work, **dict(files)})
    lab.command("notebook:run-all-cells")
    return lab


def warned(lab, tmp_path, question, words):
    """The student is told, and the grader finds the same. Returns its result."""
    shown = lab.hand_in()
    assert READY not in shown
    assert words in shown
    result = graded(lab, tmp_path, "hw2")
    assert lost(result) == {question}
    return result


def test_a_size_from_a_scratch_cell(student, tmp_path):
    answer = "def error_rate(y, y_pred):\n    return np.sum(y != y_pred) / m"
    lab = run_all(student, error_rate=f"data = np.ones((7, 2))\nm, d = data.shape\n{answer}")
    warned(lab, tmp_path, "error_rate", "`error_rate` reads the notebook's variable `m`")


def test_a_constant_that_is_deleted_from_a_helper_without_a_restart(student, tmp_path):
    answer = "import helpers\n" + RATE.format("helpers.ONE")
    lab = run_all(student, {"helpers.py": "ONE = 1\n"}, error_rate=answer)
    assert lab.shown("hand_in(grader)").startswith(READY)
    write_files(lab.folder, {"helpers.py": "TWO = 2\n"})
    warned(lab, tmp_path, "error_rate", "module 'helpers' has no attribute 'ONE'")


def test_a_helper_that_reads_a_file_which_is_not_zipped(student, tmp_path):
    files = {"helpers.py": "ONE = float(open('toy.csv').read())\n", "toy.csv": "1"}
    lab = run_all(student, files, error_rate="from helpers import ONE\n" + RATE.format("ONE"))
    assert lab.shown('check("error_rate")').startswith("✓")
    warned(lab, tmp_path, "error_rate", "No such file or directory: 'toy.csv'")


@pytest.mark.parametrize("entry", ["deleted", "absolute"])
def test_an_import_by_a_path_that_the_grader_lacks(student, tmp_path, entry):
    line = "sys.path.append('lib')\n"
    answer = f"{line}from tools import ONE\n" + RATE.format("ONE")
    lab = run_all(student, {"lib/tools.py": "ONE = 1\n"}, error_rate=answer)
    assert lab.shown("hand_in(grader)").startswith(READY)
    lab.edit(line, "" if entry == "deleted" else f"sys.path.append({str(lab.folder / 'lib')!r})\n")
    result = warned(lab, tmp_path, "error_rate", "No module named 'tools'")
    assert "`tools` was handed in, but its folder is not on the import path" in result["notes"][0]


def test_finite_differences_get_no_tick(student, tmp_path):
    lab = run_all(student, nll_gradient=DIFFERENCES)
    assert "It takes finite differences" in lab.shown('check("nll_gradient")')
    warned(lab, tmp_path, "nll_gradient", "It takes finite differences")


@pytest.mark.parametrize("restarts", [False, True])
def test_run_all_that_stops_at_an_error_leaves_no_older_zip(student, restarts):
    lab = run_all(student, error_rate=RATE.format(1))
    assert lab.zipped()
    lab.edit("return 1 * np.mean(y != y_pred)", "return np.mean(y != y_pred)\n1 / 0", run=False)
    if restarts:
        lab.script("await mine.sessionContext.restartKernel()")
    lab.script("await jupyterapp.commands.execute('notebook:run-all-cells').catch(() => {})")
    assert "ZeroDivisionError" in lab.shown("1 / 0")
    assert [path.name for path in lab.folder.glob("*.zip")] == ["hw2-outdated.zip"]


def test_the_hand_in_cell_shows_its_progress(student):
    waits = "import time\nif 'ipykernel' not in sys.modules:\n    time.sleep(4)\n"
    lab = run_all(student, error_rate=waits + RATE.format(1))
    lab.select("hand_in(grader)")
    lab.script("window.done = jupyterapp.commands.execute('notebook:run-cell')")
    lab.page.get_by_text(re.compile(r"Running cell \d+\.")).wait_for(state="attached")
    lab.script("await done")
    assert lab.shown("hand_in(grader)").startswith(READY)
