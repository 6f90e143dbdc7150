import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from frozen.answers import Comparison

from autograder._settings import ONE_THREAD

# As the command does, since the tests of the engine fork.
os.environ.update(ONE_THREAD)

TESTS = Path(__file__).parent
SLOW = [TESTS / line for line in (TESTS / "slow.txt").read_text().splitlines() if line[0] != "#"]


def pytest_addoption(parser):
    parser.addoption(
        "--only", choices=["quick", "slow"], help="tests/slow.txt lists the slow files"
    )
    parser.addoption("--freeze", action="store_true", help="see tests/frozen/README.md")


def pytest_configure(config):
    config.pluginmanager.register(Comparison(config))
    if gone := [path.name for path in SLOW if not path.is_file()]:
        raise pytest.UsageError(f"tests/slow.txt lists files that do not exist: {', '.join(gone)}.")


def pytest_ignore_collect(collection_path, config):
    if (only := config.getoption("only")) and collection_path.match("test_*.py"):
        return (collection_path in SLOW) != (only == "slow") or None


def pytest_collection_modifyitems(items):
    """The slow files come first, in the order of their list."""
    places = {path: place for place, path in enumerate(SLOW)}
    items.sort(key=lambda item: places.get(item.path, len(SLOW)))


def pytest_terminal_summary(terminalreporter, config):
    seconds = Counter()
    for reports in terminalreporter.stats.values():
        for report in reports:
            if isinstance(report, pytest.TestReport):
                seconds[report.nodeid.partition("::")[0]] += report.duration
    if long := [(file, took) for file, took in seconds.most_common(40) if took > 10]:
        terminalreporter.section("slowest files")
        for file, took in long:
            terminalreporter.write_line(f"{took:5.0f} s  {file}")
    if config.getoption("only") == "quick":
        counts = Counter(path.parent.name for path in SLOW)
        folders = ", ".join(f"{folder} ({count})" for folder, count in counts.items())
        terminalreporter.write_line(
            f"Left out for being slow: the {len(SLOW)} files that tests/slow.txt lists, in "
            f"{folders}. `make test-all` and `.ci/run` run them."
        )


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    from support import run

    out = tmp_path_factory.mktemp("release")
    run("release", "hw2", "--out", out)
    return out


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH.")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def open_tab(browser):
    """Opens tabs that fail the test on any error in the console, a dialog or a request elsewhere.

    The browser also logs each request that fails. `refusals` are those that the test expects, each
    as a status such as 409, or as the name of a network error.
    """
    faults, contexts = [], []

    def open_tab(address, refusals=(), **options):
        context = browser.new_context(**options)
        contexts.append(context)
        origin = "/".join(address.split("/")[:3])

        def refuse(route):
            faults.append(route.request.url)
            route.abort()

        def log(message):
            is_request = message.text.startswith("Failed to load resource")
            is_expected = is_request and any(str(it) in message.text for it in refusals)
            if message.type == "error" and not is_expected:
                faults.append(f"{message.text} ({message.location['url']})")

        context.on("console", log)
        context.route(lambda url: not url.startswith(origin + "/"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []
