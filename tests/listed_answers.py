"""The synthetic answers that are listed in `data/`.

Those in `unseen/` were written with no sight of the checks, the reference or the catalogues. Those
in `undeclared/` are common mistakes that the rules name, so that the course need not declare them.
In a heading, `[cause: ID]` is the diagnosis, which is model-labelled as true. The ID `repaired`
stands for any that a repair alone gives. `[score: about 6]` is a price by repair or by method.
"""

import re
from pathlib import Path

from support import about, copy_course, definitions, grade, homework, notebook

from autograder._release.notebooks import answer_source

NAMES = ["hw1", "hw2", "hw3"]


def read_listed(file):
    """Each answer's question, its description and its code."""
    text = (Path(__file__).parent / "data" / f"{file}.txt").read_text()
    return re.findall(r"(?ms)^## (\w+): (.*?)\n(.*?)(?=^## |\Z)", text)


def declared_mistakes(name):
    """The course's own catalogue, in the same form."""
    loaded = homework(name)
    return [
        (question.name, mistake.hint, answer_source(loaded, question.name, mistake.function))
        for question in loaded.autograded.values()
        for mistake in question.mistakes
    ]


def stated(tag, description):
    found = re.search(rf"\[{tag}: (.*?)\]( \[|$)", description)
    return found and found[1]


def stated_score(description, out_of):
    score = stated("score", description)
    if score and score.startswith("about "):
        return about(float(score.removeprefix("about ")), out_of)
    return score and float(score)


def cause_of(answer):
    """As a heading states it. The id that a repair gives holds a digest of the outputs."""
    if not (cause := answer["cause"]):
        return None
    return "repaired" if str(answer["outputs"]) in cause["id"] else cause["id"]


def course_without_mistakes(folder, name):
    for path in (copy_course(folder, name) / "assignments" / name).glob("mistakes_*.py"):
        path.unlink()
    return folder


def grade_listed(folder, name, entries, *flags):
    """Yields each answer's question, its description and the submission's result."""
    submissions = {
        f"s{index}": notebook(*definitions(name, **{question: code}))
        for index, (question, _, code) in enumerate(entries)
    }
    results = grade(folder, name, submissions, *flags)
    for index, (question, description, _) in enumerate(entries):
        yield question, description, results[f"s{index}"]
