"""Everything that students get.

Each question's public checks go out as an otter test file that holds data, and no solution.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from types import SimpleNamespace
from typing import Any

from .. import __version__
from .._authoring.environment import environment, pin
from .._authoring.excerpt import Excerpt, source_of
from .._authoring.folders import PACKAGE
from .._authoring.homework import OTTER, Homework, handout_facts, released_cells
from .._authoring.model import CodeQuestion
from .._authoring.runner import course_errors
from .._checks.checks import Case, CaseCheck, Check, FreeCheck
from .._checks.diagnosis.evidence import WrongAnswer
from .._checks.findings import Finding
from .._checks.lending import holds_lent, is_lent
from .._checks.notebook.manifest import MANIFEST, Manifest
from .._checks.source.names import Definition, Import, Names
from .._checks.values import alike, literal
from .._checks.values.table import NoLiteral
from .._checks.variables import ANSWERED_CHECK, IsAnswered
from .._errors import UserError
from .notebooks import filled_notebook, notebook_bytes

_PACKAGE_START = '''\
"""The public checks, the gradient check and the hand-in step of this homework."""

from pathlib import Path

# Each version has a folder of its own, so that a release can be unzipped over an earlier one.
_FOLDER = Path(__file__).parent
__path__ = [str(_FOLDER / (_FOLDER / "version.txt").read_text())]

from .gradients import check_gradient
from .notebook.archive import watch_for_further_work
from .notebook.display import take_over_display
from .notebook.hand_in import hand_in
from .notebook.manifest import current_shell
from .notebook.submit import submit
from .notebook.versions import compare_versions

__all__ = ["check_gradient", "compare_versions", "hand_in"]

take_over_display()
watch_for_further_work()
if current_shell() is not None:  # Otter is slow to load, and only a notebook has a `grader`.
    import otter

    otter.Notebook.submit = submit
'''

_WHAT_TO_IMPORT = """\
## What you may import

Your answers may import Python's standard library, your own `.py` files, and the packages below,
but for any module that the notebook forbids. The grader may have nothing else.

| The grader has | Version |
|---|---|
{rows}

