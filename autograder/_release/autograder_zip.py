"""The zip that serves both stock `otter run` and Gradescope."""

import json
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from .._authoring.environment import constraints, environment, importable, pinned
from .._authoring.folders import PACKAGE
from .._authoring.homework import Homework, files_in
from .._judge.suites import suite_source

SCRIPTS = ("setup.sh", "run_autograder")


def autograder_files(homework: Homework) -> dict[str, bytes]:
    config = {
        "plugins": [{"autograder.otter_plugin.Plugin": {"assignment": homework.name}}],
        "show_hidden": True,
        # Otter's line with the score divides by the maximum.
        "print_score": any(question.points for question in homework.autograded.values()),
    }
    texts = {f"tests/{name}.py": suite_source(q) for name, q in homework.autograded.items()}
    texts["otter_config.json"] = json.dumps(config, indent=1)
    versions = environment(packages := homework.settings.packages)
    needed = [*_requirements(), *importable(()), *packages]
    texts["environment.json"] = json.dumps(versions, indent=1)
    texts["requirements.txt"] = "\n".join([*dict.fromkeys(pinned(needed)), ""])
    texts["constraints.txt"] = "\n".join([*constraints(needed), ""])
    for script in SCRIPTS:
        text = Path(__file__).with_name(script).read_text()
        texts[script] = text.replace("@HW@", homework.name).replace("@PYTHON@", versions["python"])
    # Not under files/, which otter copies into the student's folder.
    paths = {f"course/{name}": path for name, path in homework.files.items()}
    # Our package is on no index, so it rides along, without the example's solutions.
    paths |= {
        f"package/autograder/{path.relative_to(PACKAGE).as_posix()}": path
        for path in files_in(PACKAGE)
        if not path.is_relative_to(PACKAGE / "_example")
    }
    files = {name: path.read_bytes() for name, path in paths.items()}
    return files | {name: text.encode() for name, text in texts.items()}


def _requirements() -> list[str]:
    """Ours, without the extras."""
    return [
        line
        for line in metadata.requires("ml-autograder") or []
        if "extra" not in str(Requirement(line).marker)
    ]
