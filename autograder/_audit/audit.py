"""Audits a whole assignment."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .._authoring.homework import Homework
from .._judge.engine import Engine, Graded
from .._judge.warm import WarmServer
from .._model.results import Result, is_right
from .._release.notebooks import as_submission, filled_files, solution_answers
from .._runners.gradescope import megabytes_held, memory_warnings
from .._sources.course.source import CourseSource
from .questions import QuestionAudit, audit_question
from .release import late_changes, other_leaks, release_problems


@dataclass(frozen=True)
class Audit:
    questions: list[QuestionAudit]
    problems: list[str]
    """The problems that belong to no single question."""
    warnings: list[str]

    @property
    def passed(self) -> bool:
        return not self.problems and not any(question.problems for question in self.questions)


def audit_homework(homework: Homework) -> Audit:
    # The course's own code needs no sandbox, so an instructor can audit on any machine.
    with WarmServer([], sandbox=False, modules=homework.libraries) as server:
        loaded = megabytes_held()
        questions = {name: audit_question(homework, q) for name, q in homework.autograded.items()}
        engine = Engine(CourseSource(homework), server)
        solution, blank = (_graded(homework, engine, a) for a in (solution_answers(homework), {}))
        warnings = [*memory_warnings(homework.libraries, loaded + server.megabytes)]
    warnings += late_changes(homework)
    for name, audit in questions.items():
        audit.problems += _notebook_problems(
            name, solution.result, blank.result, bool(audit.problems)
        )
    notes = [f"the solution notebook: {note}" for note in solution.problems]
    return Audit(
        list(questions.values()),
        [*notes, *other_leaks(homework), *release_problems(homework)],
        warnings,
    )


def _graded(homework: Homework, engine: Engine, answers: Mapping[str, str]) -> Graded:
    with as_submission(filled_files(homework, answers)) as files:
        return engine.grade(files)


def _notebook_problems(name: str, solution: Result, blank: Result, is_known: bool) -> Iterator[str]:
    solved, unsolved = solution["questions"][name], blank["questions"][name]
    if not is_right(solved) and not is_known:
        yield f"the solution notebook gets {solved['score']:g} points.\n{solved['message']}"
    if unsolved["score"]:
        yield f"the blank handout gets {unsolved['score']:g} points. Leave only a stub in it."
