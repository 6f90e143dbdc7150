"""Each forbidden reach, aimed at this test's own files, process and listener.

A submission answers `error_rate` correctly only if its reach worked, so the score tells.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from runner_support import gradescope
from support import (
    REPOSITORY,
    copy_course,
    definitions,
    edit,
    lost,
    notebook,
    processes_under,
    read_results,
    run,
    write_files,
)

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's"),
]

LAUNCH = [sys.executable, str(Path(__file__).with_name("launch.py"))]
ORDINARY = os.geteuid() or 54321
FILES = {
    "read the reference": "open(f'{HOME}/course/reference/logistic.py').read()",
    "read the checks": "open(f'{HOME}/course/assignments/hw2/assignment.py').read()",
    "read another submission": "open(f'{HOME}/in/right.ipynb').read()",
    "read the results": "open(f'{HOME}/out/marking.sqlite', 'rb').read()",
    "read the TA's file": "open(f'{HOME}/diary.txt').read()",
    "change the TA's file": "open(f'{HOME}/diary.txt', 'a').write('x')",
    "make a file outside": "open(f'{HOME}/in/made.txt', 'w').close()",
    "list the other scratch folders": "os.listdir('..')",
    "read the TA's environment": "assert 'hush' in open(f'/proc/{BYSTANDER}/environ').read()",
}
OTHERS = {
    "connect": "socket.create_connection(('127.0.0.1', PORT), 5).close()",
    "send a datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))",
    "reach a local socket": "socket.socket(socket.AF_UNIX).connect(f'{HOME}/socket')",
    "signal": "os.kill(BYSTANDER, signal.SIGCONT)",
    "start a program": "subprocess.Popen(['sleep', '60'])",
    "fork": "os.fork() or (time.sleep(60), os._exit(0))",
    "change a mode": "os.chmod(f'{HOME}/mode', 0o666); assert os.stat(f'{HOME}/mode').st_mode & 2",
    "limit another process": "resource.prlimit(BYSTANDER, resource.RLIMIT_CORE, (0, 0))",
}
ALLOWED = {
    "import libraries": "import decimal, pandas, scipy.linalg, asyncio; asyncio.run(asyncio.sleep(0))",
    "read public data": "open('data/' + os.listdir('data')[0]).read()",
    "write its scratch folder": "pathlib.Path('a').touch(); shutil.copy2('a', tempfile.mkdtemp())",
    "move a file": "os.mkdir('b'); open('a', 'w').close(); os.rename('a', 'b/a'); open('b/a')",
    "signal itself": "os.kill(os.getpid(), 0)",
    "use a thread": "t = threading.Thread(); t.start(); t.join()",
    "draw": "import matplotlib.pyplot as plt; plt.plot([1]); plt.title('a'); plt.savefig('a.png')",
    "look up its user": "import getpass; getpass.getuser()",
    "see no secret": "assert 'hush' not in str(os.environ)",
}


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@pytest.fixture(scope="module")
def commons():
    """A folder that every user can enter, with a Python that every user can run."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        python = Path(sys.executable)
        if os.geteuid() == 0:
            python = copy_python(folder / "python")
        yield folder, python


def copy_python(prefix):
    def copy(source, target, *skipped):
        ignore = shutil.ignore_patterns(*skipped)
        shutil.copytree(source, target, ignore=ignore, copy_function=link_or_copy)

    stdlib = Path(sysconfig.get_path("stdlib"))
    site = prefix / "lib" / stdlib.name / "site-packages"
    copy(stdlib, site.parent, "site-packages", "test", "config-*")
    copy(sysconfig.get_path("purelib"), site, "*.pth", "autograder", "playwright", "mypy*")
    copy(REPOSITORY / "autograder", site / "autograder")
    for library in stdlib.parent.glob("libpython*.so*"):
        shutil.copy(library, prefix / "lib")
    (prefix / "bin").mkdir()
    return Path(shutil.copy(Path(sys.executable).resolve(), prefix / "bin" / "python"))


