"""What a marker sees of a written answer, from `autograder grade` to the page in a browser."""

import base64
import io
import json
import zipfile

import pytest
from PIL import Image, features
from support import REPOSITORY, copy_course, grade, handout

MARKER = "**Your answer (written_loss):**"
FORMATS = ["png", "jpeg", "gif", "webp", "bmp", "ico", *["avif"] * features.check("avif")]
HOSTILE_SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="alert(1)">
<style>@import url(style.css);</style><script>alert(2)</script>
<image href="outside.png" width="9" height="9"/><rect width="90" height="40" fill="#00f"/></svg>"""


def image(width, kind="png"):
    """Its width tells a test which picture it is."""
    content = io.BytesIO()
    Image.new("RGB", (width, width), "teal").save(content, kind, sizes=[(width, width)])
    return content.getvalue()


def saved(width, kind="png"):
    return base64.b64encode(image(width, kind)).decode()


def prose(source, **attachments):
    bundles = {name: {f"image/{kind}": data} for name, (kind, data) in attachments.items()}
    return {"cell_type": "markdown", "source": source, "attachments": bundles}


def code(*outputs):
    return {"cell_type": "code", "source": "pass", "outputs": list(outputs)}


def display(**forms):
    data = {kind.replace("_", "/", 1): value for kind, value in forms.items()}
    return {"output_type": "display_data", "data": data}


def answered(*cells, at_the_end=()):
    notebook = json.loads(handout())
    place = next(i for i, it in enumerate(notebook["cells"]) if MARKER in "".join(it["source"]))
    notebook["cells"][place : place + 1] = [prose(MARKER), *cells]
    notebook["cells"] += at_the_end
    return json.dumps(notebook).encode()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


LINKS = f"""![a](my%20plot.png) ![b](<my plot (2).png>) ![c][ref] <img src='../figs/d.png' width=9>
[my plot](e.png) ![f](C:\\Users\\ida\\F.PNG) ![g](data:image/png;base64,{saved(27)})

[ref]: c.png "Title"
"""
UNSHOWN = """![](https://a.test/remote.png) ![](absent.png) ![](scan.pdf) ![](photo.heic)
![](../../../secret.png) ![](attachment:gone.png) [notes](notes.docx)

<video controls><source src="clip.mp4"></video>"""
TABLE = """<style scoped>td { color: red }</style><table class="dataframe"><thead><tr><th>lam</th></tr>
</thead><tbody><tr><td onclick="alert(1)">0.125</td></tr></tbody></table><script>alert(1)</script>"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    (folder / "secret.png").write_bytes(image(99))
    in_order = prose(
        "First ![](attachment:z) second ![](attachment:a) third",
        a=("png", saved(22)),
        deleted=("png", saved(23)),
        z=("png", saved(1500)),
    )
    formats = {kind: (kind, saved(32 + i, kind)) for i, kind in enumerate(FORMATS)}
    linked = ["my plot.png", "my plot (2).png", "c.png", "../figs/d.png", "e.png", "f.png"]
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["10%\r100%\n", "loss <0.25>\n"]},
        display(text_html=TABLE, text_plain="the plain table"),
        display(image_png=saved(41), text_plain="<Figure>"),
        display(text_latex="$\\beta^2$"),
        display(text_markdown="**It grows.**"),
        {"output_type": "error", "ename": "NameError", "evalue": "no `norm`", "traceback": []},
    ]
    unshown = [
        {"output_type": "display_data", "data": {"application/vnd.jupyter.widget-view+json": {}}},
        display(text_html="<div id='plot'></div><script>draw()</script>"),
        {"output_type": "stream", "name": "stdout", "text": "step\n" * 9000 + "the result"},
    ]
    files = {
        "order": answered(in_order),
        "formats": answered(prose(" ".join(f"![](attachment:{it})" for it in formats), **formats)),
        "links.zip": zipped(
            {"work/hw2.ipynb": answered(prose(LINKS))}
            | {
                f"work/{name}".replace("work/../", ""): image(21 + i)
                for i, name in enumerate(linked)
            }
        ),
        "outputs": answered(prose("<center><font color=red>See</font></center>"), code(*outputs)),
        "unshown.zip": zipped(
            {
                "hw2.ipynb": answered(prose(UNSHOWN), code(*unshown)),
                "scan.pdf": b"%PDF-1.4",
                "photo.heic": b"\0\0\0\x18ftypheic",
            }
        ),
        "svg": answered(code(display(**{"image_svg+xml": HOSTILE_SVG}))),
        "stray": answered(
            at_the_end=[prose("It diverges. ![](attachment:a)", a=("png", saved(51)))]
        ),
        "blank": answered(),
    }
    grade(folder, "hw2", files)
    return folder / "out"


