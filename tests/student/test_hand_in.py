"""The hand-in cell in a real kernel, where the student saves by hand or nothing saves at all."""

import json
import re
import shutil

import pytest
from desk import HAND_IN, Desk, warnings_in
from support import copy_course, grade, handout, notebook, run, solved, write_files

READY = "Ready to hand in."
RATE = "def error_rate(y, y_pred):\n    return {} * np.mean(y != y_pred)"
PLOT = "plt.plot([1, 2]);"

# A right answer, and an edit that spoils it.
EDITS = {
    "a function": (RATE.format(1), "return 1 *", "return 2 *"),
    "a lambda": ("error_rate = lambda y, p: 1 * np.mean(y != p)", ": 1 *", ": 2 *"),
    "a constant": ("ONE = 1\n" + RATE.format("ONE"), "ONE = 1", "ONE = 2"),
    "a computed constant": ("T = 0\nONE = np.exp(T)\n" + RATE.format("ONE"), "T = 0", "T = 1"),
    "a dict's entry": ("K = {}\nK['a'] = 1\n" + RATE.format("K['a']"), "'a'] = 1", "'a'] = 2"),
    "a sorted list": (
        "K = [0, 1]\nK.sort(reverse=True)\n" + RATE.format("K[0]"),
        "(reverse=True",
        "(reverse=False",
    ),
    "a helper": ("one = lambda: 1\n" + RATE.format("one()"), "lambda: 1", "lambda: 2"),
    "a default": (
        "ONE = 1\ndef error_rate(y, p, k=ONE):\n    return k * np.mean(y != p)",
        "ONE = 1",
        "ONE = 2",
    ),
}


@pytest.mark.parametrize("kind", EDITS)
def test_what_is_saved_is_tried_and_not_what_the_kernel_has(hw2, kind):
    right, old, new = EDITS[kind]
    hw2.start(handout(error_rate=right.replace(old, new)))
    hw2.edit(new, old)
    unsaved = hw2.run(HAND_IN)
    assert unsaved.startswith("No zip was made.")
    assert hw2.zipped() is None
    assert hw2.hand_in().startswith(READY)

    hw2.edit(old, new, run=False)
    assert hw2.check("error_rate").startswith("✓")
    (warning,) = warnings_in(hw2.hand_in())
    assert warning.startswith("`error_rate` fails its public checks.")


def test_comments_scratch_work_and_old_errors_change_nothing(hw2):
    hw2.start(handout(error_rate=RATE.format(1)))
    for scratch in ("def error_rate(:", "1 / 0", "z = y = np.ones(3)", "import scipy"):
        hw2.run(scratch)
    hw2.edit("return 1 *", "# The share.\n    return 1  *", run=False)
    assert hw2.hand_in().startswith(READY)


@pytest.mark.parametrize("waits", [False, True], ids=["no front end", "one that never saves"])
def test_an_unconfirmed_zip_is_not_ready_and_is_shown(hw2, waits):
    hw2.start(handout(written_loss="An older draft."), {"Untitled.ipynb": notebook("x = 1")})
    hw2.edit("An older draft.", "The final text.")
    shown = hw2.run(HAND_IN, allow_stdin=waits)
    assert READY not in shown
    assert "An older draft." in shown
    assert "It holds `hw2.ipynb` as saved at" in shown
    assert list(hw2.zipped()) == ["hw2.ipynb"]


def test_without_a_front_end_the_file_that_holds_the_running_code_is_chosen(hw2):
    hw2.start(handout(error_rate=RATE.format(2)))
    hw2.edit("return 2 *", "return 1 *")
    hw2.save("renamed.ipynb")
    newer = {"Untitled.ipynb": notebook(), "broken.ipynb": "{", "hw2.ipynb": handout()}
    write_files(hw2.folder, newer)
    assert len(warnings_in(hw2.run(HAND_IN))) == 1
    assert list(hw2.zipped()) == ["renamed.ipynb"]

    hw2.save("backup.ipynb")
    hw2.run(f"__vsc_ipynb_file__ = {str(hw2.folder / 'renamed.ipynb')!r}")
    assert "`renamed.ipynb` was zipped, but the same code is in `backup.ipynb`" in hw2.run(HAND_IN)


