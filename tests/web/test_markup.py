from html import unescape
from xml.etree.ElementTree import fromstring

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder._markup import MAX_CHARACTERS, render_html, render_markdown


def page(text):
    return BeautifulSoup(render_markdown(text), "html.parser")


def test_ordinary_markdown():
    soup = page(
        "# Title\n\n**bold** `code`<br>x<sub>1</sub>\n\n- one\n- two\n\n[a](https://a.test)"
    )
    tags = [tag.name for tag in soup.find_all()]
    assert tags == ["h1", "p", "strong", "code", "br", "sub", "ul", "li", "li", "p", "a"]


def test_ordinary_html():
    soup = page(
        '<center><font color="red">Red</font> <B>bold</B></center>\n\n'
        "<table>\n  <tr><td colspan=2>$x_1$</td></tr>\n</table>\n\n"
        "<details><summary>Why</summary>\n\n*So.*\n\n</details>"
    )
    assert "<" not in soup.text
    assert (soup.center.b.text, soup.td["colspan"], soup.td.math.text) == ("bold", "2", "x1")
    assert soup.details.has_attr("open")
    assert soup.details.em.text == "So."


def test_an_output_cannot_close_the_box_that_holds_it():
    html = render_html("<li><article><div><li>x</li></div></article></li></div>")
    assert html == "<li><div></div></li><li>x</li>"


def test_a_table_keeps_its_alignment_and_bars_inside_maths():
    cells = page("| a | b |\n|--:|---|\n| $|x|$ | 2 |").find_all("td")
    assert [(cell.get("align"), cell.text) for cell in cells] == [("right", "|x|"), (None, "2")]


@pytest.mark.parametrize("margin", ["", "> ", "  "], ids=["alone", "quoted", "in a list"])
@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("| 1 | 2 | **too** | $x$ |", ["1", "2 | too | x"]),
        ("1 | 2 | 3", ["1", "2 | 3"]),
        ("| 1 | | 3 |", ["1", "| 3"]),
        ("| 1 | P(a|b) |", ["1", "P(a|b)"]),
        (r"| 1 \| 2 | 3 | 4 \|", ["1 | 2", "3 | 4 |"]),
        ("| 1 | 2 | |", ["1", "2"]),
        ("| 1 |", ["1", ""]),
    ],
)
def test_a_row_that_is_longer_than_its_head_loses_nothing(margin, row, shown):
    lines = ["| a | b |", "|---|---|", row, "| 5 | 6 |"]
    soup = page("- " * (margin == "  ") + "Results:\n" + "\n".join(margin + it for it in lines))
    assert [cell.text for cell in soup("td")] == [*shown, "5", "6"]


@pytest.mark.parametrize(
    ("text", "display"),
    [
        ("so $x_1 * y_1 * z$ holds", "inline"),
        ("so $ x_1 $ holds", "inline"),
        (r"so \(x_1\) holds", "inline"),
        (r"so \\(x_1\\) holds", "inline"),
        ("so $$x_1$$ holds", "block"),
        ("so\n$$\nx_1\n- y\n$$\nholds", "block"),
        (r"\[x_1\]", "block"),
        ("so\n\\begin{align}\nx_1 &= 2 \\\\\ny &= 3\n\\end{align}", "block"),
        (r"\begin{equation*}x_1\end{equation*}", "block"),
    ],
)
def test_each_delimiter_makes_one_formula(text, display):
    (math,) = page(text).find_all("math")
    assert math["display"] == display
    assert math.msub.text == "x1"


@pytest.mark.parametrize("environment", ["aligned", "align*", "split", "cases", "bmatrix"])
def test_environments_become_tables(environment):
    soup = page(rf"$$\begin{{{environment}}} a & b \\[2pt] c & d \end{{{environment}}}$$")
    assert [[cell.text for cell in row("mtd")] for row in soup("mtr")] == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\operatorname{sign}(z)", "sign(z)"),
        (r"\lVert X^\top r \rVert", "‖X\N{DOWN TACK}r‖"),
        (r"\arg\min_b", "argminb"),
        (r"\boldsymbol\beta", "\N{MATHEMATICAL BOLD ITALIC SMALL BETA}"),
        (r"\text{<b>a\_b}", "<b>a_b"),
    ],
)
def test_notation(latex, shown):
    assert page(f"${latex}$").math.text == shown


@pytest.mark.parametrize(
    "text",
    [
        "a<b and c>d",
        "a<b>c",
        "<script>alert(1)</script>",
        "<!-- a comment -->",
        '<img src="https://a.test/x" onerror="alert(1)">',
        "<style>body { display: none }</style>",
        "[click](javascript:alert(1))",
        "grads[i](beta)",
        "[1]: Bishop",
        "It costs $5 or $6.",
        r"$\frac{1}$",
        r"$\nosuchcommand{x}$",
        r"$\left( x$",
        r"$a & b$",
        r"$\def\a{\a\a}\a$",
        "$" + "{" * 900 + "x" + "}" * 900 + "$",
    ],
    ids=lambda text: text[:30],
)
def test_what_is_not_markup_stays_visible_text(text):
    soup = page(text)
    assert soup.text.strip() == text
    assert {tag.name for tag in soup.find_all()} <= {"p", "code"}


@pytest.mark.parametrize("text", ["`$a$` `$b$`", "```\n$a$ $b$\n```", "    $a$ $b$", r"\$a\$ \$b$"])
def test_dollars_in_code_or_escaped_are_not_maths(text):
    assert page(text).text.strip() == "$a$ $b$"


@pytest.mark.parametrize(
    "text",
    [
        "![x](https://a.test/x.png)",
        '<p id="total" class="card" style="position:fixed" onclick="alert(1)">10</p>',
        '<table background="https://a.test/x"><tr><td><span data-figure="a.png">[x]</span>',
        '<div title="$x$"><img src=x></div>',
        r"$\href{https://a.test}{x} \style{position:fixed}{x} \class{card}{x}$",
        r"$\text{</math><img src=x>} \unicode{x3C}img$",
        r"$x \hspace{-900em} \rule{900em}{900em} \color{white} y$",
        '[x](https://a.test "$x$ onclick=alert(1)")',
    ],
)
def test_nothing_loads_or_restyles(text):
    tags = page(text).find_all()
    assert not {tag.name for tag in tags} & {"img", "script", "style"}
    used = {name for tag in tags for name in tag.attrs if (tag.name, name) != ("a", "href")}
    assert used <= {"display", "rel", "lspace", "rspace", "stretchy"}


@pytest.mark.parametrize("piece", ["word ", "$", "\\(", "[", "> ", "`", "$x$ ", "\\begin{a}"])
def test_huge_input_is_cut_and_says_so(piece):
    html = render_markdown(piece * 1_000_000)
    assert len(html) < 30 * MAX_CHARACTERS
    assert "Cut after 20,000 characters" in html


PIECES = [
    *"$$`*_<>&{}[]()|^\\\n x1\ue000\ud800",
    "<b>",
    "</b>",
    r"\frac",
    r"\text{",
    "\\begin{cases}",
]


@settings(deadline=None, database=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_balanced_html(text):
    html = render_markdown(text).replace("&nbsp;", unescape("&nbsp;"))
    root = fromstring(f"<div>{html.replace('<br>', '').replace('<hr>', '')}</div>")
    assert "\ue000" not in "".join(root.itertext())
