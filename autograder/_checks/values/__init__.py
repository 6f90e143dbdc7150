"""Plain values: the only things that cross the trust boundary, and that a check looks at.

To add a kind of value, add a file to `kinds/` with a subclass of `table.Kind`.
"""

from importlib import import_module
from pkgutil import iter_modules

from . import kinds
from .alignment import aligned, alike, assert_close, compare
from .table import (
    Array,
    Tolerance,
    as_numbers,
    conform,
    copied,
    digest,
    identical,
    is_plain,
    is_table,
    is_tensor,
    items_of,
    kind_of,
    literal,
    mapped,
    numbers_in,
    plain,
    show,
    snapshot,
    walk,
    was_converted,
    without_labels,
)

for _module in iter_modules(kinds.__path__):
    import_module(f"{kinds.__name__}.{_module.name}")