def test_a_scratch_notebook_on_the_same_kernel_is_not_zipped(hw2):
    hw2.start(handout())
    hw2.cells = [hw2.cell(HAND_IN)]
    assert READY not in hw2.hand_in(saves_as="Untitled.ipynb")
    assert list(hw2.zipped()) == ["hw2.ipynb"]


def test_an_earlier_zip_does_not_keep_the_name_to_hand_in(hw2):
    assert hw2.start(handout()).hand_in().startswith(READY)
    (hw2.folder / "hw2.ipynb").unlink()
    shown = hw2.run(HAND_IN)
    assert "holds this homework" in shown
    assert "is now `hw2-outdated.zip`" in shown
    assert hw2.zipped() is None
    hw2.run("%cd data")
    assert hw2.hand_in().startswith(READY)
    assert [path.name for path in hw2.folder.glob("*.zip")] == ["hw2-submission.zip"]


def test_a_syntax_error_is_called_one(hw2):
    hw2.start(handout(error_rate="def error_rate(y, y_pred)\n    return 0"))
    (warning,) = warnings_in(hw2.hand_in())
    assert re.search(
        r"SyntaxError in cell \d+, line 1 \(`def error_rate.*`\): expected ':'", warning
    )


def test_a_package_that_the_grader_does_not_promise_is_warned_of(hw2):
    hw2.start(handout(sigmoid="from scipy.special import expit\nsigmoid = lambda z: expit(z)"))
    (warning,) = warnings_in(hw2.hand_in())
    assert warning.startswith("`sigmoid` uses `scipy`, which is not among the packages")


@pytest.mark.parametrize("left", ["", "**Your answer (written_loss):**\n\n"])
def test_an_emptied_answer_is_blank(hw2, left):
    hw2.start(handout())
    hw2.cell("Your answer (written_loss)")["source"] = left
    assert warnings_in(hw2.hand_in()) == ["`written_loss` is blank in the saved notebook."]


def test_linked_images_are_zipped_or_named(hw2):
    text = '![a](a.png) <img src="b/c.jpg"> ![](gone.png) ![](../up.png) ![](/home/ida/far.png)'
    hw2.start(handout(written_loss=text), {"a.png": b"a", "b/c.jpg": b"c", "../up.png": b"u"})
    named = [warning.split("`")[3] for warning in warnings_in(hw2.hand_in())]
    assert named == ["gone.png", "../up.png", "/home/ida/far.png"]
    assert set(hw2.zipped()) == {"hw2.ipynb", "a.png", "b/c.jpg"}


MODULE = "K = 2**0\ndef error_rate(y, p, k=1):\n    return k * K * (y != p).mean()\n"


@pytest.mark.parametrize("loading", ["from tools import error_rate", "%run tools.py"])
@pytest.mark.parametrize(("old", "new"), [("mean", "sum"), ("2**0", "2**1"), ("k=1", "k=2")])
def test_a_module_that_was_edited_after_loading_is_not_ready(hw2, loading, old, new):
    hw2.start(handout(error_rate=loading), {"tools.py": MODULE})
    write_files(hw2.folder, {"tools.py": f"# A comment.\n{MODULE}"})
    assert hw2.hand_in().startswith(READY)
    write_files(hw2.folder, {"tools.py": MODULE.replace(old, new)})
    (warning,) = warnings_in(hw2.hand_in())
    assert warning.startswith("`error_rate` fails its public checks.")


