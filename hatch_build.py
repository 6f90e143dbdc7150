"""Puts this repository's course into the wheel, as the example."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleExample(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install uses the checkout's own course, and a copy would go stale.
        if version != "editable":
            for folder in ("assignments", "reference", "student_template"):
                source = str(Path(self.root, folder))
                build_data["force_include"][source] = f"autograder/_example/{folder}"