To match it, install `requirements.txt` under Python {python}.
"""


def student_files(homework: Homework) -> dict[str, bytes]:
    """What is particular to this homework."""
    settings = homework.settings
    versions = environment(settings.packages)
    python = ".".join(versions["python"].split(".")[:2])
    limits = settings.limits
    given = (it for it in homework.given_code if not isinstance(it, Definition | Import))
    variables = {name for node in given for name in Names(node).binds}
    manifest = Manifest(
        homework.name,
        handout_facts(homework),
        list(homework.by_staff),
        released_cells(homework),
        versions,
        homework.libraries,
        limits.cell_seconds,
        limits.call_seconds,
        limits.submission_seconds,
        {it.path: it.source for it in homework.modules if it not in homework.homes.values()},
        homework.given_data,
        {name: sorted(it.names_read & variables) for name, it in homework.autograded.items()},
    )
    texts = {f"tests/{name}.py": public_test(q) for name, q in homework.autograded.items()}
    texts["requirements.txt"] = _requirements(settings.packages, versions, python)
    texts[f"hwcheck/{MANIFEST}"] = manifest.as_json()
    files = {name: text.encode() for name, text in texts.items()}
    files[f"{homework.name}.ipynb"] = notebook_bytes(filled_notebook(homework, {}))
    readme = homework.template.with_name("README.md")
    start = readme.read_bytes().rstrip() + b"\n\n" if readme.is_file() else b""
    rows = "\n".join(f"| {name} | {version} |" for name, version in versions.items())
    files["README.md"] = start + _WHAT_TO_IMPORT.format(rows=rows, python=python).encode()
    beside = homework.handout_files | homework.public_data | homework.shipped
    return files | {name: path.read_bytes() for name, path in beside.items()}


def _requirements(packages: Sequence[str], versions: Mapping[str, str], python: str) -> str:
    lines = [OTTER, "numpy", "matplotlib", *packages]
    lines.append("# The grader's versions, which may not exist for another Python.")
    for name, version in versions.items():
        if name != "python":
            lines.append(f'{pin(name, version)}; python_version == "{python}"')
    return "\n".join(lines) + "\n"


def checking_library() -> dict[str, bytes]:
    """The package `_checks`, under the name that students import."""
    folder = PACKAGE / "_checks"
    files = {
        f"hwcheck/{__version__}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*.py"))
    }
    files["hwcheck/__init__.py"] = _PACKAGE_START.encode()
    files["hwcheck/version.txt"] = __version__.encode()
    return files


_OURS = "autograder._checks."
_HEADER = '''\
"""The public checks of {name}. Hidden checks follow after you hand in."""

{imports}
from otter.test_files import test_case

from hwcheck.checks import Case, CaseCheck, FreeCheck
from hwcheck.findings import Finding
from hwcheck.notebook.public import PublicChecks, shipped
from hwcheck.values import Tolerance

OK_FORMAT = False
name = {name!r}
'''


def public_test(question: CodeQuestion) -> str:
    """The source of its test file. It is kept, since it takes a run of every likely slip."""
    if question.public_test is None:
        question.public_test = _public_test_source(question)
    return question.public_test


def _public_test_source(question: CodeQuestion) -> str:
    checks = [check for check in question.checks if check.public]
    # With none, otter would pass a stub, and a forbidden function too.
    checks = checks or [FreeCheck(ANSWERED_CHECK, 0.0, True, IsAnswered())]
    cases = question.public_cases
    writer, known = _TestWriter(cases), question.known
    with course_errors(question.origin, question.name):
        terms = {} if any(case.via for case in cases) else known.terms
        slips = question.slips.for_notebook(cases) if cases and question.slips else []
        parts = [
            _assigned("checks", map(writer.check, checks)),
            _assigned("mistakes", writer.wrong_answers(known.mistakes)),
            _assigned("slips", (writer.outputs(each.finding, each.outputs) for each in slips)),
            _assigned("terms", (writer.outputs(name, values) for name, values in terms.items())),
            f"is_variable = {question.is_variable}",
            f"liberties = {sorted(question.liberties)}",
            f"gradient_case = {writer.gradient_case(question.gradient_cases.get(True))}",
            "public = PublicChecks(",
            "    name, checks, is_variable, mistakes, slips, terms, liberties, gradient_case",
            ")",
        ]
    for index, check in enumerate(checks):
        parts.append(
            f"\n\n@test_case(name={check.name!r}, points={check.points!r}, hidden=False)\n"
            f"def check_{index}(env):\n    public.run_check({index}, env)"
        )
    header = _HEADER.format(name=question.name, imports="\n".join(sorted(writer.imports)))
    source = "\n".join([header, *parts]) + "\n"
    # Otter opens it in the system's encoding. All else than ASCII stands in a string.
    return source.encode("ascii", "backslashreplace").decode()


def _assigned(name: str, items: Iterable[str]) -> str:
    return "\n".join([f"{name} = [", *(f"    {item}," for item in items), "]"])


class _TestWriter:
    """Writes source for the public cases, and gathers the imports that it needs."""

    def __init__(self, cases: list[Case]) -> None:
        self._cases = cases
        self.imports: set[str] = set()
        self._writing: set[int] = set()

    def check(self, check: Check) -> str:
        start = f"{check.name!r}, {check.points!r}, True"
        if not isinstance(check, CaseCheck):
            how = f"{self._value(check.function)}, {check.named!r}, {check.takes_answer}"
            return f"FreeCheck({start}, {how})"
        cases = "".join(f"\n        {self._case(case)}," for case in check.cases)
        return f"CaseCheck({start}, [{cases}\n    ])"

    def gradient_case(self, case: Case | None) -> str:
        if case is None:
            return "None"
        arguments = "".join(f"{self._value(value)}, " for value in case.arguments.values())
        return f"({arguments}), {self._value(case.expected)}"

    def wrong_answers(self, known: Iterable[WrongAnswer]) -> Iterator[str]:
        """The source for those known wrong answers that the public cases can show at all."""
        for each in known:
            if not all(alike(each.outputs[c], c.expected, c.tolerance) for c in self._cases):
                yield self.outputs(each.finding, each.outputs)

    def outputs(self, key: Finding | str, outputs: Mapping[Case, Any]) -> str:
        return f"({key!r}, [{', '.join(self._output(outputs[case]) for case in self._cases)}])"

    def _case(self, case: Case) -> str:
        arguments = ", ".join(f"{k!r}: {self._value(value)}" for k, value in case.arguments.items())
        rest = f"{case.tolerance!r}, {case.extreme}, {self._value(case.via)}, {case.may_change}"
        return f"Case({{{arguments}}}, {self._value(case.expected)}, {rest})"

    def _value(self, value: Any) -> str:
        if holds_lent(value):
            return self._with_objects(value)
        if not callable(value):
            return source_of(value, self.imports)
        if is_dataclass(value) and (home := value.__module__).startswith(_OURS):
            self.imports.add(
                f"from hwcheck.{home.removeprefix(_OURS)} import {type(value).__name__}"
            )
            return repr(value)
        excerpt = Excerpt(value, value.__name__)
        excerpt.spell_out()
        if any(module.partition(".")[0] == "reference" for module in excerpt.modules):
            raise UserError(
                f"a public check uses `{value.__name__}`, which would hand students part of the "
                "reference. Write it with NumPy alone, or make the check hidden."
            )
        source = excerpt.source().replace(f"from {_OURS}", "from hwcheck.")
        return f"shipped({value.__name__!r}, {source!r})"

    def _with_objects(self, value: Any) -> str:
        """A course's object goes out as its class and its attributes."""
        if type(value) in (list, tuple):
            items = "".join(f"{self._value(item)}, " for item in value)
            return f"[{items}]" if type(value) is list else f"({items})"
        if type(value) is dict:
            pairs = (f"{self._value(key)}: {self._value(item)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        try:
            if not (is_lent(value) and hasattr(value, "__dict__")) or id(value) in self._writing:
                raise UserError("its attributes must be plain values that do not lead back to it.")
            self._writing.add(id(value))
            attributes = "".join(f"{k!r}: {self._value(v)}, " for k, v in vars(value).items())
            self._writing.remove(id(value))
            if type(value) is SimpleNamespace:
                self.imports.add("from types import SimpleNamespace")
                return f"SimpleNamespace(**{{{attributes}}})"
            self.imports.add("from hwcheck.lending import rebuilt")
            return f"rebuilt({self._value(type(value))}, {{{attributes}}})"
        except UserError as error:
            raise UserError(
                f"a public case holds a `{type(value).__name__}`, which cannot go to students: "
                f"{error} Or make the object in a `via=` function, or the check hidden."
            ) from None

    def _output(self, value: Any) -> str:
        try:
            return literal(value, self.imports)
        except NoLiteral:
            return "object()"  # Like the object that it stands for, this matches nothing.