@pytest.fixture
def page(browser, graded):
    """The marker's page. A dialog, or a request that fails or leaves the folder, fails the test."""
    context = browser.new_context(offline=True)
    faults = []
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    context.on("requestfailed", lambda request: faults.append(request.url))
    context.on("request", lambda it: it.url.startswith(("file:", "data:")) or faults.append(it.url))
    page = context.new_page()
    page.goto((graded / "written/written_loss.html").as_uri())
    yield page
    context.close()
    assert faults == []


def card(page, student):
    found = page.locator("article").filter(has=page.locator(f".id:text-is('{student}')"))
    found.scroll_into_view_if_needed()
    return found


def widths(card):
    load = "async it => { it.loading = 'eager'; await it.decode(); return it.naturalWidth }"
    return [each.evaluate(load) for each in card.locator("img").all()]


def opened(page, picture):
    with page.context.expect_page() as tab:
        picture.click()
    tab.value.wait_for_load_state()
    return tab.value


def test_two_pictures_stay_where_the_student_put_them(page):
    answer = card(page, "order")
    assert widths(answer) == [1500, 22]
    nodes = answer.locator(".prose p").evaluate(
        "p => [...p.childNodes].map(n => n.textContent.trim())"
    )
    assert nodes == ["First", "", "second", "", "third"]


def test_a_picture_opens_at_full_size(page):
    picture = card(page, "order").locator("img").first
    assert picture.bounding_box()["width"] < 1500
    assert opened(page, picture).evaluate("document.images[0].naturalWidth") == 1500


def test_any_format_that_a_browser_shows(page):
    assert widths(card(page, "formats")) == list(range(32, 32 + len(FORMATS)))


def test_linked_pictures(page):
    answer = card(page, "links")
    assert widths(answer) == list(range(21, 28))
    assert "[ref]" not in answer.text_content()


def test_printed_output_and_ordinary_html(page):
    answer = card(page, "outputs")
    assert answer.locator("center").text_content() == "See"
    assert answer.locator(".output").all_text_contents() == [
        "100%\nloss <0.25>",
        "NameError: no `norm`",
    ]
    assert answer.locator("td").text_content() == "0.125"
    assert answer.locator("strong").text_content() == "It grows."
    assert answer.locator("math msup").count() == 1
    assert widths(answer) == [41]
    assert "color" not in answer.text_content()


def test_what_cannot_be_shown_is_named(page):
    answer = card(page, "unshown")
    assert widths(answer) == []
    for words in [
        "remote.png, which is outside the submission",
        "absent.png, which was not handed in",
        "secret.png, which was not handed in",
        "scan.pdf, which is a PDF",
        "photo.heic, which is a HEIC photo",
        "gone.png, which is not attached",
        "the linked file notes.docx",
        "a video, clip.mp4",
        "a widget",
        "an interactive output",
        "characters that were cut here",
        "the result",
    ]:
        assert words in answer.text_content()


def test_an_svg_at_full_size_is_drawn_but_runs_and_loads_nothing(page):
    answer = card(page, "svg")
    assert widths(answer) == [90]
    tab = opened(page, answer.locator("img"))
    assert tab.url.endswith(".svg")
    assert Image.open(io.BytesIO(tab.screenshot())).getpixel((45, 20))[:3] == (0, 0, 255)


def test_text_that_no_question_claims_is_shown(page):
    answer = card(page, "stray")
    assert answer.get_by_text("It diverges.").is_visible()
    assert widths(answer) == [51]
    assert "No answer was found" not in answer.text_content()
    assert "No answer was found" in card(page, "blank").text_content()


def test_feedback_that_travels_alone_has_no_broken_image(graded):
    pages = {path.stem: path.read_text() for path in (graded / "feedback").iterdir()}
    embedded = '<img src="data:image/'
    assert not [name for name, html in pages.items() if html.count("<img") > html.count(embedded)]
    assert pages["order"].count(embedded) == 2


def test_a_regrade_of_the_first_releases_notebooks_keeps_their_digests_and_adds_no_text(tmp_path):
    first = REPOSITORY / "tests/data/release1"
    name = "synthetic1"
    files = {name: (first / f"submissions/{name}.ipynb").read_bytes()}
    # The notebook has no stamp, so only the handout of that release tells what was given.
    course = copy_course(tmp_path / "course", "hw3")
    with zipfile.ZipFile(first / "autograder.zip") as archive:
        handout = "student_template/hw3.ipynb"
        (course / handout).write_bytes(archive.read(f"course/{handout}"))
    answer = grade(tmp_path, "hw3", files, "--course", course)[name]["written"]["plot_boundaries"]
    before = json.loads((first / f"graded/results/{name}.json").read_bytes())["written"]
    assert answer["digest"] == before["plot_boundaries"]["digest"]
    banner = f"<p><em>{name} is a synthetic student: no person wrote these answers.</em></p>"
    assert answer["unclaimed"].strip() == banner
