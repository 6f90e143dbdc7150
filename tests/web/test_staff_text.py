"""Code that staff type into a comment, a reason or a rubric item stays as it was typed."""

import pytest
from bs4 import BeautifulSoup
from synthetic_class import Given, gradebook, work

from autograder._web.pages import environment, feedback_renderer

CODE = [
    "x**2",
    "x**2 + y**2",
    "(a+b)**2 + (a-b)**(1/2)",
    "x**-1 and y**.5, or z ** 2 and w ** 3",
    "a*b*c",
    "(a)*(b)*(c) and 2 * n * d",
    "f(*args, **kwargs) and g(*a, **b)",
    "Use *args, and the optimum w*.",
    "*.py and *.ipynb",
    "__init__ and __call__",
    "x_i, _private_, coef_ and _",
    "<listcomp> in <module>, List<var>, <table> and <b>x</b>",
    "a<b and c>d, <!-- this --> and x<<2",
    "~~a | ~~b",
    r"\d+\.\d, C:\\data and a\-b",
    "a&lt;b &amp; x&y;",
    "# a comment",
    ">>> f(x)",
    "> 0 is needed",
    "+ 1 is missing",
    "w[i](x) and ![a](b)",
]


def rendered(text):
    return BeautifulSoup(environment().filters["markdown"](text), "html.parser")


@pytest.mark.parametrize("code", CODE)
def test_typed_code_stays(code):
    alone = rendered(code)
    assert (alone.text.strip(), [tag.name for tag in alone.find_all()]) == (code, ["p"])
    among = rendered(f"**Note:** {code} is **not right**, see `{code}`.")
    assert among.text.strip() == f"Note: {code} is not right, see {code}."
    assert [it.text for it in among.select("strong, em")] == ["Note:", "not right"]


@pytest.mark.parametrize(
    ("text", "selector", "inside"),
    [
        ("It is (**bold**).", "strong", "bold"),
        ("**Use x**2 or `a_b` here**, please", "strong", "Use x**2 or a_b here"),
        ("**C++** and **well**-known", "strong", "C++"),
        ("***Very*** good", "em strong", "Very"),
        ("It *really* is a*b", "em", "really"),
        ("So $x_i * y_i < 1$ and x**2", "math msub", "xi"),
        (r"So \(x_i\) holds", "math msub", "xi"),
        ("* one\n* a*b*c", "li + li", "a*b*c"),
        ("> Quoted", "blockquote p", "Quoted"),
        ("```\n# x**2 < y_\n```", "pre", "# x**2 < y_\n"),
        ("Try:\n\n    x**2 < y_", "pre", "x**2 < y_\n"),
        ("[a_b](https://a.test/x_y#z)", "a[href='https://a.test/x_y#z']", "a_b"),
        ("<https://a.test/x_y>", "a", "https://a.test/x_y"),
        (r"x\*\*2", "p", "x**2"),
    ],
)
def test_markdown_still_works(text, selector, inside):
    assert rendered(text).select_one(selector).text == inside


def test_a_reason_and_a_comment_reach_the_student_as_typed(tmp_path):
    marks = {"nll": Given(9, "It is x**2 + y**2."), "why": Given(1, "See __init__.")}
    book = gradebook(work("a", marks=marks))
    page = BeautifulSoup(feedback_renderer(book, tmp_path)(book.grades["a"]), "html.parser")
    assert "It is x**2 + y**2." in page.text and "See __init__." in page.text
