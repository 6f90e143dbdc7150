"""Which names an answer is judged with, and work on an earlier release. All students are synthetic."""

import json
from textwrap import dedent

import pytest
from otter_courses import edited
from support import (
    DOUBLE,
    DOUBLE_CHECKS,
    edit,
    grade,
    lost,
    make_course,
    notebook,
    read_results,
    run,
    write_files,
)

CHECK, USES_K = 'grader.check("double")', "def double(x):\n    return k * x"
USES_HELPER, HELPER = "def double(x):\n    return add(x, x)", "def add(a, b):\n    return a + b"
RIGHT = {
    "constant-reused": ["k = 2", USES_K, CHECK, "k = 3"],
    "constant-mended": ["k = 3", USES_K, CHECK, "k = 2"],
    "mended-between-checks": ["k = 3", USES_K, CHECK, "k = 2", CHECK, "k = 4"],
    "changed-in-place": ["k = np.full((), 2.0)", USES_K, CHECK, "k *= 2"],
    "large-data": [
        "k = np.full(8 * 10**7, 2.0)",
        "double = lambda x: k[0] * x",
        CHECK,
        "np.ones(10**7)",
    ],
    "helper-then-constant": ["def k(x):\n    return x\nk(1)", "k = 2", USES_K],
    "helper-below-then-reused": [USES_HELPER, HELPER, "add = 3"],
    "awaited": ["import asyncio\nk = await asyncio.sleep(0, 2)", USES_K],
    "kernel-stopped-too": ["k = 2", "1 / 0\nk = 3", USES_K],
    "kernel-went-on": ["k = 1", "import absent\nk += 1", USES_K],
    "went-on-with-its-names": ["import absent\nk = 1", "absent.seed(0)\nk += 1", USES_K],
    "in-a-folder": ["os.mkdir('d'); os.chdir('d')", "k = len(os.listdir('..'))", USES_K],
}
WRONG = {
    "right-only-in-between": ["k = 3", USES_K, CHECK, "k = 2", "k = 4"],
    "defined-again": [DOUBLE, CHECK, "def double(x):\n    return x"],
    "forbidden-at-the-end": ["add = max", USES_HELPER, CHECK, "from operator import add"],
}


def test_an_answer_counts_as_at_its_check_cell_or_as_at_the_end(tmp_path):
    course = make_course(tmp_path / "course", DOUBLE, DOUBLE_CHECKS, "forbid=['operator']")
    files = {name: notebook(*cells) for name, cells in (RIGHT | WRONG).items()}
    results = grade(tmp_path, "hw", files, "--course", course)
    assert {name for name, result in results.items() if lost(result)} == set(WRONG)
    assert {result["status"] for result in results.values()} == {"graded"}


SCALER = "class Scaler:\n    def scale(self, x):\n        return k * x"


def test_an_object_and_what_changes_after_a_check_cell(tmp_path):
    checks = """
        scaler = hw.variable("scaler", solutions.scaler, points=1)
        @scaler.check()
        def doubles(scaler):
            assert scaler.scale(3) == 6"""
    reference = f"{DOUBLE}\nk = 2\n{SCALER}\nscaler = Scaler()"
    more = dedent(checks)
    course = make_course(
        tmp_path / "c", reference, DOUBLE_CHECKS, more=more, cells=["scaler = ..."]
    )
    made = [DOUBLE, SCALER, "scaler = Scaler()", 'grader.check("scaler")']
    setting = ["class C:\n    k = 2", "def double(x):\n    return C.k * x", CHECK, "C.k = 3"]
    large = ["big = np.full(10**6, 2)", "double = lambda x: big[0] * x", CHECK, "big[0] = 3"]
    stopped = json.loads(notebook("k = 2", "np.misspelt\nk = 3", *made))
    stopped["cells"][1]["outputs"] = [{"output_type": "error", "ename": "AttributeError"}]
    files = {
        "name-reused": notebook("k = 2", *made, "k = 3"),
        "kernel-stopped": json.dumps(stopped).encode(),
        "mended-too-late": notebook("k = 3", *made, "scaler.scale = double"),
        "attribute-set": notebook("k = 2", *made, *setting),
        "large-data-set": notebook("k = 2", *made, *large),
    }
    results = grade(tmp_path, "hw", files, "--course", course)
    assert {name: (lost(it), held(results)[name]) for name, it in results.items()} == {
        "name-reused": (set(), []),
        "kernel-stopped": (set(), []),
        "mended-too-late": ({"scaler"}, ["changed_later"]),
        "attribute-set": ({"double"}, ["changed_object"]),
        "large-data-set": ({"double"}, ["changed_object"]),
    }


def prose(text):
    return {"cell_type": "markdown", "source": text, "metadata": {}}


@pytest.fixture
def term(tmp_path):
    """A course that has been released once, and the notebook that students fetched."""
    course = make_course(tmp_path / "course", DOUBLE, DOUBLE_CHECKS)
    handout = json.loads(notebook("FACTOR = 3", "def double(x):\n    raise NotImplementedError"))
    handout["cells"].insert(1, prose("## Double\n\nMultiply by `FACTOR`."))
    write_files(course, {"student_template/hw.ipynb": json.dumps(handout).encode()})
    return course, release(course)


