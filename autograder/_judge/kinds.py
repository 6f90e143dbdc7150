"""The two kinds of assignment. Naming them here loads no otter, which takes a second."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from .._authoring.homework import Homework
    from .._otter.homework import OtterHomework

AnyHomework: TypeAlias = "Homework | OtterHomework"
