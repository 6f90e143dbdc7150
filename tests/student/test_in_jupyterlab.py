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
    assert "it calls `sigmoid`, so mend that first" in lab.shown("hand_in(grader)")

    lab.edit("(0, +z)", "(0, -z)", run=False)
    lab.edit("SCALE = 100", "SCALE = 1", run=False)
    shown = lab.hand_in()
    assert "last `sigmoid` is not the one that you last ran" in shown
    assert "`error_rate` depends on `SCALE`" in shown
    assert READY not in shown

    lab.run("(0, -z)")
    lab.run("SCALE = 1")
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
    assert "last `best_degree` is not the one that you last ran" in lab.hand_in()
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
    assert "`tools.py` has changed since it was loaded" in lab.hand_in()
    assert set(lab.zipped()) == set(files)
    assert b"mean" in lab.zipped()["tools.py"]

    lab.script("await mine.sessionContext.restartKernel()")
    lab.command("notebook:run-all-cells")
    assert lab.shown("hand_in(grader)").startswith(READY)


def test_a_save_that_does_not_happen_is_not_called_ready(student):
    lab = student("hw2", {"hw2.ipynb": brief(handout(written_loss="A first draft."))})
    lab.command("notebook:run-all-cells")
    lab.edit("A first draft.", "A second draft.")
    # JupyterLab will not save over a file that something else has changed, until it has asked.
    write_files(lab.folder, {"hw2.ipynb": brief(handout(written_loss="From another tab."))})
    shown = lab.hand_in()
    lab.page.locator(".jp-Dialog").get_by_role("button", name="Cancel").first.click()
    lab.page.locator(".jp-Dialog").wait_for(state="detached")
    assert READY not in shown
    assert "No save of this notebook was seen" in shown
    assert "From another tab." in shown
