"""Loads one assignment from a course folder, and gives its handout's cells as released."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from importlib.machinery import PathFinder
from pathlib import Path
from zlib import crc32

from .._checks.cells import Cell, checksum
from .._checks.local import seed_chance
from .._checks.source.answer import in_words
from .._checks.source.names import Definition
from .._checks.source.outline import HandoutFacts
from .._checks.source.statements import fingerprint
from .._checks.values import is_table, walk
from .._checks.written import role_of
from .._errors import Ungradable, UserError
from .._notebook import read_cells
from .._settings import Limits
from . import handout
from .assignment import Assignment
from .environment import importable, imported_in, worth_loading
from .folders import COURSE_FOLDERS, assignment_names, files_in
from .handout import Module, handout_images, is_experiment, modules_among, shipped_files
from .model import CodeQuestion, Settings, StaffQuestion
from .runner import CourseError, course_errors, is_course_module, must_end, run_set_up


@dataclass(frozen=True, eq=False)
class Homework:
    """One assignment of a course folder, loaded: its settings, questions, handout and files."""

    name: str
    course: Path
    settings: Settings
    questions: list[CodeQuestion | StaffQuestion]
    cells: list[Cell]
    """The handout, as the instructor wrote it."""
    imported: frozenset[Path]
    """The course files that loading it imported."""
    shipped: dict[str, Path]
    """The files that `files` names, by their path beside the notebook."""
    modules: list[Module]
    homes: dict[str, Module]
    """The file of each question that lives in one."""

    @cached_property
    def given_code(self) -> list[ast.stmt]:
        """The top-level statements of the handout and of the shipped files."""
        return [node for cell in [*self.cells, *self.modules] for node in handout.nodes(cell)]

    @cached_property
    def given_lines(self) -> set[str]:
        """The code of the helpers and the scaffolding that students are given."""
        definitions = (node for node in self.given_code if isinstance(node, Definition))
        return {line.strip() for node in definitions for line in ast.unparse(node).split("\n")}

    @cached_property
    def libraries(self) -> list[str]:
        """The modules that every submission is likely to import."""
        imported = list(imported_in(self.given_code))
        if self._imports_pandas:
            imported.append("pandas")
        return worth_loading(self.settings.packages, imported)

    @cached_property
    def has_tables(self) -> bool:
        values = [
            [q.reference() if q.is_variable else None, [(c.arguments, c.expected) for c in q.cases]]
            for q in ([] if self._imports_pandas else self.autograded.values())
        ]
        return self._imports_pandas or any(map(is_table, walk(values)))

    @cached_property
    def _imports_pandas(self) -> bool:
        sources = (path.read_bytes() for path in self.imported if path.is_file())
        trees = (ast.parse(source) for source in sources if b"pandas" in source)
        return "pandas" in imported_in(trees)

    @cached_property
    def autograded(self) -> dict[str, CodeQuestion]:
        return {q.name: q for q in self.questions if isinstance(q, CodeQuestion)}

    @cached_property
    def by_staff(self) -> dict[str, StaffQuestion]:
        return {q.name: q for q in self.questions if isinstance(q, StaffQuestion)}

    @property
    def template(self) -> Path:
        return _template(self.course, self.name)

    @cached_property
    def public_data(self) -> dict[str, Path]:
        """The files under `data/`, by the path at which a notebook finds each."""
        folder = self.course / "assignments" / self.name
        return {path.relative_to(folder).as_posix(): path for path in files_in(folder / "data")}

    @cached_property
    def given_data(self) -> dict[str, int]:
        """The checksum of each file that lies beside the notebook, but for the .py files."""
        files = (self.public_data | self.shipped).items()
        modules = {module.path for module in self.modules}
        return {name: crc32(path.read_bytes()) for name, path in files if name not in modules}

    @cached_property
    def handout_files(self) -> dict[str, Path]:
        """The images beside the handout that it links to, by their path in the release."""
        images = handout_images(self.cells, self.template.parent)
        files = {it.link.path: it.file for it in images if it.link.path and it.file}
        given = self.public_data | self.shipped
        return {name: file for name, file in files.items() if name not in given}

    @cached_property
    def files(self) -> dict[str, Path]:
        """All that grading needs of the course, by its path in the course."""
        assignments = self.course / "assignments"
        others = {assignments / name for name in assignment_names(self.course) if name != self.name}
        ours = [
            path
            for path in files_in(assignments)
            if others.isdisjoint(path.parents) or path in self.imported
        ]
        reference = [
            path
            for path in files_in(self.course / "reference")
            if path.suffix != ".py" or path in self.imported
        ]
        beside = sorted(p for p in self.imported if p.is_relative_to(self.template.parent))
        paths = [*reference, *ours, *self.shipped.values(), *beside, self.template]
        return {path.relative_to(self.course).as_posix(): path for path in paths}


def load_assignment(course: Path, name: str) -> Assignment:
    """Run its assignment.py."""
    course = course.resolve()
    if name not in (names := assignment_names(course)):
        raise UserError(
            f"There is no assignment '{name}' in {course}. It has: {', '.join(names) or 'none'}."
        )
    with course_errors(_origin(course, name)), must_end("loading it"):
        return run_set_up(partial(_import_assignment, course, name), Limits())


def _origin(course: Path, name: str) -> str:
    return str(course / "assignments" / name / "assignment.py")


def load_homework(course: Path, name: str, assignment: Assignment | None = None) -> Homework:
    """`assignment` is what `load_assignment` has just given, if it was called."""
    assignment, course = assignment or load_assignment(course, name), course.resolve()
    origin = _origin(course, name)
    if assignment._source is not None:
        raise UserError(
            f"{name} starts from {assignment._source}, so its own tool makes what students get."
        )
    template = _template(course, name)
    if not template.is_file():
        raise CourseError(f"{template} is missing. Put the handout there.")
    try:
        cells = read_cells(template)
    except Ungradable as error:
        raise CourseError(f"{template.parent}: {error}") from None
    questions, settings = list(assignment._questions.values()), assignment._settings
    with course_errors(origin):
        shipped = shipped_files(settings.files, template)
    modules, homes = modules_among(shipped), {}
    with course_errors(str(template)):
        for cell in [*cells, *modules]:
            handout.statements(cell)
    for question in questions:
        with course_errors(str(template), question.name):
            home = handout.find_home(cells, modules, question)
            handout.validate([home] if home else cells, question)
        if home:
            homes[question.name] = home
        if isinstance(question, CodeQuestion):
            question.handout_text = "\n".join(cell.source for cell in [*cells, *modules])
    loaded = [module for key, module in sys.modules.items() if is_course_module(key)]
    imported = frozenset(Path(getattr(module, "__file__", None) or "") for module in loaded)
    return Homework(name, course, settings, questions, cells, imported, shipped, modules, homes)


def _template(course: Path, name: str) -> Path:
    return course / "student_template" / f"{name}.ipynb"


def _import_assignment(course: Path, name: str) -> Assignment:
    folder = course / "assignments" / name
    with _importable(course):
        seed_chance(0)
        module = importlib.import_module(f"assignments.{name}.assignment")
        found = {value for value in vars(module).values() if isinstance(value, Assignment)}
        if len(found) != 1:
            raise UserError('it must make exactly one assignment: `hw = Assignment("Title")`.')
        for path in sorted(folder.glob("[!._]*.py")):
            importlib.import_module(f"assignments.{name}.{path.stem}")
        assignment = found.pop()
        if not assignment._questions and assignment._source is None:
            raise UserError("it has no questions. Add one with `hw.question(...)`.")
    return assignment


@contextmanager
def _importable(course: Path) -> Iterator[None]:
    # Every course has packages of the same names, so those of another must be forgotten.
    for name in [name for name in sys.modules if is_course_module(name)]:
        del sys.modules[name]
    importlib.invalidate_caches()
    # Bytecode is trusted by the second, so it could outlive a quick edit.
    was, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        for name in COURSE_FOLDERS:
            # Not through sys.path, where a stranger's package of the same name might win.
            spec = PathFinder.find_spec(name, [str(course)])
            assert spec and spec.submodule_search_locations is not None
            spec.submodule_search_locations = [str(course / name)]
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            if spec.origin and spec.loader:
                spec.loader.exec_module(module)
        yield
    finally:
        sys.dont_write_bytecode = was


OTTER = "otter-grader>=7,<8"

_CHECKING_IMPORTS = """\
import otter

