"""Answers that were written with no sight of the checks, the reference or the catalogues."""

import re
from pathlib import Path

from support import definitions, grade, notebook


def grade_unseen(folder, name, kind):
    """Yields each answer's question, its description and the submission's result."""
    text = (Path(__file__).parent / "data" / "unseen" / f"{name}_{kind}.txt").read_text()
    entries = re.findall(r"(?ms)^## (\w+): (.*?)\n(.*?)(?=^## |\Z)", text)
    submissions = {
        f"s{index}": notebook(*definitions(name, **{question: code}))
        for index, (question, _, code) in enumerate(entries)
    }
    results = grade(folder, name, submissions)
    for index, (question, description, _) in enumerate(entries):
        yield question, description, results[f"s{index}"]
