"""Loads and runs tests with pytest. Its session stays open, so that fixtures last between tests.

pytest has no public way to do that, so this file alone uses its private names.
"""

import ast
import contextlib
import inspect
import os
from collections.abc import Generator, Iterable
from typing import Any

import pytest
from _pytest.assertion.rewrite import rewrite_asserts
from _pytest.config import _prepareconfig
from _pytest.skipping import evaluate_skip_marks

from .framework import FAILED, PASSED, SKIPPED, Framework, LoadedTest, UnitOutcome

# `CourseImports` rewrites the assertions, and `Framework.run` captures what is printed.
_ALWAYS = ["--assert=plain", "-s", "-qq", "--tb=native", "-p", "no:faulthandler"]


class Pytest(Framework):
    """Runs tests with pytest.

    It is also a plugin of its own session, and so hears of each error.
    """

    @staticmethod
    def machinery() -> Iterable[Any]:
        return [pytest, pytest.Function]

    def load(self) -> None:
        self.imports.rewrite = _rewrite
        arguments = [*_ALWAYS, f"--rootdir={self.imports.folder}"]
        arguments.append(f"--basetemp={self.imports.path('pytest-tmp')}")
        arguments += map(self.imports.relocated, self.options["arguments"])
        if "plugins" in self.options:
            os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
            arguments += [word for name in self.options["plugins"] for word in ("-p", name)]
        try:
            config = _prepareconfig(arguments, [self])
            config._do_configure()
            self._session = session = pytest.Session.from_config(config)
            config.hook.pytest_sessionstart(session=session)
            config.hook.pytest_collection(session=session)
        except BaseException as error:
            self.errors += [*self.imports.errors.values(), error]
            return
        # As in pytest itself, one file that cannot be imported stops every test.
        if not self.errors or config.option.continue_on_collection_errors:
            self.tests = {item.nodeid: _loaded(item) for item in session.items}

    def learned(self) -> dict[str, Any]:
        """The plugins that the tests use. A search for all that are installed is slow."""
        manager, items = self._session.config.pluginmanager, self._session.items
        marks = {mark.name for item in items for mark in item.iter_markers()}
        fixtures = (each for test in self.tests.values() for each in test.fixtures)
        homes = {each.__module__ for each in fixtures}
        config = self._session.config
        asked = " ".join([*config.getini("addopts"), *config.invocation_params.args])
        plugins = set()
        for plugin, package in manager.list_plugin_distinfo():
            name = package.project_name.replace("_", "-").removeprefix("pytest-")
            module = getattr(plugin, "__name__", "")
            is_required = f"pytest-{name}" in self.options["packages"]
            if is_required or name in marks or module in homes or f"--{name}" in asked:
                plugins.add(module)
        return {"plugins": sorted(plugins - {""})}

    def run_loaded(self, test: LoadedTest) -> UnitOutcome:
        item, self._outcome = test.item, UnitOutcome(PASSED)
        with contextlib.suppress(Exception):  # What an earlier test leaves is not this one's fault.
            self._session._setupstate.teardown_exact(item)
        item.repr_failure = lambda *_, **__: ""  # Nobody reads it, and it is slow.
        try:
            # With its parent for the next item, only the test's own fixtures end.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        except BaseException as error:
            return UnitOutcome(FAILED, error)
        if test.owner:  # Another run gets a new instance.
            vars(item).pop("_instance", None)
            item._obj = None
        return self._outcome

    def end_fixtures(self) -> None:
        with contextlib.suppress(Exception):
            self._session._setupstate.teardown_exact(None)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if not report.passed and self._outcome.status == PASSED:
            error = call.excinfo.value if call.excinfo else None
            self._outcome = UnitOutcome(SKIPPED if report.skipped else FAILED, error)
        return report

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            self.errors.append(self.imports.errors.get(str(node.path)) or call.excinfo.value)


def _rewrite(tree: ast.Module, source: bytes, file: str) -> None:
    """Makes a failed `assert` tell its values."""
    if b"assert " in source or b"assert(" in source:
        rewrite_asserts(tree, source, file)
        # The imports that it adds have a start and no end.
        for node in (it for it in tree.body if isinstance(it, ast.Import) and not it.end_lineno):
            node.end_lineno, node.end_col_offset = node.lineno, node.col_offset


def _loaded(item: Any) -> LoadedTest:
    function = getattr(item, "function", None)
    needed = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    is_skipped = False
    with contextlib.suppress(Exception, pytest.fail.Exception):
        is_skipped = evaluate_skip_marks(item) is not None
    return LoadedTest(
        item,
        function,
        item.name,
        getattr(item, "module", None),
        getattr(item, "cls", None),
        inspect.cleandoc(getattr(function, "__doc__", "") or "").partition("\n")[0]
        * bool(function),
        is_skipped,
        [each.func for definitions in needed.values() for each in definitions],
    )


FRAMEWORK = Pytest
