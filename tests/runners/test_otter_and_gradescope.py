"""One engine, run in three ways: `grade`, stock `otter run`, and Gradescope's `run_autograder`."""

import os
import pickle
import subprocess
import zipfile

import pytest
from runner_support import gradescope, otter_run, scored
from support import (
    DOUBLE,
    DOUBLE_CHECKS,
    definitions,
    grade,
    handout,
    homework,
    lost,
    make_course,
    notebook,
    processes_under,
    run,
    scores,
    solved,
    write_files,
)

from autograder._release.notebooks import answer_source

SUBMISSIONS = {
    "right": handout(),
    "partly": handout(
        sigmoid="def sigmoid(z):\n    return 1 / (1 + np.exp(z))",
        nll="def nll(beta, X, y):\n    return np.sum(np.log(1 + np.exp(X @ beta)) - y * (X @ beta))",
        regularized_nll="""
            def regularized_nll(beta, X, y, alpha):
                return (nll(beta, X, y) + alpha / 2 * beta @ beta) / len(y)""",
        expand_features="def expand_features(X, degree):\n    raise SystemExit",
    ),
    "blank": handout(**dict.fromkeys(solved())),
}


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return grade(tmp_path_factory.mktemp("ours"), "hw2", SUBMISSIONS)


@pytest.mark.parametrize("name", SUBMISSIONS)
def test_every_runner_gives_the_same_score_on_every_question(release, ours, tmp_path, name):
    docked = {question: scores(ours["partly"])[question] for question in lost(ours["partly"])}
    assert docked == {"sigmoid": 4.5, "nll": 10, "regularized_nll": 4, "expand_features": 0}
    path = write_files(tmp_path, {"hw2.ipynb": SUBMISSIONS[name]}) / "hw2.ipynb"
    through_otter = otter_run(release, path)
    assert scored(through_otter) == scores(ours[name])
    assert "run_check" not in str(through_otter)
    on_gradescope = gradescope(release, tmp_path / "root", {"hw2.ipynb": SUBMISSIONS[name]})()
    assert scored(on_gradescope) == scores(ours[name])
    assert on_gradescope["score"] == ours[name]["score"]


@pytest.mark.parametrize(
    ("name", "wrong"),
    [("hw1", ["column_stats", "ridge_fit", "soft_threshold"]), ("hw2", ["predict_proba", "nll"])],
)
def test_through_otter_a_wrong_helper_costs_its_own_question_alone(tmp_path, name, wrong):
    from autograder._release.release import write_release

    loaded = homework(name)
    write_release(loaded, tmp_path)
    changes = {
        q: answer_source(loaded, q, loaded.autograded[q].mistakes[0].function) for q in wrong
    }
    write_files(tmp_path, {"mine.ipynb": handout(name, **changes)})
    tests = otter_run(tmp_path, tmp_path / "mine.ipynb")["tests"]
    assert {t["name"] for t in tests if t.get("score", 0) < t.get("max_score", 0)} == set(wrong)


def test_otter_neither_unpickles_nor_imports_what_was_handed_in(release, tmp_path):
    mark = tmp_path / "ran"

    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(mark),)

    module = f"import os\nos.mkdir({str(mark)!r})"
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("hw2.ipynb", notebook("from tools import *"))
        archive.writestr("tools.py", "\n".join(definitions()))
        archive.writestr(".OTTER_LOG", pickle.dumps(Trap()))
        for name in ("ipykernel_launcher.py", "otter.py", "autograder/__init__.py"):
            archive.writestr(name, module)
    assert sum(scored(otter_run(release, tmp_path / "mine.zip")).values()) == 90
    assert not mark.exists()


def test_gradescope_shows_nothing_of_a_hidden_check_before_publication(release, tmp_path):
    tattles = """
        def sigmoid(z, calls=[]):
            print("secret", z)
            calls.append(1)
            if abs(z).max() > 100:
                raise ValueError("secret")
            return np.exp(-np.logaddexp(0, -z))"""
    files = {
        "a.ipynb": handout(sigmoid=tattles, predict="def predict(beta, X):\n    return X @ beta")
    }
    results = gradescope(release, tmp_path, files)()
    visible = {t["name"]: t for t in results["tests"] if t["visibility"] == "visible"}
    later = {t["name"]: t for t in results["tests"] if t["visibility"] == "after_published"}
    assert visible["sigmoid (public checks)"]["status"] == "passed"
    assert "For the input" in visible["predict (public checks)"]["output"]
    assert "ValueError" in later["sigmoid"]["output"]
    assert "ValueError" not in str([visible, results["output"]])
    assert "secret" not in str(visible).replace('raise ValueError("secret")', "")
    assert (results["stdout_visibility"], results["output_format"]) == ("hidden", "text")


