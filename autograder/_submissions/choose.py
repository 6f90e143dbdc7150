"""Picks, among the files that a student handed in, those to grade, and sees what the rest hold."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from .._checks.cells import Cell, joined
from .._checks.source.names import is_stub
from .._checks.source.outline import HandoutFacts
from .._checks.source.slicer import slice_of
from .._checks.source.statements import Statement, split
from .._checks.written import FoundAnswer
from .._errors import Ungradable
from .._notebook import ipython_to_python
from .._settings import MEGABYTE, Limits
from .reading import File, read_file

_MOST_CANDIDATES = 50
_MOST_FILES_READ = 200
_UNREADABLE = re.compile(
    r"(?i)(?<!\.csv)\.(tar|t?gz|bz2|xz|rar|7z|docx?|rtf|odt|pages|pdf)$|\.zip\."
)

_Answers = dict[str, object]
"""By question, something that is equal in two files only if their answers are."""


@dataclass(frozen=True)
class Asked:
    """What the assignment asks for."""

    name: str
    facts: HandoutFacts
    cells: Sequence[Cell]
    released: Collection[str]
    """The names of the files that students were given."""
    find_written: Callable[[Sequence[Cell]], tuple[dict[str, FoundAnswer], FoundAnswer]]
    """Finds each staff-marked question's answer in these cells, and what no question claims."""
    shipped: Collection[str]
    """The paths of the files that come with the handout."""
    needs_notebook: bool

    def written_in(self, cells: Sequence[Cell]) -> list[str]:
        """The staff-marked questions that these cells answer."""
        answers, _ = self.find_written(cells)
        return sorted(name for name, answer in answers.items() if not answer.is_blank)

    def unrun_code(self, question: str, texts: Iterable[tuple[str, str]]) -> str:
        """Find code for a question that no statement ran: in prose, comments or another file.

        `texts` are by place. Returns the first place whose text seems to answer it, or "".
        """
        given = {line.strip(_MARGIN) for cell in self.cells for line in cell.source.split("\n")}
        value = r"(?!\.\.\.|None\b)\S" if question in self.facts.variables else "lambda"
        assigned = rf"{question}[ \t]*=(?!=)[ \t]*{value}"
        heading = re.compile(rf"{assigned}|(?:def|class)[ \t]+{question}\b")
        for place, text in texts:
            lines = [line.strip(_MARGIN) for line in text.split("\n")] if question in text else []
            starts = [index for index, line in enumerate(lines) if heading.match(line)]
            bodies = (lines[start : start + _LONGEST_BODY] for start in starts[:_MOST_HEADINGS])
            if any(_gives_a_value(body, given) for body in bodies):
                return place
        return ""

    def refuse_unrun_code(self, texts: Collection[tuple[str, str]]) -> None:
        questions = self.facts.questions
        places = [place for each in questions if (place := self.unrun_code(each, texts))]
        # Another homework may well have a function or two of the same name.
        if 3 * len(places) > len(questions):
            raise Ungradable(
                f"There is code for {len(places)} of the {len(questions)} questions, but it was "
                f"not run. The first is in {places[0]}."
            )


@dataclass
class Work:
    """The notebook or script of a submission that is graded, and what its other files hold."""

    path: Path
    name: str
    """Its path within the submission."""
    cells: list[Cell]
    is_script: bool
    notes: list[str] = field(default_factory=list)
    choice: str = ""
    """Why this file was chosen, where there were others."""
    is_close: bool = False
    other_answers: dict[str, str] = field(default_factory=dict)
    """By question, a file that may be the one meant, and whose answer is another."""
    other_texts: list[tuple[str, str]] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    """The names of the rest of the student's own files."""
    answer_files: dict[str, str] = field(default_factory=dict)
    """The source of the .py files that questions live in, by their path in the release."""
    other_copies: dict[str, str] = field(default_factory=dict)
    """The same for the other shipped .py files, which grading replaces."""
    unanswered: set[str] = field(default_factory=set)
    """The questions that another tool's own markers show to be left as they were handed out."""

    @property
    def unread(self) -> list[str]:
        """The archives and documents that may hold more work. A printout of this file does not."""
        printout = f"{self.path.stem}.pdf"
        found = (name for name in self.other_files if _UNREADABLE.search(name))
        return [name for name in found if Path(name).name != printout]

    def texts(self) -> list[tuple[str, str]]:
        """All that was handed in, each part with words for where it is."""

        def place(cell: Cell) -> str:
            if not cell.is_code:
                return f"{cell.name}, which is not a code cell"
            where = self.name if self.is_script else cell.name
            return f"{where}, inside a comment, a string or another block"

        return [*((place(cell), cell.source) for cell in self.cells), *self.other_texts]

    def modules(self) -> dict[str, str]:
        """The source of the student's own modules beside it."""
        folder = self.path.parent
        found = sorted(folder.rglob("*.py"), key=lambda path: (len(path.parts), path))
        return {
            path.relative_to(folder).as_posix(): path.read_text("utf-8-sig", errors="replace")
            for path in [p for p in found if _is_theirs(p) and p != self.path][:_MOST_CANDIDATES]
            if path.is_file() and path.stat().st_size <= LARGEST_MODULE
        }


