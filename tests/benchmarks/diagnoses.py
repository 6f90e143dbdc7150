"""Prints the diagnosis of each unseen mistake beside its true cause, for a reader to judge."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from unseen_answers import grade_unseen

for name in ("hw1", "hw2", "hw3"):
    with tempfile.TemporaryDirectory() as folder:
        for question, cause, result in grade_unseen(Path(folder), name, "mistakes"):
            print(f"{name} {question}: {cause}\n    {result['questions'][question]['diagnosis']}")