@pytest.mark.parametrize("damage", ["nothing handed in", "course", "package"])
def test_gradescope_always_gets_valid_results(release, tmp_path, damage):
    start = gradescope(
        release, tmp_path, {} if damage.startswith("nothing") else {"a.py": b"x = 1"}
    )
    if damage == "course":
        (tmp_path / "source/course/reference/logistic.py").write_text("1 / 0")
    if damage == "package":
        (tmp_path / "source/package/autograder/_errors.py").write_text("import os\nos._exit(9)")
    results = start()
    assert results["score"] == 0
    assert "not your score" in results["output"]


# It stands for apt-get, Python, pip and uv, and fails where its arguments hold $REFUSED.
INSTALLER = """\
#!/usr/bin/env bash
[[ "$1 $2" == "pip install" ]] && echo "$*" >> "$LOG"
if [[ "$1" == venv || "$2" == venv ]]; then
    mkdir -p "${!#}/bin"
    for name in pip uv python; do cp "$0" "${!#}/bin/$name"; done
fi
[[ "$*" != *"$REFUSED"* ]]
"""


def mock_programs(folder, programs, monkeypatch):
    for path in write_files(folder, programs).iterdir():
        path.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.mark.parametrize(("refused", "tries"), [("nothing", [True]), ("cpu", [True, False])])
def test_setup_asks_for_pytorchs_cpu_build_first(release, tmp_path, monkeypatch, refused, tries):
    script = zipfile.ZipFile(release / "autograder.zip").read("setup.sh").decode()
    write_files(tmp_path, {"setup.sh": script.replace("/opt/", f"{tmp_path}/")})
    mock_programs(tmp_path / "bin", {"apt-get": INSTALLER, "python3": INSTALLER}, monkeypatch)
    environment = os.environ | {"LOG": str(tmp_path / "log"), "REFUSED": f" {refused} "}
    subprocess.run(["bash", tmp_path / "setup.sh"], env=environment, check=True)
    installs = (tmp_path / "log").read_text().splitlines()
    assert ["--torch-backend cpu" in line for line in installs] == tries


# It stands for `timeout`, and its time is up once the file `slow` appears.
TIMEOUT = """\
#!/usr/bin/env bash
echo "$4" > "$TMPDIR/seconds"
"${@:5}" &
for _ in $(seq 1200); do
    [ -n "$(find "$TMPDIR" -name slow 2> /dev/null)" ] && break
    sleep 0.1
done
kill $!
wait $!
"""
SLOW = "open(os.environ['TMPDIR'] + '/slow', 'w').close(); [time.sleep(0.1) for _ in range(1200)]"


@pytest.mark.parametrize("slow_in", ["answer", "cell", "judge"])
def test_gradescope_gets_results_before_its_timeout(tmp_path, monkeypatch, slow_in):
    half = "def half(x):\n    return x / 2"
    checks = f"""{DOUBLE_CHECKS}
half = hw.question(solutions.half, points=1)
half.matches([(3.0,), (5.0,)], public=True)
half.matches([(9.0,), (-1.0,)], points=1)
import os, time
if 'SLOW_JUDGE' in os.environ: {SLOW}
"""
    limits = "limits=Limits(cell_seconds=200, call_seconds=200, submission_seconds=600)"
    course = make_course(tmp_path / "course", f"{DOUBLE}\n{half}", checks, limits)
    said = run("release", "hw", "--course", course, "--out", tmp_path, "--gradescope-minutes", 20)
    assert "may need 41 minutes" in said.output
    mock_programs(tmp_path / "bin", {"timeout": TIMEOUT}, monkeypatch)
    monkeypatch.setenv("TMPDIR", str(temp := write_files(tmp_path / "temp", {".keep": ""})))
    if slow_in == "judge":
        monkeypatch.setenv("SLOW_JUDGE", "1")
    slow_half = f"def half(x):\n    if x == 9: {SLOW}\n    return x / 2"
    cells = ["import os, time", DOUBLE, slow_half, SLOW if slow_in == "cell" else ""]
    results = gradescope(tmp_path, tmp_path / "root", {"hw.ipynb": notebook(*cells)})()
    assert (temp / "seconds").read_text() == f"{19 * 60}\n"
    assert "not your score" in results["output"] and "time was nearly up" in str(results)
    assert results["score"] == (2 if slow_in == "answer" else 0)
    assert processes_under(temp) == []


def test_the_zip_carries_our_package_but_no_other_homework(release):
    names = zipfile.ZipFile(release / "autograder.zip").namelist()
    assert {
        "setup.sh",
        "package/autograder/otter_plugin.py",
        "course/reference/logistic.py",
    } <= set(names)
    assert not [name for name in names if "hw1" in name or "linear" in name or "files/" in name]
