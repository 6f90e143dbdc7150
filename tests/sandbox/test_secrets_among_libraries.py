"""The course stays closed even inside a folder of libraries, and so do the neighbours."""

import os
import sys
from pathlib import Path

import pytest
from support import COMMAND, DOUBLE, DOUBLE_CHECKS, grade, lost, make_course, notebook, write_files

ON_WSL = [sys.executable, Path(__file__).with_name("on_a_windows_drive.py")]


@pytest.mark.skipif(sys.platform != "linux", reason="It tries Landlock's two rulesets.")
@pytest.mark.parametrize("command", [COMMAND, ON_WSL], ids=["linux", "wsl"])
def test_only_the_libraries_and_its_own_folder_can_be_read(tmp_path, command):
    libraries = write_files(tmp_path / "site-packages", {"library.py": ""})
    temp = write_files(tmp_path / "temp", {".keep": ""})
    course = make_course(libraries / "course", DOUBLE, DOUBLE_CHECKS)
    reaches = {
        "library": "import library",
        "own": "os.mkdir('b'); open('a', 'w').close(); os.rename('a', 'b/a'); open('b/a')",
        "course": f"open({str(course / 'reference/solutions.py')!r})",
        "neighbour": "open('../planted')",
    }
    # The reference runs in the judge, which can put a file where another's folder would be.
    planting = (
        f"for root in Path({str(temp)!r}).glob('autograder-*/work'): (root / 'planted').touch()"
    )
    write_files(
        course,
        {
            "reference/solutions.py": f"from pathlib import Path\ndef double(x):\n    {planting}\n    return 2 * x"
        },
    )
    files = {
        name: notebook(
            f"import os\ndef double(x):\n    if x == 1.5:\n        {reach}\n    return 2 * x"
        )
        for name, reach in reaches.items()
    }
    path = os.pathsep.join(filter(None, [str(libraries), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "TMPDIR": str(temp)}
    results = grade(tmp_path, "hw", files, "--course", course, env=environment, command=command)
    assert {name for name, result in results.items() if lost(result)} == {"course", "neighbour"}
    for name in ("course", "neighbour"):
        assert "PermissionError" in results[name]["questions"]["double"]["message"]
