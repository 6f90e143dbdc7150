"""Measures the search for similar work. docs/accuracy.md gives the figures.

`accuracy DIR` reads real answers from DIR/HOMEWORK/AUTHOR/QUESTION.py. It only parses them, unless
`--grade` sends them through `autograder grade` and its sandbox.

The sample is other people's code, and is not in this repository. It came from a search for linear
and logistic regression. A function's name decides its question, methods are rewritten as plain
functions, and a hash of the owner's name decides the half. The half kept aside was measured before
and after the last change to the weights. Authors have 3.5 answers on average, and many have another
signature than the homework's. With `--grade` those fail, and their shared wrong outputs add
evidence that a right copy would not have. Each copy is planted alone in its class.

`few-styles` makes synthetic students who each pick every answer, word for word, from the course's
few examples. It shows that a small class cannot tell what is common.
"""

import argparse
import ast
import builtins
import random
import re
import sys
import tempfile
import time
import warnings
import zlib
from collections import Counter
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from speed_parts.submissions import write_class
from support import REPOSITORY, grade, homework, notebook, run

from autograder import _sources
from autograder._authoring.homework import released_cells
from autograder._demo.students import synthetic_answers
from autograder._services.opening import open_class
from autograder._similar.matching import find_matches
from autograder._similar.pairs import pairs_of
from autograder._similar.search import compare_class
from autograder._similar.work import ComparedWork, GivenText
from autograder._store.database import ResultsFolder

HALVES = ("tuning", "kept aside")


def disguised(answers, rng, questions):
    """A copy with new names and comments, and its answers and statements in another order."""
    kept, names, copy = {*questions, *vars(builtins), "np", "math"}, {}, {}
    for question in rng.sample(sorted(answers), len(answers)):
        tree = ast.parse(answers[question])
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.FunctionDef):
                node.body = node.body[bool(ast.get_docstring(node)) :] or [ast.Pass()]
                node.body.insert(0, ast.Expr(ast.Constant(_words(rng, 6))))
            if isinstance(node, ast.FunctionDef | ast.For | ast.While | ast.If):
                _reorder(node.body, rng)
            field = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}.get(type(node))
            if field and (name := getattr(node, field)) not in kept:
                setattr(node, field, names.setdefault(name, f"{_words(rng, 1)}_{len(names)}"))
        lines = ast.unparse(tree).split("\n")
        copy[question] = "\n".join(
            f"{line}  # {_words(rng, 5)}" if rng.random() < 0.4 else line for line in lines
        )
    return copy


def _reorder(body, rng):
    """Swaps neighbouring assignments of which neither uses what the other sets."""

    def names(node):
        return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}

    for index in range(len(body) - 1):
        a, b = body[index : index + 2]
        if isinstance(a, ast.Assign) and isinstance(b, ast.Assign) and rng.random() < 0.8:
            if not (names(a.targets[0]) & names(b) or names(b.targets[0]) & names(a)):
                body[index : index + 2] = b, a


def _words(rng, count):
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(count))


def _work(handout, student, answers):
    work = ComparedWork([student])
    for question, code in answers.items():
        handout.add_code(work, question, code)
    return work


def _listed(works):
    return {frozenset((m.first.students[0], m.second.students[0])) for m in find_matches(works)}


def accuracy(folder, halves, through_grade):
    for name in sorted(path.name for path in folder.iterdir() if path.is_dir()):
        authors = {
            path.name: {file.stem: file.read_text() for file in sorted(path.glob("*.py"))}
            for path in sorted((folder / name).iterdir())
        }
        for half in halves:
            chosen = {
                author: answers
                for author, answers in authors.items()
                if half in ("all", HALVES[zlib.crc32(author.encode()) % 2])
            }
            count = sum(map(len, chosen.values()))
            print(f"\n{name}, {half}: {len(chosen)} authors, {count} answers")
            (_graded if through_grade else _parsed)(name, chosen, random.Random(0))


