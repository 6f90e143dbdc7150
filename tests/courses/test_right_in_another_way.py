"""Tables that may be right though they differ from the reference's. All students are synthetic."""

import pandas as pd
import pytest
from support import grade, lost, notebook, write_files

ASSIGNMENT = """
import pandas as pd
from autograder import Assignment
from reference import shop

hw = Assignment("Shop")
hw.variable("names", ["price", "buyer"], points=1)
hw.variable("clean", shop.clean, points=1)
sales = pd.DataFrame({"buyer": list("abcde"), "price": [5, 9, 5, 1, 7]})
for question, ordered in [(shop.top, "price"), (shop.top_prices, False)]:
    asked = hw.question(question, points=2)
    asked.matches([(sales, 2)], public=True, ordered=ordered)
    asked.matches([(sales, 3), (sales, 5)], ordered=ordered)
days = pd.Series([1, 2, 4], pd.to_datetime(["2031-01-05", "2031-01-09", "2031-02-01"]))
monthly = hw.question(shop.monthly, points=2)
monthly.matches([(days,)], public=True)
monthly.matches([(days * 3,)])
"""
DATA = """import pandas as pd
orders = pd.DataFrame({"buyer": ["a", "b", None], "price": [None, 2.0, 3.0]})
"""
RIGHT = {
    "names": 'names = ["price", "buyer"]',
    "clean": 'clean = orders.dropna(subset="price").fillna({"buyer": "unknown"})',
    "top": 'def top(sales, n):\n    return sales.nlargest(n, "price").reset_index(drop=True)',
    "top_prices": 'def top_prices(sales, n):\n    return sales.set_index("buyer").price.nlargest(n)',
    "monthly": 'def monthly(days):\n    return days.groupby(days.index.to_period("M")).sum()',
}


def edited(question, old, new):
    assert old in RIGHT[question]
    return question, RIGHT[question].replace(old, new)


FILLED, GROUPED = '.fillna({"buyer": "unknown"})', 'groupby(days.index.to_period("M")).sum()'
# Each has its question and code, the cause that staff are told, and whether it is held for them.
ANSWERS = {
    "other-tie": (*edited("top", '"price")', '"price", keep="last")'), "tied", True),
    "other-tie-in-a-series": (*edited("top_prices", "t(n)", 't(n, keep="last")'), "tied", True),
    "smallest": (*edited("top", "nlargest", "nsmallest"), None, False),
    "wrong-buyers": (*edited("top", "return sales", 'return sales.assign(buyer="z")'), None, False),
    "other-order": ("names", 'names = ["buyer", "price"]', "other_form", False),
    "other-name": ("names", 'names = ["buyer", "cost"]', None, False),
    "reset": (*edited("clean", FILLED, FILLED + ".reset_index(drop=True)"), "other_form", False),
    "unfilled": (*edited("clean", FILLED, ""), None, False),
    "as-text": (*edited("monthly", 'to_period("M")', 'strftime("%Y-%m")'), None, False),
    "changed-later": ("clean", RIGHT["clean"] + '\n\nclean["tax"] = 1', "changed_later", False),
}
BEFORE_PANDAS_3 = {
    "old-frequency": (*edited("monthly", GROUPED, 'resample("M").sum().to_period()'), "library_version", True),
    "in-place": (*edited("clean", FILLED, '\nclean["buyer"].fillna("unknown", inplace=True)'), "chained_assignment", True),
    "chained": (*edited("clean", FILLED, '\nclean.buyer[clean.buyer.isna()] = "unknown"'), "chained_assignment", True),
    "in-place-in-a-loop": (*edited("clean", FILLED, '\nfor col in ["buyer"]:\n    clean[col].fillna("unknown", inplace=True)'), "chained_assignment", True),
    "chained-by-position": (*edited("clean", FILLED, '\nclean[clean.columns[0]][clean.buyer.isna()] = "unknown"'), "chained_assignment", True),
    "chained-by-name": (*edited("clean", FILLED, '\nbuyers = clean["buyer"]\nbuyers[buyers.isna()] = "unknown"'), "chained_assignment", True),
    "in-place-by-name": (*edited("clean", FILLED, '\nbuyers = clean.buyer\nbuyers.fillna("unknown", inplace=True)'), "chained_assignment", True),
    "in-place-on-a-copy": (*edited("clean", FILLED, '\nbuyers = clean["buyer"].copy()\nbuyers.fillna("unknown", inplace=True)'), None, False),
    "nested-lists": (*edited("clean", FILLED, "\ngrid = [[0]]\ngrid[0][0] = len(clean)\nclean = clean.head(grid[0][0])"), None, False),
    "unchained": (*edited("clean", FILLED, '\nclean.loc[clean.buyer.isna(), "buyer"] = "?"'), None, False),
}  # fmt: skip
if not pd.__version__.startswith("2."):
    ANSWERS |= BEFORE_PANDAS_3


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    stubs = [f"{name} = ..." for name in ("names", "clean")]
    stubs += [RIGHT[name].partition(":")[0] + ":\n    ..." for name in list(RIGHT)[2:]]
    course = {
        "assignments/shop/assignment.py": ASSIGNMENT,
        "reference/shop.py": DATA + "\n".join(RIGHT.values()),
        "student_template/shop.ipynb": with_data(stubs),
    }
    write_files(folder / "course", course)
    works = {name: RIGHT | {question: code} for name, (question, code, *_) in ANSWERS.items()}
    files = {f"{name}.ipynb": with_data(work.values()) for name, work in works.items()}
    return grade(folder, "shop", files, "--course", folder / "course")


def with_data(answers):
    return notebook(DATA, *(cell for answer in answers for cell in answer.split("\n\n")))


@pytest.mark.parametrize("name", ANSWERS)
def test_staff_hear_of_what_may_be_right_and_of_nothing_else(results, name):
    question, _, cause, is_held = ANSWERS[name]
    told = {doubt["id"]: doubt["questions"] for doubt in results[name]["doubts"]}
    assert told == ({cause: [question] * is_held} if cause else {})
    assert lost(results[name]) == {question}


def test_labels_that_print_alike_are_said_to_have_another_type(results):
    assert "row labels have another type" in results["as-text"]["questions"]["monthly"]["message"]