from hwcheck import check_gradient, compare_versions, hand_in

grader = otter.Notebook()"""

_SET_UP = '''\
# Set-up: run this cell first. On Colab it asks for the zip that this notebook came in.
import os
import sys

if "google.colab" in sys.modules and not os.path.isdir("hwcheck"):
    import glob
    import subprocess
    import zipfile

    from google.colab import files

    def entries_of(path):
        """Those of a zip of the homework's folder, at whatever depth that lies in it."""
        entries, mark = zipfile.ZipFile(path).infolist(), "hwcheck/assignment.json"
        for top in [it.filename[: -len(mark)] for it in entries if it.filename.endswith(mark)][:1]:
            for entry in [it for it in entries if it.filename.startswith(top) and not it.is_dir()]:
                entry.filename = entry.filename[len(top) :]
                yield entry

    def unpack():
        for path in filter(zipfile.is_zipfile, sorted(glob.glob("*.zip"))):
            for entry in entries_of(path):
                if not os.path.exists(entry.filename):  # It may hold your answers.
                    zipfile.ZipFile(path).extract(entry)
        return os.path.isdir("hwcheck")

    subprocess.run([sys.executable, "-m", "pip", "install", "-q", {packages}], check=True)
    if not unpack() and "__vsc_ipynb_file__" not in globals():  # VS Code shows no button.
        files.upload()
    if not unpack():
        sys.exit("Upload the homework's zip to this Colab server, and run this cell again.")