def choose_work(folder: Path, asked: Asked, limits: Limits) -> Work:
    paths = [path for path in folder.rglob("*") if path.is_file() and _is_theirs(path)]
    copies = sorted(path for path in paths if is_copy_of(path, asked.shipped))
    paths = [path for path in paths if not is_copy_of(path, asked.shipped)]
    homes = asked.facts.homes.values()
    if any(is_copy_of(path, homes) for path in copies) and not _has_notebook(paths):
        if asked.needs_notebook:
            raise Ungradable(f"{copies[0].name} was handed in, but no notebook.")
        work = Work(folder / f"{asked.name}.ipynb", "the .py files", [], False)
    else:
        scripts = [path for path in copies[:_MOST_CANDIDATES] if is_copy_of(path, homes)]
        # What an answer file imports is a helper, and no rival of the notebook.
        cells = [cell for path in scripts for cell in read_file(path, limits).cells]
        work = _choose(paths, _imported(cells, paths), folder, asked, limits)
    work.answer_files, notes = find_answer_files(homes, copies, work.path.parent, folder)
    work.notes += notes
    for name in asked.shipped:
        path = work.path.parent / name
        if name not in homes and path in copies and name.endswith(".py"):
            work.other_copies[name] = source_of(path)
    return work


def _has_notebook(paths: Iterable[Path]) -> bool:
    return any(".ipynb" in path.name.lower() for path in paths)


def _choose(
    paths: list[Path], helpers: set[Path], folder: Path, asked: Asked, limits: Limits
) -> Work:
    paths.sort(key=lambda path: _likelihood(path, asked.name))
    names = {path: path.relative_to(folder).as_posix() for path in paths}
    files: dict[Path, File] = {}
    for path in paths[:_MOST_FILES_READ]:
        file = read_file(path, limits)
        if len(paths) > 1:
            # The figures and the data of so many files would fill the memory.
            cells = [Cell(cell.number, cell.is_code, cell.source) for cell in file.cells]
            has_code = any(question in file.text for question in asked.facts.questions)
            file = replace(file, cells=cells, text=file.text * has_code)
        files[path] = file
    problems = [f.problem for p, f in files.items() if f.problem and p.name != "__init__.py"][:3]
    answers = _answers_by_file({p: f for p, f in files.items() if f.cells}, helpers, asked)
    best = max(answers, key=lambda path: len(answers[path]), default=None)
    texts = [_text(names[path], file) for path, file in files.items() if path != best]
    if best is None or (problems and not answers[best]):
        if not problems:
            asked.refuse_unrun_code(texts)
        problems = problems or [f"{path.name} is not a notebook." for path in paths[:3]]
        raise Ungradable(" ".join(problems) or "Nothing was handed in: the submission is empty.")

    cells = (read_file(best, limits) if len(paths) > 1 else files[best]).cells
    work = Work(best, names[best], cells, files[best].is_script, problems, other_texts=texts)
    work.other_files = [
        names[path] for path in paths if path != best and path.name not in asked.released
    ]
    if others := [path for path in answers if path != best]:
        is_tied = any(len(answers[path]) == len(answers[best]) for path in others)
        why = "comes first among those that answer" if is_tied else "answers"
        work.choice = (
            f"Graded {work.name}, which {why} the most questions. "
            f"Not graded: {', '.join(names[path] for path in others[:5])}."
        )
        work.notes.append(work.choice)
    for path in others:
        _compare(work, answers[best], names[path], files[path], answers[path])
    for path, file in files.items():
        # A damaged notebook may be the one meant. An export matters if it has lines of its own.
        known = asked if file.problem else replace(asked, cells=[*asked.cells, *cells])
        if file.text:
            for question in asked.facts.questions:
                if known.unrun_code(question, [(path.name, file.text)]):
                    work.other_answers.setdefault(question, names[path])
    return work


def _likelihood(path: Path, assignment: str) -> tuple[object, ...]:
    """Sorts first what is most likely to be the work, and so wins a tie."""
    name = path.name.lower()
    kind = next((i for i, end in enumerate((".ipynb", ".py")) if end in name), 2)
    is_copy = any(word in name for word in ("copy", "backup", "old", "untitled"))
    is_as_released = name.partition(".")[0] == assignment.lower()
    return kind, not is_as_released, is_copy, len(path.parts), path.stem, path


def _text(name: str, file: File) -> tuple[str, str]:
    why = "was not the file graded" if file.cells else "is neither a notebook nor a script"
    return f"{name}, which {why}", file.text or "\n".join(cell.source for cell in file.cells)


