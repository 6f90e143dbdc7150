"""The student's own .py files, read as statements."""

import builtins
from collections.abc import Mapping

from .statements import Statement, module_name, split


class OwnModules:
    def __init__(self, sources: Mapping[str, str]) -> None:
        """`sources` is by each file's path."""
        self._sources = sources
        self._statements: dict[str, list[Statement]] = {}
        # A notebook may have put any of its folders on the import path.
        self._paths = {
            ".".join(parts[start:]): path
            for path in sources
            for parts in [module_name(path).split(".")]
            for start in range(len(parts))
        } | {module_name(path): path for path in sources}

    def __contains__(self, path: str) -> bool:
        return path in self._sources

    def statements(self, path: str) -> list[Statement]:
        if path not in self._statements:
            self._statements[path] = split(path, self._sources.get(path, ""), str)
        return self._statements[path]

    def find(self, dotted: str) -> tuple[str, str] | None:
        """For a dotted path into one of them, its file and the rest of the path."""
        parts = dotted.split(".") if self._sources else []
        for end in range(len(parts), 0, -1):
            if path := self._paths.get(".".join(parts[:end])):
                return path, ".".join(parts[end:])
        return None

    def makers(self, path: str, name: str) -> list[Statement]:
        """The statements of a file that bind a name."""
        if found := self._binders(path, name, {path}):
            return found
        stars = [s for s in self.statements(path) if "*" in s.binds and not hasattr(builtins, name)]
        # Of several star imports from libraries, it cannot be told which gave the name.
        return stars * (len(stars) == 1)

    def _binders(self, path: str, name: str, seen: set[str]) -> list[Statement]:
        if found := [each for each in self.statements(path) if name in each.binds]:
            return found
        for star in reversed(self.statements(path)):
            for other, _ in filter(None, map(self.find, star.whole_modules)):
                if other not in seen:
                    seen.add(other)
                    if self._binders(other, name, seen):
                        return [star]
        return []
