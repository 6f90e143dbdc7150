"""Holds the packages that an assignment lists against those that are installed here.

They also say which libraries to preload.
"""

import platform
import re
from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

import yaml
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from .._authoring.environment import modules_of
from .._errors import UserError

_TOOLS_OWN = {"pip", "jupyter-server", "nb-conda-kernels", "otter-grader", "nbgrader"}
_ON_PYPI = {"pytorch": "torch", "matplotlib-base": "matplotlib", "sklearn": "scikit-learn"}
_MODULES = {
    "scikit-learn": "sklearn",
    "scikit-image": "skimage",
    "pillow": "pil",
    "beautifulsoup4": "bs4",
    "opencv-python": "cv2",
    "pyyaml": "yaml",
}
# Notebooks often import these although the requirements do not name them.
_COMMON = {
    *("numpy", "pandas", "matplotlib", "mpl_toolkits", "scipy", "sklearn", "seaborn"),
    *("datascience", "statsmodels", "sympy", "plotly", "ipywidgets", "PIL", "torch"),
    *("unittest", "gradescope_utils", "pytest"),
}
# These start threads or processes, which a fork would lose.
_UNSAFE = {"tensorflow", "keras", "jax", "flax", "polars", "duckdb", "pyspark", "ray", "grpc"}


class Requirements:
    """The packages that an assignment lists, sorted into the installed and the missing."""

    def __init__(self, source: Path) -> None:
        self.installed: list[str] = []
        self._missing: list[Requirement] = []
        self._differing: list[str] = []
        self._unread: list[str] = []
        for line in dict.fromkeys(_lines(source)):
            try:
                self._add(Requirement(line))
            except InvalidRequirement:
                self._unread.append(re.sub(r"//[^/@]*@", "//", line))  # It may hold a password.

    def _add(self, wanted: Requirement) -> None:
        name: str = canonicalize_name(wanted.name)
        wanted.name = name = _ON_PYPI.get(name, name)
        if name in _TOOLS_OWN or (wanted.marker and not wanted.marker.evaluate()):
            return
        try:
            version = platform.python_version() if name == "python" else metadata.version(name)
        except metadata.PackageNotFoundError:
            self._missing.append(wanted)
            return
        if name != "python":
            self.installed.append(name)
        if not wanted.specifier.contains(version, prereleases=True):
            self._differing.append(f"{name}{wanted.specifier} (here {version})")

    def check(self, imported: Collection[str]) -> Iterator[str]:
        """Stop if a missing package is imported. Otter itself lists many that nobody uses."""
        tops = {path.partition(".")[0].lower() for path in imported}
        if needed := [
            it for it in self._missing if _MODULES.get(it.name, it.name.replace("-", "_")) in tops
        ]:
            raise UserError(
                f"The assignment needs {', '.join(it.name for it in needed)}, or right answers "
                f"would fail. Run `pip install {' '.join(repr(str(it)) for it in needed)}`."
            )
        if self._missing:
            yield (
                f"These requirements are not installed: {', '.join(i.name for i in self._missing)}."
                " An answer that needs one goes to review."
            )
        if self._differing:
            yield (
                f"The assignment asks for other versions: {', '.join(self._differing)}. Tests that "
                "compare printed text may notice."
            )
        if self._unread:
            yield f"These requirements could not be checked: {', '.join(self._unread)}."

    def worth_loading(self, imported: Collection[str]) -> list[str]:
        """The handout's imports to preload. Any other could change how values print."""
        tops = _COMMON.union(*map(modules_of, self.installed)) - _UNSAFE
        return [path for path in imported if path.partition(".")[0] in tops and "._" not in path]


def package_of(module: str) -> str:
    """The likely name by which pip installs a module."""
    return next((name for name, own in _MODULES.items() if own == module.lower()), module)


def _lines(source: Path) -> Iterator[str]:
    """Each requirement, in pip's spelling."""
    lines: list[str] = []
    if (listed := source / "requirements.txt").is_file():
        lines += listed.read_text("utf-8-sig", errors="replace").splitlines()
    if (conda := source / "environment.yml").is_file():
        try:
            for each in yaml.safe_load(conda.read_bytes()).get("dependencies") or []:
                lines += each.get("pip") or [] if isinstance(each, dict) else [_from_conda(each)]
        except (yaml.YAMLError, AttributeError, TypeError):
            raise UserError(
                "The assignment's environment.yml is not a conda environment."
            ) from None
    stripped = (re.sub(r"(^|\s)#.*", "", str(line)).strip() for line in lines)
    return (line for line in stripped if line and not line.startswith("--"))


def _from_conda(line: str) -> str:
    """Conda's `numpy=1.26` means any 1.26, and may be followed by a build."""
    return re.sub(r"^([\w.-]+)[= ](\d[\d.]*?)\.?\*?(=.*)?$", r"\1==\2.*", line.split("::")[-1])
