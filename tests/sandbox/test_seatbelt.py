"""macOS's sandbox. On Linux a stand-in takes Seatbelt's call, and on a Mac the real one does."""

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from as_a_mac import START, parameters_of, paths_in
from support import (
    COMMAND,
    DOUBLE,
    DOUBLE_CHECKS,
    grade,
    lost,
    make_course,
    notebook,
    read_results,
    run,
    write_files,
)

from autograder._sandbox import seatbelt

LIMITS = "limits=Limits(cell_seconds=0.5, call_seconds=0.5)"
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="The stand-in needs Landlock.")


def mac(behaviour):
    stand_in = [sys.executable, Path(__file__).with_name("as_a_mac.py"), behaviour]
    return COMMAND if sys.platform == "darwin" else stand_in


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", DOUBLE, DOUBLE_CHECKS, LIMITS)


def test_the_profile_denies_by_default_and_no_path_is_part_of_its_text(tmp_path, monkeypatch):
    scratch, secret = tmp_path / 'a") (allow default) ("é', Path(np.__file__).parent / "a course"
    calls, removed = [], []
    start = START(lambda text, _, array, __: calls.append((text, parameters_of(array))) or 0)
    library = SimpleNamespace(sandbox_init_with_parameters=start, shm_unlink=removed.append)
    monkeypatch.setattr(seatbelt, "_system_library", lambda: library)
    seatbelt.Seatbelt([secret], tmp_path).enter(SimpleNamespace(scratch=str(scratch)))

    ((profile, parameters),) = calls
    rules = re.sub(r"(?m)^;.*\n", "", profile.decode())
    assert rules.startswith("(version 1)\n(deny default") and rules.count("(") == rules.count(")")
    assert set(re.findall(r'param "(\w+)"', rules)) == set(parameters)
    assert parameters["SCRATCH"] == str(scratch.resolve()) and "allow default" not in rules
    assert not re.search(r"allow[^(]*(network|process-fork|process-exec|iokit)", rules)
    assert re.findall(r"allow[^(]*(?:mach|ipc).*", rules) == [
        'allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        'allow ipc-posix-shm* (ipc-posix-name (param "OPENMP")))',
    ]
    assert parameters["OPENMP"] == f"/__KMP_REGISTERED_LIB_{os.getpid()}"
    assert removed == [parameters["OPENMP"].encode()]
    assert secret.resolve() in paths_in(profile, parameters, "deny")
    assert rules.rindex("(allow file-read* (subpath") < rules.index("(deny file-read*")
    assert not any(map(tmp_path.is_relative_to, paths_in(profile, parameters, "allow")))


def test_where_it_holds_a_class_is_graded_and_no_sleeper_holds_it_up(course, tmp_path):
    prying = f"def double(x):\n    open({str(course / 'reference/solutions.py')!r})\n    return 2*x"
    threads = "import os\nassert os.environ['VECLIB_MAXIMUM_THREADS'] == '1'\n"
    submissions = {
        "right": notebook(threads + "open('notes.txt', 'w').write('mine')", DOUBLE),
        "prying": notebook(prying),
        "sleeps": notebook("import time\ntime.sleep(1e6)", DOUBLE),
        "dozes": notebook("import time\ndef double(x):\n    while True:\n        time.sleep(0.01)"),
    }
    results = grade(tmp_path, "hw", submissions, "--course", course, command=mac("holds"))
    assert {name for name, result in results.items() if lost(result)} == {"prying", "dozes"}
    assert results["right"]["notes"] == [] and results["right"]["protections"]["network"]
    assert "PermissionError" in results["prying"]["questions"]["double"]["message"]
    for name in ("sleeps", "dozes"):
        assert "did not finish in 0.5 s" in " ".join(results[name]["notes"])


@only_on_linux
@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("absent", "this system has no Seatbelt"),
        ("refuses", "Seatbelt refused the profile: unbound variable: file-link"),
        ("does nothing", "unprotected: files, environment, network, signals, processes"),
        ("files only", "processes."),
        ("too strict", "Seatbelt is too strict"),
    ],
)
def test_where_it_does_not_hold_nobody_is_graded(course, tmp_path, behaviour, cause):
    reading = "import os\ndef double(x):\n    os.listdir('.')\n    return 2 * x"
    write_files(course, {"reference/solutions.py": reading})
    mark = tmp_path / "ran"
    files = write_files(tmp_path / "in", {"a.ipynb": notebook(f"open({str(mark)!r}, 'w')", DOUBLE)})
    arguments = "grade", "hw", files, "--course", course, "--out", tmp_path / "out"
    said = " ".join(run(*arguments, ok=False, command=mac(behaviour)).output.split())
    assert cause in said and "--no-sandbox" in said
    assert not mark.exists() and not read_results(tmp_path / "out")


@only_on_linux
def test_the_demo_says_why_and_goes_on_without_it(tmp_path):
    said = run("demo", "--students", 2, "--out", tmp_path / "demo", command=mac("refuses")).output
    assert "Seatbelt refused" in said and len(read_results(tmp_path / "demo/term/hw2")) == 2