def release(course):
    run("release", "hw", "--out", course / "release", "--course", course)
    return (course / "release/student/hw.ipynb").read_bytes()


def answered(handout, code):
    return edited(handout, ("raise NotImplementedError", code))


def held(results):
    return {name: [doubt["id"] for doubt in it["doubts"]] for name, it in results.items()}


@pytest.mark.parametrize(
    ("old", "new"), [("FACTOR = 3", "FACTOR = 2"), ("Multiply by `FACTOR`.", "Multiply by 2.")]
)
def test_a_given_cell_that_was_corrected_since(tmp_path, term, old, new):
    course, earlier = term
    edit(course / "student_template/hw.ipynb", old, new)
    later = release(course)
    files = {
        "early": answered(earlier, "return FACTOR * x"),
        "early-too": answered(earlier, "return x * FACTOR"),
        "early-and-right": answered(earlier, "return 2 * x"),
        "own-edit": edited(answered(later, "return FACTOR * x"), ("FACTOR = ", "FACTOR = 5 + ")),
    }
    write_files(tmp_path / "in", {f"{name}.ipynb": it for name, it in files.items()})
    said = run("grade", "hw", "in", "--out", "out", "--course", course, cwd=tmp_path).output
    assert held(read_results(tmp_path / "out")) == {
        "early": ["corrected_later"],
        "early-too": ["corrected_later"],
        "early-and-right": [],
        "own-edit": [],
    }
    assert said.count("2 submissions to review") == 1


def test_questions_that_were_added_since(tmp_path, term):
    course, earlier = term
    edit(course / "reference/solutions.py", "def ", "def half(x):\n    return x / 2\ndef ")
    more = "hw.question(solutions.half, points=1).matches([(3.0,), (5.0,)])\n"
    more += "hw.written('why', points=2, model_answer='It is linear.')\n"
    edit(course / "assignments/hw/assignment.py", "double = ", f"{more}double = ")
    handout = json.loads((course / "student_template/hw.ipynb").read_bytes())
    handout["cells"] += json.loads(notebook("def half(x):\n    ..."))["cells"]
    handout["cells"].append(prose("**Your answer (why):**"))
    write_files(course, {"student_template/hw.ipynb": json.dumps(handout).encode()})
    later = answered(release(course), "return 2 * x")
    files = {
        "early": answered(earlier, "return 2 * x"),
        "skipped": later,
        "deleted": edited(later, ("def half", None), ('check("half")', None)),
    }
    assert held(grade(tmp_path, "hw", files, "--course", course)) == {
        "early": ["added_later(half)", "added_later(why)"],
        "skipped": [],
        "deleted": [],
    }


def test_a_data_file_that_was_corrected_since(tmp_path):
    more = "hw.variable('rows', 3, points=1)"
    course = make_course(tmp_path / "c", DOUBLE, DOUBLE_CHECKS, more=more, cells=["rows = ..."])
    files = {}
    for name, data in [("early", "1\n2\n"), ("late", "1\n2\n3\n")]:
        write_files(course, {"assignments/hw/data/rows.csv": data})
        files[name] = edited(release(course), ("rows = ...", "rows = 2"))
    results = grade(tmp_path, "hw", files, "--course", course)
    assert held(results) == {"early": ["corrected_later"], "late": []}


def test_an_earlier_releases_text_is_not_taken_for_the_students(tmp_path):
    written = "hw.written('why', points=2, model_answer='It is linear.')"
    course = make_course(tmp_path / "course", DOUBLE, DOUBLE_CHECKS, more=written)
    handout = json.loads((course / "student_template/hw.ipynb").read_bytes())
    handout["cells"] += [prose("## Why\n\nIs it lineer?"), prose("**Your answer (why):**\n\nSay.")]
    write_files(course, {"student_template/hw.ipynb": json.dumps(handout).encode()})
    blank = answered(release(course), "return 2 * x")
    files = {"blank": blank, "typed": edited(blank, ("Say.", "Yes."))}
    before = grade(tmp_path, "hw", files, "--course", course)
    edit(course / "student_template/hw.ipynb", "lineer", "linear")
    edit(course / "student_template/hw.ipynb", "Say.", "One word.")
    after = grade(tmp_path, "hw", files, "--course", course)
    assert [it["written"] for it in after.values()] == [it["written"] for it in before.values()]
    assert "lineer" not in str(after)


def test_public_tests_are_ascii_and_mean_the_same(tmp_path):
    checks = """
        initial = hw.question(solutions.initial, points=1)
        initial.matches([("Émile",), ("\\\\Ω😀",)], public=True, name="prénoms")
        initial.matches([("Zoë",), ("Bo",)], name="cachés")"""
    reference = "def initial(name):\n    return name[:2].lower()"
    course = make_course(tmp_path / "course", reference, checks)
    release(course)
    source = (course / "release/student/tests/initial.py").read_bytes()
    assert source.isascii()
    assert all(ascii(text).encode() in source for text in ("Émile", "\\Ω😀", "prénoms"))
