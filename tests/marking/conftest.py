import pytest
from marking_app import App
from marking_class import graded_desk


@pytest.fixture
def desk(tmp_path):
    return graded_desk(tmp_path)


@pytest.fixture
def app(desk):
    with App(desk.path / "out") as app:
        yield app


@pytest.fixture
def open_tab(browser):
    """Opens tabs that fail the test on a script's error, a dialog or a request to elsewhere."""
    faults, contexts = [], []

    def open_tab(address, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        origin = "/".join(address.split("/")[:3])

        def refuse(route):
            faults.append(route.request.url)
            route.abort()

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