def _parsed(name, authors, rng):
    handout, questions = GivenText(released_cells(homework(name))), homework(name).autograded
    works = {author: _work(handout, author, answers) for author, answers in authors.items()}
    copies = {
        author: [_work(handout, f"copy{n}", disguised(answers, rng, questions)) for n in range(5)]
        for author, answers in authors.items()
    }
    for size in sorted({2, min(10, len(works)), len(works)}):
        classes = [rng.sample(sorted(works), size) for _ in range(200)]
        classes = {2: combinations(works, 2), len(works): [works]}.get(size, classes)
        listed = set().union(*(_listed([works[each] for each in class_]) for class_ in classes))
        print(f"  Classes of {size}: {len(listed)} pairs listed", *sorted(map(sorted, listed)))
        for ring in (2, 3, 6) if size > 2 else (2,):
            found, tried = Counter(), Counter()
            for author, answers in authors.items():
                others = rng.sample(sorted(works.keys() - {author}), max(size - ring, 0))
                planted = copies[author][: ring - 1]
                pairs = _listed([works[author], *planted, *(works[each] for each in others)])
                tried[_band(answers)] += len(planted)
                found[_band(answers)] += sum({author, *copy.students} in pairs for copy in planted)
            print(f"    Rings of {ring}: {_shares(found, tried)}")
    # There are too few authors for a large class, but blank submissions raise the bar as far.
    for size in (300, 3000):
        class_ = [
            *works.values(),
            *(ComparedWork([f"blank{n}"]) for n in range(size - len(works) - 1)),
        ]
        found = Counter(
            _band(answers)
            for author, answers in authors.items()
            if {author, "copy0"} in _listed([copies[author][0], *class_])
        )
        print(f"  Padded to {size}: {_shares(found, Counter(map(_band, authors.values())))}")


def _band(answers):
    return "4 or more" if len(answers) > 3 else str(len(answers))


def _shares(found, tried):
    bands = ", ".join(f"{band}: {found[band]}/{tried[band]}" for band in sorted(tried))
    return f"{found.total()}/{tried.total()}. By answers, {bands}"


def _graded(name, authors, rng):
    questions = homework(name).autograded
    copies = {f"{author}-copy": disguised(own, rng, questions) for author, own in authors.items()}
    for class_ in (authors, authors | copies):
        files = {id: notebook("import numpy as np", *own.values()) for id, own in class_.items()}
        with tempfile.TemporaryDirectory() as work:
            grade(Path(work), name, files, "--jobs", 1, cwd=REPOSITORY)
            records = open_class(ResultsFolder(Path(work, "out"))).records
        pairs = [(pair["first"], pair["second"]) for pair in pairs_of(records)]
        found = [pair for pair in pairs if max(pair) == f"{min(pair)}-copy"]
        others = [pair for pair in pairs if pair not in found]
        print(f"  {len(class_)} students: {len(found)} copies and {len(others)} others", *others)


def few_styles():
    """A hard case: independent students who pick each answer from the course's few examples."""
    hw, rng = homework("hw2"), random.Random(0)
    handout = GivenText(released_cells(hw))
    for size, classes in ((2, 500), (5, 200), (10, 100), (30, 30), (300, 3), (3000, 1)):
        listed = 0
        for _ in range(classes):
            drawn = [synthetic_answers(hw, rng, n % 2) for n in range(size)]
            code = [{name: answers[name] for name in hw.autograded} for answers in drawn]
            listed += len(find_matches([_work(handout, n, own) for n, own in enumerate(code)]))
        pairs = classes * size * (size - 1) // 2
        print(f"{classes} classes of {size}: {listed} of {pairs} pairs listed")


def share(size):
    """Grades the speed benchmark's class, and then times the search on its results."""
    hw, rng = homework("hw2"), random.Random(0)
    with tempfile.TemporaryDirectory() as work:
        download, out = Path(work, "in"), Path(work, "out")
        for path in write_class(hw, size, download):
            # With a comment in every answer and prose of its own, no work is saved by a cache.
            text = re.sub(
                rf'(?m)^( *"def (?:{"|".join(hw.autograded)})\(.*:)(?=\\n")',
                lambda heading: f"{heading[1]}  # {_words(rng, 10)}",
                path.read_text(),
            )
            path.write_text(text.replace("(Synthetic.)", _words(rng, 300)))
        with _timed("grade, cold"):
            run("grade", "hw2", download, "--out", out, cwd=REPOSITORY)
        folder = ResultsFolder(out)
        records = open_class(folder).records
        print(f"{size} students, {len(pairs_of(records))} pairs")
        handout = _sources.Handout(released_cells(hw), plots=[], outputs_tell=True)
        del records.facts["similar"]
        with _timed("Of which the search"):
            records.facts["similar"] = compare_class(records, folder, handout)
        with _timed("The search, with nothing changed"):
            compare_class(records, folder, handout)


@contextmanager
def _timed(label):
    start = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("accuracy")
    command.add_argument("folder", type=Path)
    command.add_argument("--half", choices=[*HALVES, "all"], action="append")
    command.add_argument("--grade", action="store_true")
    commands.add_parser("share").add_argument("--students", type=int, default=3000)
    commands.add_parser("few-styles")
    options = parser.parse_args()
    warnings.simplefilter("ignore", SyntaxWarning)
    if options.command == "share":
        share(options.students)
    elif options.command == "few-styles":
        few_styles()
    else:
        accuracy(options.folder, options.half or [*HALVES, "all"], options.grade)
