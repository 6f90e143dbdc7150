"""Runs a released zip as stock otter and Gradescope do."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from support import write_files

BIN = Path(sys.executable).parent


def otter_run(release, submission):
    command = [BIN / "otter", "run", "-a", release / "autograder.zip", submission]
    done = subprocess.run(command, cwd=submission.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads((submission.parent / "results.json").read_bytes())


def scored(results):
    return {test["name"]: test["score"] for test in results["tests"] if "score" in test}


def gradescope(release, root, files):
    with zipfile.ZipFile(release / "autograder.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(root / "source")
    (root / "submission").mkdir()
    write_files(root / "submission", files)
    (root / "submission_metadata.json").write_text("{}")
    shutil.copy(root / "source" / "run_autograder", root)
    return lambda: run_autograder(root)


def run_autograder(root):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "run_autograder"], cwd=root, env=environment, check=True)
    return json.loads((root / "results" / "results.json").read_bytes())
