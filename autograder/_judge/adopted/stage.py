"""Sets a failed answer up to be tried, with right code in place of earlier wrong answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._checks.source.slicer import closure, slice_of
from ..._checks.source.statements import Statement
from .program import Function, FunctionKey, Program, Timeline, statements_in
from .scene import STAND_IN, Scene, make_scene, standing_alone, with_stand_in
from .solution import Solution, Solved, Unit


@dataclass(eq=False)
class Staged:
    """One failed answer, with right code in place of the earlier wrong answers that it uses.

    Its scene is made on first use, so call `patch` before that.
    """

    stage: "Stage"
    solved: Solved
    timeline: Timeline
    is_whole: bool
    patches: dict[Function, str] = field(default_factory=dict)
    replaced: set[Unit] = field(default_factory=set)
    """The parts for which other code stands in."""
    stood_in: list[str] = field(default_factory=list)
    """The earlier questions that those belong to."""

    def patch(self, function: Function, text: str) -> None:
        self.patches[function] = text
        self.replaced.add(function.key)

    @cached_property
    def scene(self) -> Scene:
        scene = self.stage.scene(self)
        scene.patches = [(*function.place, text) for function, text in self.patches.items()]
        return scene


@dataclass(eq=False)
class Stage:
    """Sets up the failed answers of one submission to be tried. See `prepare`."""

    program: Program
    solution: Solution
    failed: set[str]
    right: Collection[str]

    def prepare(
        self, solved: Solved, mended: Mapping[str, Mapping[FunctionKey, str]], is_whole: bool
    ) -> Staged:
        """Stage one answer, with repairs or the solution standing in for earlier wrong answers.

        `mended` has the repaired functions of other questions, none of them this one's subject.

        A repair fits the rest of the student's code better than the solution does, so it is used
        wherever there is one.
        """
        program, own = self.program, self.program.functions(solved.name)
        staged = Staged(self, solved, program.timeline(solved.name), is_whole)
        for question, texts in mended.items():
            earlier = self.solution.questions[question]
            # A helper of the student's own is in no question's reach.
            if earlier in solved.builds_on or not solved.reach.isdisjoint(texts):
                for key in sorted(texts.keys() & own.keys()):
                    staged.patch(own[key], texts[key])
                staged.stood_in.append(question)
        for earlier in solved.builds_on:
            units = earlier.own - solved.subject
            is_open = earlier.name not in mended and staged.replaced.isdisjoint(earlier.own)
            if earlier.name in self.failed and is_open and self._stand_in(staged, earlier, units):
                staged.stood_in.append(earlier.name)
        return staged

    def _stand_in(self, staged: Staged, earlier: Solved, units: frozenset[Unit]) -> bool:
        """Put the solution's code in. Returns whether that changes anything."""
        program, solution, before = self.program, self.solution.program, len(staged.replaced)
        own = program.functions(staged.solved.name)
        for key, function in earlier.functions.items():
            if key in units and (key[0] or function.is_method):
                units -= {key}
                if key in own and own[key].text != function.text:
                    staged.patch(own[key], standing_alone(function, solution, program))
        staged.timeline = with_stand_in(staged.timeline, program, solution, earlier, units)
        staged.replaced |= units
        return len(staged.replaced) > before

    def used_by(self, solved: Solved, earlier: Sequence[str]) -> list[str]:
        """The questions among `earlier` whose answers the student's own code for this one uses."""
        needed = slice_of(statements_in(self.program.timeline(solved.name)), solved.suite.reads)
        words: dict[str, set[str]] = {}
        for function in self.program.functions(solved.name).values():
            for part in function.name.split("."):
                words.setdefault(part, set()).update(function.words)
        first = solved.suite.reads.union(*(each.words for each in needed.statements))
        used = closure(first, lambda word: words.get(word, ()))

        def names(question: Solved) -> set[str]:
            defined = {part for _, name in question.functions for part in name.split(".")}
            return defined.union(*(each.binds | each.changes for each in question.steps))

        return [it for it in earlier if not used.isdisjoint(names(self.solution.questions[it]))]

    def scene(self, staged: Staged) -> Scene:
        program, timeline, settled = self.program, staged.timeline, set[Statement]()
        for at, each in enumerate(timeline):
            if each in self.right and (earlier := self.solution.questions.get(str(each))):
                names = [variable.key for variable in earlier.variables]
                settled.update(slice_of(statements_in(timeline[:at]), names).statements)
        stretch = program.stretch(timeline)

        def is_editable(statement: Statement) -> bool:
            if statement in settled or statement.where == STAND_IN or not program.is_own(statement):
                return False
            return statement in stretch or statement.fingerprint not in self.solution.fingerprints

        patched = {function.name.partition(".")[0] for function in staged.patches}
        return make_scene(
            program,
            staged.solved,
            timeline,
            is_editable,
            settled=settled,
            patched=patched,
            is_whole=staged.is_whole,
        )

    def suspects(self, staged: Staged, ran: Sequence[tuple[str, int]]) -> list[Function]:
        """The functions among those that `ran` which may hold the fault."""
        solved = staged.solved
        theirs = {key: function.text for key, function in solved.functions.items()}
        functions = self.program.at(solved.name, ran)
        functions = [each for each in functions if each.text != theirs.get(each.key)]
        proven = {key for it in solved.builds_on if it.name in self.right for key in it.functions}
        proven.difference_update(*(it.own for it in solved.builds_on if it.name in self.failed))
        unproven = [each for each in functions if each.key not in proven]
        steps = (each.fingerprint for each in staged.scene.editable)
        is_all_else_right = not unproven and self.solution.fingerprints.issuperset(steps)
        return functions if is_all_else_right else unproven

    def counterparts(self, staged: Staged, suspects: Sequence[Function]) -> frozenset[Unit]:
        """The parts of the solution that correspond to the code which is searched."""
        solved = staged.solved
        cleared = self.program.functions(solved.name).keys() - {each.key for each in suspects}
        right = [each for each in solved.builds_on if each.name in self.right and each.variables]
        return solved.reach.difference(staged.replaced, cleared, *(each.steps for each in right))
