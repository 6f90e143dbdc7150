"""Finds the files that an assignment asks for among those that were handed in."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from .._errors import Ungradable
from .._submissions.choose import is_copy_of
from .._submissions.files import files_under


class Upload:
    """The files in a folder. An LMS may have wrapped, flattened or numbered them."""

    def __init__(self, folder: Path, wanted: Sequence[str], packages: Collection[str]) -> None:
        """`packages` may be folders of the work itself, and so are not taken for a wrapping."""
        self.folder, self.names = folder, [it.name for it in files_under(folder)]
        self.top = self._top(wanted, packages)
        """The folder that holds the work, with its slash, or ""."""
        self.found = {it: self.top + it for it in wanted if self.top + it in self.names}
        """By a wanted name, the file that stands for it."""
        for name in wanted:
            if name not in self.found and (other := self._elsewhere(name, wanted)):
                self.found[name] = other

    @property
    def others(self) -> dict[str, str]:
        """The rest of the work, by its path from the top."""
        rest = (
            it for it in self.names if it.startswith(self.top) and it not in self.found.values()
        )
        return {name.removeprefix(self.top): name for name in rest}

    def _top(self, wanted: Sequence[str], packages: Collection[str]) -> str:
        tops = Counter(
            name.removesuffix(each)
            for name in self.names
            for each in wanted
            if f"/{name}".endswith(f"/{each}")
        )
        best = sorted(tops, key=lambda top: (-tops[top], top.count("/")))
        if best:
            rivals = [
                t for t in best if (tops[t], t.count("/")) == (tops[best[0]], best[0].count("/"))
            ]
            for each in wanted:
                self._the_one(each, [top + each for top in rivals if top + each in self.names])
            return best[0]
        top = ""
        while (
            len(firsts := {name.removeprefix(top).partition("/")[:2] for name in self.names}) == 1
        ):
            first, slash = firsts.pop()
            if not slash or first in packages:
                break
            top += first + slash
        return top

    def _elsewhere(self, name: str, wanted: Sequence[str]) -> str | None:
        free = [it for it in self.names if it not in self.found.values()]
        same = [it for it in free if is_copy_of(Path(it), [name])]
        in_its_folder = [it for it in same if f"/{it}".endswith(f"/{name}")]
        if PurePosixPath(name).name == "__init__.py":
            same = []  # Any package has one.
        # Students rename their notebooks, and most courses take any name.
        if not same and [it for it in wanted if it.endswith(".ipynb")] == [name]:
            same = [it for it in free if it.lower().endswith(".ipynb")]
        return self._the_one(name, in_its_folder or same)

    def _the_one(self, name: str, candidates: list[str]) -> str | None:
        if len(candidates) > 1 and len({(self.folder / it).read_bytes() for it in candidates}) > 1:
            raise Ungradable(f"Several different files may be {name}: {', '.join(candidates[:5])}.")
        return candidates[0] if candidates else None
