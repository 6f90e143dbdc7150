"""Writes `recorded.py`, which keeps a notebook's data out of the files that people edit.

As a module of the assignment it needs no loader, and goes wherever the checks go.
"""

from dataclasses import dataclass, field
from typing import Any

from .._checks.values import literal
from .calls import Case
from .inputs import doubled

_ABOUT = '"""Written by `autograder new --from`. Add your own cases in assignment.py, not here."""'
_DOUBLED = "\ndef doubled(value):\n    return 2 * np.asarray(value)\n\n"


@dataclass
class RecordedFile:
    """The cases and values that go into `recorded.py`."""

    cases: dict[str, tuple[list[Case], list[Case]]]
    """Each function's public and hidden ones."""
    values: dict[str, Any] = field(default_factory=dict)
    """The notebook's variables that the reference reads."""

    def source(self) -> str:
        imports = {"import numpy as np"}

        def written(case: Case) -> str:
            values = ("doubled" if each is doubled else literal(each, imports) for each in case)
            return f"({''.join(f'{each}, ' for each in values).rstrip()})"

        lines = [f"{name} = {literal(value, imports)}" for name, value in self.values.items()]
        for side, title in enumerate(("PUBLIC", "HIDDEN")):
            lines.append(f"{title} = {{")
            for name, pair in self.cases.items():
                lines.append(f'    "{name}": [{", ".join(map(written, pair[side]))}],')
            lines.append("}")
        if any("doubled" in line for line in lines):
            lines.insert(0, _DOUBLED)
        return "\n".join([_ABOUT, "", *sorted(imports), "", *lines, ""])
