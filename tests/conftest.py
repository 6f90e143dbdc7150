import os
import shutil

import pytest

from autograder._settings import ONE_THREAD

# As the command does, since the tests of the engine fork.
os.environ.update(ONE_THREAD)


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
