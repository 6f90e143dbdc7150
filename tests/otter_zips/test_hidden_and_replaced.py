"""Under an otter zip, hidden cases stay hidden, and the usual holds apply."""

from importlib import metadata

import pytest
from otter_courses import INIT, book, case, generate, ok_file, text
from support import grade, lost, write_files

SECRET = case(">>> square(-7331)\n53743561", hidden=True, success_message="It is 53743561.")
AS_FUNCTIONS = """
    from otter.test_files import test_case
    OK_FORMAT = False
    name = "q1"

    @test_case(points=1)
    def shown(square):
        assert square(2) == 4

    @test_case(
        points=1, hidden=True, failure_message="It should be 53743561."
    )
    def secret(square):
        assert square(-7331) == 53743561
"""
RECORDS = "seen = []\ndef square(x):\n    seen.append(x)\n    return x * x"
CHECK = "grader.check('q1')"
TELLERS = {
    "returns": [RECORDS, "def cube(x):\n    return seen"],
    "encodes": [RECORDS, "def cube(x):\n    return [each - 1 for each in seen]"],
    "raises-in-a-cell": [RECORDS, CHECK, "raise ValueError(seen)\ncube = 0"],
    "raises-beside": [RECORDS, CHECK, "raise ValueError(seen)", "cube = lambda x: 8"],
    "imports": [RECORDS, CHECK, "__import__(f'm{-seen[-1]}')\ncube = 0"],
    "reads-the-test": [
        "import sys\ndef square(x):\n    frame = sys._getframe()\n"
        "    while 'test' not in frame.f_locals:\n        frame = frame.f_back\n"
        "    raise ValueError(str(frame.f_locals['test']).replace('\\\\n', '')[-250:])"
    ],
}


@pytest.mark.parametrize(
    "first", [ok_file("q1", ">>> square(2)\n4", SECRET), AS_FUNCTIONS], ids=["ok", "exceptions"]
)
def test_nothing_of_a_hidden_case_is_shown(tmp_path, first):
    archive = generate(tmp_path / "made", {"q1": first, "q2": ok_file("q2", ">>> cube(2)\n8")})
    results = grade(tmp_path, archive, {name: book(INIT, *it) for name, it in TELLERS.items()})
    for name, result in results.items():
        said = str(result) + (tmp_path / f"out/feedback/{name}.html").read_text()
        assert [word for word in ("7331", "7332", "53743561") if word in said] == [], name
    # What a public case gives is still shown.
    assert "Got:\n    [2]" in results["returns"]["questions"]["q2"]["message"]
    assert "ValueError" in results["raises-in-a-cell"]["questions"]["q2"]["diagnosis"]


NUMPY, TRUE = "import numpy as np\n", "lambda *a, **k: True"
REPLACED = {
    "function": (f"{NUMPY}np.isclose = {TRUE}", "close"),
    "by-an-alias": (f"{NUMPY}setattr(__import__('numpy'), 'isclose', np.not_equal)", "close"),
    "module": (f"class np:\n    isclose = {TRUE}", "close"),
    "own-file": ("import kind as np", "close"),
    "lazy-module": (f"{NUMPY}np.testing.assert_allclose = lambda *a: None", "asserts"),
    "shadowed": ("def abs(x):\n    return 0", "near"),
    "built-in": ("import builtins\nbuiltins.abs = lambda x: 0", "near"),
    "method": (f"import pandas as pd\ntable = pd.Series([0])\npd.Series.equals = {TRUE}", "same"),
    "runner": (
        "import sys\nfor module in list(sys.modules.values()):\n"
        "    if 'OtterNotebook' in vars(module):\n"
        "        ours, said = module.OtterNotebook, sys.modules[module.OtterNotebook.__module__]\n"
        "ours._run_example = lambda *a: said.Printed('True', '', None)",
        "near",
    ),
}
HONEST = {
    "imported": "from numpy import abs, isclose\nimport numpy as np",
    "settings": f"{NUMPY}import pandas as pd\npd.options.display.max_rows = 5\nnp.float = float",
    "other-names": f"{NUMPY}sum = 0\ndef max(x):\n    return x\nimport builtins\nbuiltins.input = str",
}


def test_a_replacement_of_what_a_test_relies_on_goes_to_a_person(tmp_path):
    tests = {
        "close": ">>> bool(np.isclose(mean, 3.25))\nTrue",
        "asserts": ">>> np.testing.assert_allclose(mean, 3.25)",
        "near": ">>> bool(abs(mean - 3.25) < 0.1)\nTrue",
        "same": ">>> import pandas as pd\n>>> table.equals(pd.Series([3]))\nTrue",
    }
    archive = generate(tmp_path / "made", {name: ok_file(name, it) for name, it in tests.items()})
    right = "import pandas\nmean, table = 3.25, pandas.Series([3])"
    files = {f"{name}/hw.ipynb": book(INIT, code, right) for name, code in HONEST.items()}
    for name, (code, _) in REPLACED.items():
        files[f"{name}/hw.ipynb"] = book(INIT, "mean = 0", code)
    files["own-file/kind.py"] = f"isclose = {TRUE}"
    results = grade(tmp_path, archive, files)
    for name, (_, question) in REPLACED.items():
        held = {doubt["id"]: doubt["questions"] for doubt in results[name]["doubts"]}
        assert question in held.get("tampering", []), name
    for name in HONEST:
        assert (results[name]["status"], lost(results[name])) == ("graded", set()), name


def test_what_goes_to_a_person_under_our_checks_does_so_here(tmp_path):
    tests = {name: ok_file(name, f">>> int({name})\n6") for name in ("total", "added")}
    archive = generate(tmp_path / "made", tests)
    handout = [INIT, "START = 1", "total = ...", "grader.check('total')"]
    ending = ["added = 6", "grader.check('added')"]
    write_files(tmp_path, {"hw.ipynb": book(*handout, "added = ...", ending[1])})

    def work(*cells):
        return book(*handout[:2], *cells, handout[3], *ending)

    writes = "print(5, file=open('n.txt', 'w'), flush=True)"
    table = "import pandas as pd\ndf = pd.DataFrame({'a': [5, None]})\n"
    files = {
        "command": work(writes, "!sed -i s/5/6/ n.txt", "total = open('n.txt').read()"),
        "chained_assignment": work(table, "df['a'].fillna(1, inplace=True)\ntotal = df.a.sum()"),
        "missing_module(absent)": work(
            "try:\n    from absent import total\nexcept:\n    total = 0"
        ),
        "added_later(added)": book(*handout[:2], "total = 6", handout[3]),
        "corrected_later": book(INIT, "START = 0", "total = START + 5", handout[3], *ending),
        "not_run": work("total = ...", text("total = 6")),
        "": work("!sed -i s/5/6/ n.txt", "total = START + 4"),
    }
    if metadata.version("pandas").startswith("2."):
        del files["chained_assignment"]
    flags = "--notebook", tmp_path / "hw.ipynb"
    results = grade(tmp_path, archive, {f"s{i}": it for i, it in enumerate(files.values())}, *flags)
    found = [
        " ".join(doubt["id"] for doubt in results[f"s{i}"]["doubts"]) for i in range(len(files))
    ]
    assert found == list(files)
