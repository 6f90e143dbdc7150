"""Answers that were written with no sight of the checks, the reference or the catalogues.

In a mistake's heading, `[cause: ID]` is its diagnosis, which is model-labelled as true.
"""

import re
from pathlib import Path

from support import definitions, grade, notebook


def read_unseen(name, kind):
    """Each answer's question, its description and its code."""
    text = (Path(__file__).parent / "data" / "unseen" / f"{name}_{kind}.txt").read_text()
    return re.findall(r"(?ms)^## (\w+): (.*?)\n(.*?)(?=^## |\Z)", text)


def stated_cause(description):
    found = re.search(r"\[cause: (.*)\]", description)
    return found and found[1]


def grade_unseen(folder, name, kind):
    """Yields each answer's question, its description and the submission's result."""
    entries = read_unseen(name, kind)
    submissions = {
        f"s{index}": notebook(*definitions(name, **{question: code}))
        for index, (question, _, code) in enumerate(entries)
    }
    results = grade(folder, name, submissions)
    for index, (question, description, _) in enumerate(entries):
        yield question, description, results[f"s{index}"]