def _answers_by_file(
    files: dict[Path, File], helpers: set[Path], asked: Asked
) -> dict[Path, _Answers]:
    """The answers of each file that is more than another's module."""
    if len(files) == 1:
        # There is nothing to choose, so nothing is parsed.
        [(path, file)] = files.items()
        seen = (q for q in asked.facts.questions if any(q in cell.source for cell in file.cells))
        return {path: dict.fromkeys(seen)}
    files = dict(list(files.items())[:_MOST_CANDIDATES])
    imports = {path: _imported(file.cells, files) - {path} for path, file in files.items()}
    helpers = helpers.union(*imports.values())
    return {
        path: _answers(
            [c for p in [*sorted(imports[path]), path] for c in files[p].cells], asked.facts
        )
        | dict.fromkeys(asked.written_in(files[path].cells))
        for path in [path for path in files if path not in helpers] or files
    }


def _compare(work: Work, chosen: _Answers, name: str, other: File, answers: _Answers) -> None:
    is_near = 2 * len(answers) >= len(chosen)
    for question, answer in answers.items():
        if question not in chosen or answer != chosen[question]:
            work.other_answers.setdefault(question, name)
            work.is_close |= is_near
    # A script that was exported from the notebook holds its prose in another form.
    if is_near and answers and not (work.is_script or other.is_script):
        prose = [[c.source for c in cells if not c.is_code] for cells in (work.cells, other.cells)]
        work.is_close |= prose[0] != prose[1]


def _is_theirs(path: Path) -> bool:
    """Whether it is more than part of the release, zipped up with the rest of the folder."""
    if "hwcheck" in path.parts[-5:]:
        return path.suffix == ".ipynb"
    return path.suffix != ".py" or path.parent.name != "tests"


def _statements(cells: Sequence[Cell], words: Collection[str]) -> Iterator[Statement]:
    """The statements of the cells that hold one of the words. Most files need no parsing."""
    for cell in cells:
        if cell.is_code and any(word in cell.source for word in words):
            yield from split(cell.name, cell.source, ipython_to_python)


def _imported(cells: Sequence[Cell], files: Iterable[Path]) -> set[Path]:
    scripts = [path for path in files if path.suffix == ".py"]
    statements = _statements(cells, {path.stem for path in scripts})
    modules = {part for each in statements for path in each.imported for part in path.split(".")}
    return {path for path in scripts if path.stem in modules}


def _answers(cells: Sequence[Cell], handout: HandoutFacts) -> _Answers:
    """The fingerprints of each answer's own statement, and of the helpers that it reaches."""
    own = [
        each
        for each in _statements(cells, ["def ", "class ", "lambda", *handout.questions])
        if not (is_stub(each.node) or each.fingerprint in handout.given)
        and (each.is_definition or not each.binds.isdisjoint(handout.questions))
    ]
    answers: _Answers = {}
    for question in handout.questions:
        others = set(handout.questions) - {question}
        if made := slice_of(own, [question], stop_at=others).statements:
            answers[question] = {each.fingerprint for each in made}
    return answers


LARGEST_MODULE = MEGABYTE
# Canvas and browsers number a file that is uploaded or saved again.
_COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))(?=\.py$)")


def is_copy_of(path: Path, shipped: Collection[str]) -> bool:
    name = _COPY_NUMBER.sub("", path.name).lower()
    return any(PurePosixPath(each).name.lower() == name for each in shipped)


def source_of(path: Path) -> str:
    if path.stat().st_size > LARGEST_MODULE:
        raise Ungradable(f"{path.name} is larger than the limit of 1 MB for a .py file.")
    return joined(path.read_text("utf-8-sig", errors="replace"))


def find_answer_files(
    homes: Collection[str], paths: Sequence[Path], folder: Path, root: Path
) -> tuple[dict[str, str], list[str]]:
    """The source of the student's copy of each of `homes`, wherever it now lies, and notes.

    `folder` holds the notebook. An LMS drops the folders of files that are uploaded one by one.
    """
    found, notes = {}, []
    taken = {folder / home for home in homes}
    for home in dict.fromkeys(homes):
        copies = [p for p in paths if is_copy_of(p, [home]) and p not in taken - {folder / home}]
        in_its_folder = [path for path in copies if path.as_posix().endswith(f"/{home}")]
        copies = [folder / home] if folder / home in copies else in_its_folder or copies
        sources = set(map(source_of, copies))
        names = [path.relative_to(root).as_posix() for path in copies]
        if len(sources) > 1:
            raise Ungradable(f"Several different files may be {home}: {', '.join(names[:5])}.")
        if sources:
            found[home] = sources.pop()
            if copies != [folder / home]:
                notes.append(f"{names[0]} was graded as {home}.")
    return found, notes


_MARGIN = " \t#>`"
_LONGEST_BODY = 80
_MOST_HEADINGS = 20


def _gives_a_value(lines: list[str], given: set[str]) -> bool:
    """Whether what starts here gives a value, in a line that is not the handout's."""
    first, *rest = lines
    if not first.startswith(("def", "class")) or re.search(r":\s*return\b", first):
        return first not in given
    for line in rest:
        if re.match(r"return[ (]", line) and line not in given:
            return True
        if first.startswith("def") and re.match(r"(def|class) |grader\.check", line):
            if line in given or line.startswith("grader"):
                break
    return False