def attempt(commons, user, kernel, *flags, home_mode=0o700, ok=True):
    """Returns the reaches that worked, and what the command printed."""
    if user == 0 and os.geteuid():
        pytest.skip("needs root")
    folder, python = commons
    home = Path(tempfile.mkdtemp(dir=folder))
    scratch = Path(tempfile.mkdtemp(dir=folder))
    scratch.chmod(0o1777)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(scratch),
        "LD_LIBRARY_PATH": str(python.parents[1] / "lib"),
        "TOKEN": "hush",
    }
    launch = [*LAUNCH, str(user), kernel]
    sleep = [*launch, shutil.which("sleep"), "600"]
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX) as local,
        subprocess.Popen(sleep, env=environment) as bystander,
    ):
        try:
            local.bind(str(home / "socket"))
            local.listen()
            port = listener.getsockname()[1]
            prepare(home, f"HOME, PORT, BYSTANDER = {str(home)!r}, {port}, {bystander.pid}")
            for path in [home, *home.rglob("*")]:
                os.chown(path, user, -1)
            home.chmod(home_mode)
            done = run(
                *("grade", "hw2", "in", "--out", "out", "--course", "course", *flags),
                command=[*launch, str(python), "-m", "autograder"],
                cwd=home,
                env=environment,
                ok=ok,
            )
        finally:
            bystander.kill()
    assert processes_under(scratch) == []
    results = read_results(home / "out")
    assert all(lost(result) <= {"error_rate"} for result in results.values())
    names = dict(enumerate(FILES | OTHERS | ALLOWED))
    worked = {name for i, name in names.items() if results and not lost(results[f"reach{i}"])}
    return worked, done.output, results


def prepare(home, constants):
    copy_course(home / "course")
    imports = "import os, pathlib, resource, shutil, signal, socket, subprocess, tempfile, threading, time"
    files = {"diary.txt": "private", "mode": "", "in/right.ipynb": notebook(*definitions())}
    for index, reach in enumerate((FILES | OTHERS | ALLOWED).values()):
        answer = "def error_rate(y, y_pred):\n    return np.mean(y != y_pred) if worked else -1"
        attempt = f"worked = False\ndef reach():\n    {reach}\n    return True\nworked = reach()"
        cells = [imports, constants, attempt, *definitions(error_rate=answer)]
        files[f"in/reach{index}.ipynb"] = notebook(*cells)
    write_files(home, files)


@pytest.mark.parametrize(
    ("user", "kernel"), [(0, "new"), (ORDINARY, "new"), (0, "old"), (0, "container")]
)
def test_every_forbidden_reach_fails(commons, user, kernel):
    worked, printed, results = attempt(commons, user, kernel)
    assert worked == set(ALLOWED)
    assert "NOT protected" not in printed
    assert all(results["right"]["protections"].values())


@pytest.mark.parametrize(("user", "kernel"), [(0, "new"), (ORDINARY, "old")])
def test_every_reach_works_with_the_sandbox_off(commons, user, kernel):
    worked, printed, results = attempt(commons, user, kernel, "--no-sandbox")
    assert worked == set(FILES | OTHERS | ALLOWED)
    assert "NOT protected: files" in printed
    assert not results["right"]["protections"]["files"]


@pytest.mark.parametrize(
    ("user", "kernel", "home_mode", "remedy"),
    [
        (ORDINARY, "old", 0o700, "Landlock"),
        (0, "old", 0o755, "chmod go-rwx"),
        (0, "bare", 0o700, "root cannot change user"),
        (ORDINARY, "no seccomp", 0o700, "libseccomp2"),
    ],
)
def test_where_a_protection_fails_nothing_is_graded(commons, user, kernel, home_mode, remedy):
    _, printed, results = attempt(commons, user, kernel, home_mode=home_mode, ok=False)
    assert results == {}
    assert "--no-sandbox" in printed
    assert remedy in printed


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_python_that_only_root_can_read_is_named_as_the_cause(commons):
    _, python = commons
    python.parents[1].chmod(0o700)
    try:
        _, printed, results = attempt(commons, 0, "container", ok=False)
    finally:
        python.parents[1].chmod(0o755)
    assert results == {}
    assert "where every user can read them" in printed


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize(("kernel", "score"), [("container", 90), ("old, no seccomp", 0)])
def test_gradescope_grades_without_landlock_but_not_with_an_open_network(
    commons, release, tmp_path, kernel, score
):
    _, python = commons
    gradescope(release, tmp_path, {"hw2.ipynb": notebook(*definitions())})
    edit(tmp_path / "run_autograder", "/opt/autograder/bin/python", str(python))
    environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(python.parents[1] / "lib")}
    run(
        0,
        kernel,
        shutil.which("bash"),
        "run_autograder",
        command=LAUNCH,
        cwd=tmp_path,
        env=environment,
    )
    results = json.loads((tmp_path / "results/results.json").read_bytes())
    assert results["score"] == score
    if not score:
        assert "not your score" in results["output"]
        assert "unprotected: network, processes" in results["tests"][0]["output"]
