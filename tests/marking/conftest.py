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
