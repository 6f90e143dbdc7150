"""LTI 1.3: launches from an LMS, its roster, and the return of published grades.

Only `protocol` imports the optional library, and only a term with a platform imports `protocol`.
"""

from collections.abc import Callable

from flask import Flask

from ..._services.lti import require_the_library, tool_of
from ..visit import Portal
from .courier import Courier
from .views import create_app


def start(portal: Portal, on_change: Callable[[], None]) -> Flask:
    """Returns the app for `/lti/`. `on_change` is called when the class may have changed."""
    with portal.classes.term() as term:
        if (tool := tool_of(term)) and tool.course:
            require_the_library()
    courier = Courier(portal.classes.path, on_change)
    courier.start()
    return create_app(portal, courier)
