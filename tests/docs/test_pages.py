"""The quick checks of the manual: its tables, its links and its length."""

import re

import pytest
from docs.tables import GENERATED, PAGES, up_to_date
from support import REPOSITORY

import autograder

LINKING = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *PAGES]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_are_those_of_the_code(page):
    assert page.read_text() == up_to_date(page), "Run `python tests/docs/tables.py`."


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text())
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower())
            # GitHub drops a heading's punctuation from its anchor.
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_pages_that_the_code_names_exist():
    sources = "".join(path.read_text() for path in (REPOSITORY / "autograder").rglob("*.py"))
    named = set(re.findall(r"docs/([\w-]+\.md)", sources))
    assert named and named <= {page.name for page in PAGES}


def test_the_authoring_page_names_the_whole_api():
    page = (REPOSITORY / "docs/authoring.md").read_text()
    methods = [*vars(autograder.Assignment), *vars(autograder.Question)]
    public = [*autograder.__all__, *(name for name in methods if not name.startswith("_"))]
    assert [name for name in public if not re.search(rf"`@?{name}\b", page)] == []


def test_the_manual_reads_in_an_hour():
    manual = [page for page in PAGES if page.stem not in ("architecture", "performance")]
    assert sum(len(GENERATED.sub("", page.read_text()).split()) for page in manual) < 15_000