def test_a_package_of_any_depth_is_zipped_and_a_lost_file_is_named(hw2):
    answer = "def error_rate(y, p):\n    from tools.a.b import error_rate as f\n    return f(y, p)"
    files = {"tools/__init__.py": "", "tools/a/__init__.py": "", "tools/a/b.py": MODULE}
    assert hw2.start(handout(error_rate=answer), files).hand_in().startswith(READY)
    assert set(hw2.zipped()) == {"hw2.ipynb", *files}
    (hw2.folder / "tools/a/b.py").unlink()
    assert "No module named 'tools.a.b'" in hw2.hand_in()


def test_a_plot_needs_a_figure_which_may_stand_in_the_next_cell(hw3):
    hw3.start(handout("hw3", plot_boundaries="undefined_name"))
    (warning,) = warnings_in(hw3.hand_in())
    assert warning.startswith("`plot_boundaries` ended in an error (NameError")
    hw3.edit("undefined_name", "points = [1, 2]")
    assert "`plot_boundaries` shows no figure" in hw3.hand_in()
    hw3.add("points = [1, 2]", PLOT)
    assert hw3.hand_in().startswith(READY)
    hw3.edit(PLOT, "plt.plot([2, 1]);", run=False)
    assert "`plot_boundaries` has not been run as it now stands" in hw3.hand_in()


def test_answers_that_are_set_from_outside_their_own_statement_are_ready(hw3):
    given = solved("hw3")["SoftmaxClassifier"].replace("def predict(", "def old(")
    given += "\ndef predict(self, X):\n    return self.old(X)\nsetattr(SoftmaxClassifier, 'predict', predict)"
    chosen = "def choose():\n    global best_degree\n    best_degree = 2\nchoose()"
    hw3.start(handout("hw3", SoftmaxClassifier=given, best_degree=chosen, plot_boundaries=PLOT))
    assert hw3.hand_in().startswith(READY)


def test_a_variable_must_be_made_as_the_saved_cells_make_it(hw3):
    hw3.start(handout("hw3", best_degree="k = 2\nbest_degree = k + 0", plot_boundaries=PLOT))
    assert hw3.hand_in().startswith(READY)
    hw3.run("k = 3")
    hw3.edit("k = 2\n", "k = 3\n", run=False)
    assert "`best_degree` is `2` here, but comes out as `3`" in hw3.hand_in()
    hw3.edit("k + 0", "k / 0")
    assert "`best_degree` needs code that ends in ZeroDivisionError" in hw3.hand_in()


def test_a_variable_counts_at_its_check_cell(hw3):
    hw3.start(handout("hw3", best_degree="best_degree = 2", plot_boundaries=PLOT))
    hw3.add('check("best_degree")', "for best_degree in ['a', 'b']:\n    pass")
    (warning,) = warnings_in(hw3.hand_in())
    assert warning.startswith("`best_degree` counts as it stood at its last check cell")
    hw3.edit("for best_degree in ['a', 'b']:\n    pass", "best_degree = 3")
    hw3.add("best_degree = 3", 'grader.check("best_degree")')
    assert hw3.hand_in().startswith(READY)


def test_an_answer_that_never_ends_does_not_hang_the_cell(tmp_path):
    course = copy_course(
        tmp_path / "course", settings="limits=Limits(cell_seconds=2, call_seconds=1)"
    )
    desk = Desk("hw2", tmp_path, "--course", course)
    try:
        desk.start(handout(error_rate="def error_rate(y, p):\n    while True:\n        y = y"))
        desk.edit("def nll(", "import time\ntime.sleep(99)\ndef nll(", run=False)
        shown = desk.hand_in()
        (warning,) = warnings_in(shown)
        assert warning.startswith("`error_rate` crashed in a public check, or did not finish")
        assert shown.count("✓") == 10
        assert list(desk.zipped()) == ["hw2.ipynb"]
    finally:
        desk.close()


@pytest.mark.parametrize("magic", ["%%time\n", "%%capture\n", "%time ONE = 1\n"])
def test_an_answer_under_a_magic_is_ready(hw2, magic):
    answer = magic + RATE.format("ONE" if "ONE" in magic else 1)
    assert hw2.start(handout(error_rate=answer)).hand_in().startswith(READY)


