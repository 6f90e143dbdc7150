"""Grades every common mistake with the catalogues emptied.

It prints each diagnosis under the true cause, for a reader to judge.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from listed_answers import (
    NAMES,
    course_without_mistakes,
    declared_mistakes,
    grade_listed,
    read_listed,
)

for name in NAMES:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        course = course_without_mistakes(folder / "course", name)
        entries = read_listed(f"undeclared/{name}") + declared_mistakes(name)
        for question, cause, result in grade_listed(folder, name, entries, "--course", course):
            graded = result["questions"][question]
            print(f"{name} {question}: {cause.partition(' [score')[0]}")
            print(f"    {graded['score']:g} of {graded['max_score']:g}. {graded['diagnosis']}")
