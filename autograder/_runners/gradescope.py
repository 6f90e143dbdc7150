"""What the zip's `run_autograder` runs: one submission, in Gradescope's folders."""

import os
import sys
from pathlib import Path

from .._errors import UserError
from .._folders import write_json
from .._report.gradescope import failure_json, results_json
from .._settings import ONE_THREAD


def main(root: Path, name: str) -> None:
    os.environ.update(ONE_THREAD)

    from .._sources import load_bundle
    from .._submissions.submission import files_under
    from .container import room_for_a_student
    from .graders import open_engine

    try:
        source = load_bundle("course", root / "source" / "course", name)
        private = [root / "source" / "course", root / "submission", root / "results"]
        with open_engine(
            source, True, "use `autograder grade`", private, private, room_for_a_student()
        ) as engine:
            print(engine.protections)
            graded = engine.grade(files_under(root / "submission"), diagnose_preview=True)
            results = results_json(graded.result, graded.preview)
    except UserError as error:
        results = failure_json(str(error))
    write_json(root / "results" / "results.json", results)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
