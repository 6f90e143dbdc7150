"""Every screen, with long answers and a photograph: accessible, and no wider than the window."""

import base64
import io
import json
from urllib.parse import urljoin

import pytest
from axe_playwright_python.sync_playwright import Axe
from marking_app import App
from marking_class import RUBRIC, mark
from PIL import Image
from ta_desk import HALF_RIGHT, RIGHT, WRONG, Desk, work

LONG = (
    "Doubling is linear, so $f(a + b) = f(a) + f(b)$ holds for every pair of inputs. " * 12
    + "\n\n$$" + " + ".join(f"x_{{{n}}}" for n in range(60)) + "$$\n\n"
    + "unbroken" * 40 + "\n\n| x | 2x |\n|---|---|\n| 1 | 2 |\n\n"
) * 3  # fmt: skip


def with_photograph():
    photo = io.BytesIO()
    Image.effect_mandelbrot((3000, 4000), (-2, -2, 1, 2), 20).save(photo, "jpeg")
    notebook = json.loads(work(RIGHT, answer="On paper: ![my derivation](attachment:p.jpg)"))
    saved = base64.b64encode(photo.getvalue()).decode()
    notebook["cells"][-1]["attachments"] = {"p.jpg": {"image/jpeg": saved}}
    return json.dumps(notebook)


def busy_class(path):
    """It has one of each kind of item on the to-do list."""
    desk, long = Desk(path), work(HALF_RIGHT, answer=LONG)
    desk.edit(marking=RUBRIC)
    files = {
        "s_101_9001_hw.ipynb": with_photograph(),
        "s_LATE_102_9001_hw.ipynb": long,
        "s_104_9001_hw.ipynb": long,
        "s_105_9001_hw.ipynb": work("import not_installed", WRONG + " * not_installed.two"),
        "s_106_9001_hw.ipynb": "This is no notebook.",
    }
    desk.download("d.zip", files)
    desk.grade("d.zip --roster sheet.csv")
    desk.mark("102,double,7,Nearly.")
    desk.grade()
    desk.edit(points=12)
    desk.grade()
    return path / "out"


def screens(app):
    mark(app, "102", "1", comment="Say *why* $f$ is linear.")
    app.add_marker("Second")
    students = [link["href"] for link in app.page("students").select("tbody a")]
    answers = [link["href"] for link in app.page("answers/why").select("article a.button")]
    cause = app.page("code").select_one(".cause p.small a:last-child")["href"]
    pages = ["", "answers/why", "code", cause, "students", "similar", "team", "no-such-page"]
    held = [app.student(id).select_one("a[href*='/review/']")["href"] for id in ("105", "106")]
    return [urljoin(app.link, path) for path in (*pages, *answers, *students, *held)]


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    with App(busy_class(tmp_path_factory.mktemp("busy"))) as app:
        yield screens(app)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1400), ("dark", 700)])
def test_no_screen_has_a_serious_fault(addresses, open_tab, scheme, width):
    viewport = {"width": width, "height": 900}
    page = open_tab(addresses[0], refusals=[404], color_scheme=scheme, viewport=viewport)
    faults = []
    for address in addresses:
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        for found in Axe().run(page, options={"iframes": False}).response["violations"]:
            if found["impact"] in ("serious", "critical"):
                faults.append((page.title(), found["id"], found["nodes"][0]["html"][:200]))
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((page.title(), "too wide"))
    assert not faults, "\n".join(map(str, faults))
