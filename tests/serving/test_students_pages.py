"""Students' pages in Chromium: every button, at a phone's width too, with the accessibility check."""

import os
from datetime import datetime, timedelta, timezone

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from serving_desk import Server
from ta_desk import RIGHT, WRONG, work

HOSTILE = "<img src=x onerror=alert(1)><script>alert(1)</script>"
PHONE, LAPTOP = {"width": 320, "height": 640}, {"width": 1366, "height": 680}


def check(page, name):
    """With SCREENSHOTS set to a folder, it also leaves a picture of each state there."""
    for size, scheme in ((PHONE, "dark"), (PHONE, "light"), (LAPTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page).response["violations"]
        assert [(it["id"], it["nodes"][0]["html"][:200]) for it in violations] == [], name
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{size['width']}-{scheme}.png", full_page=True)


def drop(page, content, name="hw1.ipynb"):
    page.evaluate(
        """([text, name]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        [content.decode(), name],
    )


def pick(page, content, name="hw1.ipynb"):
    page.set_input_files("[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content})
    page.get_by_role("button", name="Hand in").click()


@pytest.fixture(autouse=True)
def _patience():
    expect.set_options(timeout=60_000)


def test_from_the_handout_to_a_request_for_a_regrade(desk, open_tab):
    yesterday = datetime.now(timezone.utc) - timedelta(hours=5)
    desk.write_assignment("hw2", due=f"{yesterday:%Y-%m-%d %H:%M}")
    desk.open("hw1"), desk.open("hw2")
    desk.policy("slip_days = 2\nscored_attempts = 1")
    with Server(desk.path / "fall", "--upload-mb", "0.5") as server:
        page = open_tab(server.student_link("101"), refusals=(400, 403, 409))
        check(page, "home")
        page.get_by_role("link", name="hw1: Doubling").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Fetch the handout").click()
        assert download.value.suggested_filename == "hw1.zip"
        page.get_by_text("Your link, for the notebook").click()
        expect(page.locator("#link")).to_have_text(server.student_link("101"))
        check(page, "assignment")

        pick(page, b"x" * 600_000)
        expect(page.get_by_role("status")).to_contain_text("Not handed in: the limit is 0.5 MB")
        pick(page, b"")
        expect(page.get_by_role("status")).to_contain_text("is empty")
        check(page, "refused-upload")
        drop(
            page,
            work(WRONG, f"raise ValueError({HOSTILE!r})", answer=f"$x^2$ {HOSTILE}"),
            f"{HOSTILE[:28]}.ipynb",
        )
        expect(page.locator("#checks")).to_contain_text("double fails")
        expect(page.locator("#receipt")).to_contain_text(HOSTILE[:28])
        page.get_by_role("button", name="Show this attempt's scores").click()
        expect(page.locator("#scores")).to_contain_text("/ 10")
        check(page, "attempt")

        page.get_by_role("link", name="hw1", exact=True).click()
        pick(page, work(RIGHT, "import time; time.sleep(3)"))  # The page must then wait for it.
        expect(page.locator("#checks")).to_contain_text("double passes")
        page.get_by_role("link", name="hw1", exact=True).click()
        check(page, "attempts")
        page.get_by_role("link", name="Attempt 1").click()
        with page.expect_download():
            page.get_by_role("link", name="Download what the server has").click()
        page.get_by_role("button", name="Let this attempt count").click()
        expect(page.locator("#receipt h2")).to_contain_text("Counts")

        # Where it would be late, a dropped file waits until the student has read the cost.
        page.goto(f"{server.student_link('101')}/work/hw2")
        drop(page, work(RIGHT), "hw2.ipynb")
        expect(page.get_by_role("status")).to_contain_text("Not handed in yet")
        check(page, "late")
        page.get_by_role("button", name="Hand in").click()
        expect(page.locator("#receipt")).to_contain_text("1 slip day used (1 left)")

        server.wait_for_the_queue()
        server.publish("hw1")
        page.get_by_role("link", name="fall").click()
        expect(page.locator("#term")).to_contain_text("1 of your 2 slip days left")
        check(page, "published")
        page.get_by_role("link", name="Read your feedback on hw1").click()
        expect(page.locator("#total")).to_contain_text("/ 20")
        check(page, "feedback")
        page.goto(f"{server.student_link('101')}/work/hw1")
        assert not page.locator("#upload").count()
        page.get_by_label("Question").select_option("why")
        page.get_by_label("What do you think").fill(HOSTILE)
        page.get_by_role("button", name="Send the request").click()
        expect(page.locator("#regrades")).to_contain_text(f"Your request about why {HOSTILE}")
        check(page, "regrade")

        page.goto(server.student_link("101")[:-4])
        expect(page.get_by_role("alert")).to_contain_text("This link is not valid")
        check(page, "wrong-link")


def test_handing_in_needs_no_script(server, open_tab):
    page = open_tab(f"{server.student_link('102')}/work/hw1", java_script_enabled=False)
    pick(page, work(RIGHT))
    expect(page.locator("h1")).to_have_text("Attempt 1 is handed in")
