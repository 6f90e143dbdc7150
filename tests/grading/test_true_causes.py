"""A cause is true or unsaid. All students are synthetic."""

from support import grade, make_course, notebook

REFERENCE = """
def cost(x, scale, dataset):
    return scale * x**3 + x

def fill(box, x):
    box["result"] = 2 * x
    return True
"""
ASSIGNMENT = """
hw.question(solutions.cost, points=1).matches([(1.5, 2.0, "a"), (2.5, 3.0, "b"), (0.7, 5.0, "c")])

def filled(fill, x):
    box = {"result": None}
    fill(box, x)
    return box["result"]

hw.question(solutions.fill, points=1).matches([(1.5,), (2.5,)], via=filled)
"""
RESULT = "return scale * x**3 + x"
# Each has the code that it replaces, its own, what it is told, and what it is not.
ANSWERS = {
    "other": (RESULT, "return scale ** x + 7 / x", "", "`dataset`"),
    "unscaled": (RESULT, "return 9 ** x + 7 / x", "its argument `scale`", "`dataset`"),
    "printed": (RESULT, "print(x)", "a `return` is missing", "value there"),
    "none": (RESULT, "y = print(x)\n    return y", "the value there is None", "is missing"),
    "unfilled": ('box["result"] = 2 * x', "x = 2 * x", "None comes out", "is missing"),
}


def test_nothing_false_is_said_of_arguments_and_returns(tmp_path):
    course = make_course(tmp_path / "course", REFERENCE, ASSIGNMENT)
    works = {name: notebook(REFERENCE.replace(*it[:2])) for name, it in ANSWERS.items()}
    results = grade(tmp_path, "hw", works, "--course", course)
    for name, (*_, told, untold) in ANSWERS.items():
        said = " ".join(each["message"] for each in results[name]["questions"].values())
        assert told in said and untold not in said, said