def test_a_module_that_autoreload_has_reloaded_is_ready(hw2):
    loading = "%load_ext autoreload\n%autoreload 2\nfrom tools import error_rate"
    hw2.start(handout(error_rate=loading), {"tools.py": MODULE.replace("mean", "sum")})
    try:
        hw2.run("pass")  # It notes a module's date only once a later cell has run.
        write_files(hw2.folder, {"tools.py": MODULE})
        assert hw2.hand_in().startswith(READY)
    finally:
        hw2.run("%autoreload 0")


def test_a_function_that_is_defined_twice_is_reported_with_both_places(hw2):
    hw2.start(handout(error_rate=f"{RATE.format(2)}\n{RATE.format(1)}"))
    (warning,) = warnings_in(hw2.hand_in())
    places = r"in (cell \d+), line 1, and in \1, line 3. The one in line 3 counts."
    assert re.fullmatch(f"`error_rate` is defined {places}", warning)


def test_a_method_that_is_left_as_a_stub_is_named(hw3, tmp_path):
    stub = "def predict(self, X):\n        raise NotImplementedError\n    def other("
    code = solved("hw3")["SoftmaxClassifier"].replace("def predict(", stub)
    work = handout("hw3", SoftmaxClassifier=code, plot_boundaries=PLOT)
    named = "The method `SoftmaxClassifier.predict` is still a stub."
    assert named in hw3.start(work).check("SoftmaxClassifier")
    assert hw3.hand_in().count(named) == 1
    result = grade(tmp_path, "hw3", {"a": work})["a"]
    assert named in result["questions"]["SoftmaxClassifier"]["message"]


def test_the_zip_is_set_aside_once_other_code_runs_and_not_before(hw2):
    assert hw2.start(handout()).hand_in().startswith(READY)
    hw2.run(hw2.cell("def sigmoid")["source"])
    hw2.run("listed = os.listdir()")
    assert hw2.zipped()
    assert "is now hw2-outdated.zip" in hw2.run("def sigmoid(z):\n    return z")
    assert hw2.zipped() is None


def test_the_first_error_behind_a_variable_is_named(hw3):
    path = str(hw3.folder / "degree.txt")
    answer = f"text = open({path!r}).read()\nnumber = int(text)\nbest_degree = number"
    hw3.start(handout("hw3", best_degree=answer, plot_boundaries=PLOT), {"degree.txt": "2"})
    (warning,) = warnings_in(hw3.hand_in())
    assert "FileNotFoundError" in warning and "The grader has no such file" in warning


def test_an_attribute_that_is_set_after_the_check_cell_is_named(hw2):
    hw2.start(handout(error_rate="class C:\n    one = 1\n" + RATE.format("C.one ** 0")))
    hw2.add('check("error_rate")', "C.one = 2")
    (warning,) = warnings_in(hw2.hand_in())
    assert warning.startswith("`error_rate` uses `C`, which cell")


def test_the_second_run_changes_no_file_of_the_students(hw2):
    hw2.start(handout())
    hw2.add("def sigmoid", f"print(1, file=open({str(hw2.folder / 'log.txt')!r}, 'a'), flush=True)")
    assert hw2.hand_in().startswith(READY)
    assert (hw2.folder / "log.txt").read_text() == "1\n"


def test_a_zip_of_the_whole_folder_is_graded_with_no_word_of_our_files(hw2, tmp_path):
    folder = hw2.start(handout()).folder
    shutil.make_archive(tmp_path / "in" / "4217", "zip", folder)
    run("grade", "hw2", tmp_path / "in", "--out", tmp_path / "out")
    result = json.loads((tmp_path / "out/results/4217.json").read_bytes())
    assert (result["score"], result["notes"], result["other_files"]) == (90, [], [])
