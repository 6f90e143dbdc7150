"""A course's assignment, as a `Source`."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..._authoring.environment import environment_in_words
from ..._authoring.excerpt import Excerpt, code_that_makes, source_of
from ..._authoring.folders import COURSE_FOLDERS, find_course
from ..._authoring.handout import prompt
from ..._authoring.homework import Homework, load_assignment, load_homework, released_cells
from ..._authoring.model import CodeQuestion, StaffQuestion
from ..._authoring.runner import course_errors
from ..._errors import UserError
from ..._judge.warm import WarmServer
from ..._model.assignment import Assignment, Origin, Question, QuestionVersion
from ..source import Command, Handout, Source, SourceOptions, file_digests
from . import KIND
from .question_versions import question_versions
from .versions import course_versions

if TYPE_CHECKING:
    from ..._judge.engine import StartGrading
    from ..._runners.graders import Grader

_LONGEST_REFERENCE = 8000

_HOW_TO_HAND_IN = b"""\
> **This handout is from your course's server.** Its last cell, `grader.submit()`, really hands in:
> it asks for your personal link, and shows a receipt. You need not upload a zip, whatever the steps
> below say. On Colab, download the notebook, open your link, and drop it on the assignment's page.

"""


class CourseSource(Source):
    """An assignment that is written with this package's own API, in a course folder."""

    def __init__(self, homework: Homework) -> None:
        self.homework = homework
        self.limits, self.packages = homework.settings.limits, homework.settings.packages

    @classmethod
    def open(cls, command: Command) -> AbstractContextManager[Source]:
        options = command.options
        if options != SourceOptions(options.course, grade_anyway=options.grade_anyway):
            raise UserError(
                "--limit, --points, --notebook, --solution and --slip-cost are for "
                "another tool's assignment. A course sets its own in assignment.py."
            )
        if found := sorted(it.parent for it in Path(command.name).glob("source/*/*.ipynb")):
            raise UserError(f"Name one assignment of this nbgrader course, such as {found[0]}.")
        course = find_course(options.course)
        assignment = load_assignment(course, command.name)
        if assignment._source is not None:
            from ..grown.source import GrownSource

            return GrownSource.open(command, assignment)
        return nullcontext(cls(load_homework(course, command.name, assignment)))

    @classmethod
    def from_bundle(cls, folder: Path, name: str) -> Source:
        return cls(load_homework(folder, name))

    @cached_property
    def assignment(self) -> Assignment:
        homework = self.homework
        return Assignment(
            homework.name,
            homework.settings.title,
            tuple(map(self._describe, homework.questions)),
            course_versions(homework) | {"environment": environment_in_words(self.packages)},
            late=homework.settings.late,
        )

    def question_versions(self) -> dict[str, QuestionVersion]:
        return question_versions(self.homework, self.assignment.versions, self.origin["files"])

    def _describe(self, question: CodeQuestion | StaffQuestion) -> Question:
        name, points = question.name, float(question.points)
        asked = prompt(self.homework.cells, name)
        if isinstance(question, CodeQuestion):
            return Question(name, points, prompt=asked, reference=self._reference(question))
        model_answer = question.model_answer
        if question.plot_code:
            model_answer += f"\n\n```python\n{question.plot_code}\n```"
        return Question(
            name,
            points,
            by_staff=True,
            prompt=asked,
            model_answer=model_answer,
            rubric=question.rubric,
            extra_credit=bool(question.extra_credit),
        )

    def _reference(self, question: CodeQuestion) -> str:
        """The source of a question's reference and its helpers, for markers to read.

        No score needs it, so it is empty where it cannot be found.
        """
        name, earlier = question.name, question.earlier
        source = None
        with suppress(UserError), course_errors(question.origin, name):
            if not question.is_variable:
                provided = {other.reference: other.name for other in earlier.values()}
                source = Excerpt(question.reference, name, provided).body
            elif question.defined_in:
                source = code_that_makes(name, question.defined_in, earlier)
            if question.is_variable and not (source or question.made_in):
                source = f"{name} = {source_of(question.reference())}"
        # The definition itself comes last, after any constants, which can be large.
        return (source or "")[-_LONGEST_REFERENCE:]

    @cached_property
    def origin(self) -> Origin:
        course = self.homework.course
        return {"kind": KIND.name, "path": str(course), "files": file_digests(course, self.bundle)}

    @property
    def handout(self) -> Handout:
        plots = [name for name, question in self.homework.by_staff.items() if question.plot_code]
        return Handout(released_cells(self.homework), plots, outputs_tell=True)

    @property
    def bundle(self) -> dict[str, Path]:
        return self.homework.files

    def student_files(self) -> dict[str, bytes]:
        from ..._release.notebooks import served_notebook
        from ..._release.release import handout_files

        files = handout_files(self.homework, served_notebook(self.homework))
        return files | {"README.md": _HOW_TO_HAND_IN + files["README.md"]}

    def solutions_among(self, files: Mapping[str, bytes]) -> list[str]:
        from ..._release.notebooks import filled_files, solution_answers
        from ..._release.student_folder import student_files

        solved = {path.read_bytes() for path in self.secrets if path.suffix == ".py"}
        with suppress(UserError):
            solved.update(filled_files(self.homework, solution_answers(self.homework)).values())
        solved.difference_update(student_files(self.homework).values())
        return [name for name, content in files.items() if content.strip() and content in solved]

    @property
    def secrets(self) -> list[Path]:
        public = self.homework.public_data.values()
        return [path for path in self.bundle.values() if path not in public]

    def start_server(self, sandbox: bool, hidden: Sequence[Path]) -> WarmServer:
        own = [self.homework.course / name for name in COURSE_FOLDERS]
        return WarmServer([*own, *hidden], sandbox, self.homework.libraries)

    def prepare(self) -> "StartGrading":
        # These import otter, which takes as long as the server does to warm up.
        from ..._judge.grading import Grading
        from ..._judge.repairs import Searches
        from ..._judge.session import Planner, Session

        for question in self.homework.autograded.values():
            question.checks  # noqa: B018 (a fault in the course must stop the run, not a grade)
        planner, searches = Planner(self.homework), Searches(self.homework)
        return lambda server, files, limits, _: Grading(
            Session(planner, server, files, limits), searches
        )

    def try_solution(self, grader: "Grader") -> str:
        # These need nbformat, which is slow to load.
        from ..._release.notebooks import as_submission, filled_files, solution_code
        from ..preflight import require_full_marks

        try:
            files = filled_files(self.homework, solution_code(self.homework))
        except UserError as error:
            return f"The solution could not be tried on this machine first: {error}"
        with as_submission(files) as submission:
            more = f", or run `autograder audit {self.homework.name}` for more"
            require_full_marks(grader.grade_solution(submission), more)
        return ""
