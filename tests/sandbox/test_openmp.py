"""LLVM's OpenMP registers each process in shared memory, and aborts if it cannot."""

import os
import shutil
import subprocess
import sys

import pytest
from support import DOUBLE, DOUBLE_CHECKS, grade, lost, make_course, notebook, write_files

IMITATION = """
    #include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>

    int omp_get_max_threads(void) {
        static int registered;
        char name[99];
        sprintf(name, "/dev/shm/__KMP_REGISTERED_LIB_%d_%d", getpid(), getuid());
        if (registered != getpid() && open(name, O_CREAT | O_RDWR, 0600) < 0) abort();
        registered = getpid();
        return 1;
    }
"""
PACKAGE = {
    "omp.c": IMITATION,
    "threaded.py": "import ctypes, os\nomp = ctypes.CDLL(os.path.dirname(__file__) + '/libomp.so')",
    "threaded-1.dist-info/METADATA": "Name: threaded\nVersion: 1",
    "threaded-1.dist-info/top_level.txt": "threaded",
}
ANSWER = """
    import os, threaded
    def double(x):
        threaded.omp.omp_get_max_threads()
        assert not os.path.exists(f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")
        return 2 * x
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and cc")
def test_a_package_that_uses_it_runs_and_leaves_no_file(tmp_path):
    libraries = write_files(tmp_path / "site-packages", PACKAGE)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "omp.c", "-o", "libomp.so"], cwd=libraries, check=True
    )
    course = make_course(tmp_path / "course", DOUBLE, DOUBLE_CHECKS, "packages=['threaded']")
    path = os.pathsep.join(filter(None, [str(libraries), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path}
    results = grade(tmp_path, "hw", {"a": notebook(ANSWER)}, "--course", course, env=environment)
    assert not lost(results["a"])
