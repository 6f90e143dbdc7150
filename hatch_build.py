"""Puts the example course into the wheel and the sdist, and no other homework of this checkout."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleExample(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install uses the checkout's own course, and a copy would go stale.
        if version == "editable":
            return
        place = "autograder/_example/" if self.target_name == "wheel" else ""
        listing = Path(self.root, "autograder/_scaffold/example_files.txt")
        for name in listing.read_text().splitlines():
            # Whoever keeps their course in the checkout may have removed an example.
            if not name.startswith("#") and Path(self.root, name).is_file():
                build_data["force_include"][str(Path(self.root, name))] = place + name
