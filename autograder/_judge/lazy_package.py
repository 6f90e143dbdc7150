"""Lets a package's modules be imported without waiting for all that its `__init__` imports."""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any


def import_parts_only(name: str) -> None:
    """The `__init__` runs when something first asks the package for a name that only it binds."""
    if name in sys.modules or not (spec := find_spec(name)) or not (loader := spec.loader):
        return
    package = sys.modules[name] = module_from_spec(spec)

    def complete(attribute: str) -> Any:
        if find_spec(f"{name}.{attribute}"):
            return import_module(f"{name}.{attribute}")
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = complete