{imports}
compare_versions()'''

_HAND_IN = """\
## Hand in

Run the cell below, and read what it says. In JupyterLab it saves your open files; elsewhere, save
first. It makes the zip to hand in, runs that afresh as the grader will, and shows the public
checks. It cannot tell whether an answer passes the hidden checks, or whether a written one is
right. On Colab, hand in the notebook itself: *File > Download > Download .ipynb*."""


SERVED_ENDING = (
    """\
## Hand in

Run the cell below to hand in, and read what it says. In JupyterLab it saves your open files;
elsewhere, save first. The first time, it asks for your personal link: paste it there, and never
into a cell. You get a receipt, and the public checks as the grader ran them. To try your work
without handing it in, run `hand_in(grader)`. On Colab, download the notebook and the `.py` files
that you wrote in, open your link, and drop them on the assignment's page.""",
    "grader.submit()",
)
"""The last two cells of a handout from the course's own server. `_checks/written.py` knows them."""


@cache
def released_cells(homework: Homework) -> list[Cell]:
    """The handout's cells keep their numbers. Those that the release adds have the number 0."""
    packages = ", ".join(f'"{p}"' for p in (OTTER, *homework.settings.packages))
    set_up = [
        Cell(0, False, _points(homework)),
        Cell(0, True, _SET_UP.format(packages=packages, imports=_CHECKING_IMPORTS)),
    ]
    checks: dict[int, list[Cell]] = {}
    for name, question in homework.autograded.items():
        worth = f"Hidden ones decide the {question.points:g} points." if question.points else ""
        comment = f"# Public checks only. {worth or 'This question does not count.'}"
        if home := homework.homes.get(name):
            comment += f"\n# It tries {home.path} as last saved."
        if above := _cell_above_check(homework, name):
            check = Cell(0, True, f'{comment}\ngrader.check("{name}")')
            checks.setdefault(above.number, []).append(check)
    body = [each for cell in homework.cells for each in (cell, *checks.get(cell.number, []))]
    title = 0 if body[0].is_code else 1
    files = ", ".join(
        f"`{path}`" for path in dict.fromkeys(m.path for m in homework.homes.values())
    )
    on_colab = f" Download and hand in {files} too." if files else ""
    ending = [Cell(0, False, _HAND_IN + on_colab), Cell(0, True, "hand_in(grader)")]
    cells = (*body[:title], *set_up, *body[title:], *ending)
    return [replace(cell, outputs=(), attachments=()) for cell in cells]


def _cell_above_check(homework: Homework, name: str) -> Cell | None:
    """A stub's cell. For an answer in a file, the text that is most nearly about it alone."""
    if name not in homework.homes:
        return (found := handout.find_stub(homework.cells, name)) and found[0]
    if any(name in each.checked for cell in homework.cells for each in handout.statements(cell)):
        return None
    words = {cell: set(re.findall(r"\w+", cell.source)) for cell in homework.cells}
    naming = [cell for cell in homework.cells if name in words[cell]] or homework.cells[-1:]
    return min(naming, key=lambda cell: (cell.is_code, len(words[cell] & homework.homes.keys())))


@cache
def handout_facts(homework: Homework) -> HandoutFacts:
    given = homework.given_code
    members = [part for node in given if isinstance(node, ast.ClassDef) for part in node.body]
    # The set-up cell has nothing to do once the handout's imports have run.
    released = released_cells(homework)
    skipped = [it for it in released if is_experiment(it.source) or role_of(it) == "set-up"]
    return HandoutFacts(
        questions=list(homework.autograded),
        variables=[name for name, question in homework.autograded.items() if question.is_variable],
        forbid=list(homework.settings.forbid),
        imports="\n".join(["import os, sys", _CHECKING_IMPORTS, *handout.imports(homework.cells)]),
        given=list(map(fingerprint, given + members)),
        forbid_in={name: list(q.forbid) for name, q in homework.autograded.items() if q.forbid},
        homes={name: module.path for name, module in homework.homes.items()},
        has_tables=homework.has_tables,
        experiments=[checksum(cell.source) for cell in skipped],
    )


def _points(homework: Homework) -> str:
    rows = [
        f"| `{q.name}` | {q.points:g} | {'staff' if q.name in homework.by_staff else 'checks'} |"
        for q in homework.questions
    ]
    total = f"| **Total** | **{sum(q.points for q in homework.questions):g}** | |"
    lines = ["| Question | Points | Marked by |", "|:--|--:|:--|", *rows, total]
    packages = ", ".join(f"`{name}`" for name in importable(homework.settings.packages))
    lines.append(
        "\nYour answers may import Python's standard library, your own `.py` files and these "
        f"packages: {packages}. `README.md` has the grader's versions."
    )
    if rules := homework.settings.forbid:
        lines.append(f"\nAn answer that uses any of these gets no points: {_listed(rules)}.")
    for name, question in homework.autograded.items():
        if question.forbid:
            lines.append(f"\n`{name}` gets no points if it uses: {_listed(question.forbid)}.")
    # By this stamp, which no reader sees, work on an earlier release is known.
    given = [*(cell.source for cell in [*homework.cells, *homework.modules])]
    given += ["\n".join(rows), str(homework.given_data)]
    lines.append(f"\n<!-- Release {' '.join(f'{checksum(text):08x}' for text in given)} -->")
    return "\n".join(lines)


def _listed(rules: tuple[str, ...]) -> str:
    words = ((rule, in_words(rule).sentence()) for rule in rules)
    return ", ".join(f"`{rule}`" if said == rule else said for rule, said in words)
