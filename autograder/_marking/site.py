"""What one app serves: a term with all of its assignments, or a single results folder."""

from pathlib import Path

from .._errors import UserError
from .._model.assignment import Assignment
from .._services.opening import load_class, open_class
from .._services.term import open_term
from .._store.database import ResultsFolder, is_term
from .publisher import Publisher
from .state import State
from .team import Team


class Site:
    """One thread at a time may use it. A term's assignment is loaded when it is first asked for."""

    def __init__(self, path: Path) -> None:
        """An assignment's folder in a term stands for the whole term."""
        folder = ResultsFolder(path)
        self.path = folder.root
        self.term = open_term(self.path) if is_term(self.path) else None
        self.publisher = Publisher(self.path)
        self.policy_fault = ""
        """Why term.toml could not be taken in. The policy before it counts meanwhile."""
        self.is_serving = False
        """Whether students' pages and the queue run beside the app, as under `serve`."""
        self.judge_faults: dict[str, str] = {}
        """By assignment, why the queue cannot grade it."""
        self._states: dict[str, State] = {}
        if self.term:
            self.publisher.soon()
        else:
            self._states[""] = State(open_class(folder), self.publisher)
        self.team = Team(self.term.store.path if self.term else folder.database)

    @property
    def title(self) -> str:
        return self.term.name if self.term else self._states[""].book.rules.assignment.title

    @property
    def assignments(self) -> dict[str, Assignment]:
        """Each assignment, by the name that `state` takes: "" for a single results folder."""
        if self.term is None:
            return {"": self._states[""].graded.records.assignment}
        return {name: self.term.store.heads[name].assignment for name in self.term.term.assignments}

    @property
    def sections(self) -> list[str]:
        if self.term:
            lists = [it.sections for it in self.term.term.enrolment.students.values()]
        else:
            lists = [
                it.get("sections", [])
                for it in self._states[""].graded.records.roll.students.values()
            ]
        return sorted({section for own in lists for section in own})

    def refresh(self) -> None:
        """Take in term.toml, and what other processes have stored for the whole site."""
        if self.term is None:
            return
        self.term.refresh()
        try:
            if self.term.import_policy():
                self.publisher.soon()
            self.policy_fault = ""
        except UserError as error:
            self.policy_fault = str(error)

    def state(self, name: str) -> State:
        """An assignment's class, brought up to date."""
        if self.term and name not in self._states:
            self._states[name] = State(self.term.graded(name), self.publisher)
        self._states[name].refresh()
        return self._states[name]

    def reload(self) -> None:
        """Read every log anew, for a change that no revision shows."""
        if self.term:
            self.term.close_classes()
        for name, state in self._states.items():
            state.take_over(self.term.graded(name) if self.term else load_class(state.folder))
        self.publisher.soon()
