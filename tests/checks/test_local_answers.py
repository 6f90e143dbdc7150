"""Answers that run in the checker's own process, as the audit runs them."""

from support import grade, make_course, notebook, run

CATCHES = """
@question.right_answer
def by_catching(z):
    import warnings
    import numpy as np

    with warnings.catch_warnings(record=True) as seen:
        np.exp(np.array([z]))
    return float(len(seen))
"""


def test_the_audit_lets_an_answer_catch_numpys_warning(tmp_path):
    reference = "def overflows(z):\n    return float(z > 709.9)"
    assignment = """
        question = hw.question(solutions.overflows, points=1)
        question.matches([(1.0,), (900.0,)], public=True)
        question.matches([(2.0,), (709.0,), (710.0,), (800.0,)])
        question.equivalent_mutant(">=", "No case lies on the boundary.")
        """
    course = make_course(tmp_path, reference, assignment, more=CATCHES)
    audited = run("audit", "hw", "--course", course).output
    assert "passes" in audited
    assert "RuntimeWarning" not in audited


def test_a_value_in_place_of_self_is_described_without_our_own_error(tmp_path):
    reference = "def mean_of(values):\n    return Mean(values)\n"
    model = """
class Mean:
    def __init__(self, values): self.values = values
    def result(self): return sum(self.values) / len(self.values)
"""
    assignment = """
        def use(answer, values):
            return answer(values).result()
        hw.question(solutions.mean_of, points=1).matches([([1, 2],), ([3, 5],)], via=use)
        """
    course = make_course(tmp_path / "course", reference, assignment)
    (course / "reference/solutions.py").write_text(reference + model)
    mine = notebook("def mean_of(values):\n    return np.array(values)")
    result = grade(tmp_path, "hw", {"ida": mine}, "--course", course)["ida"]
    message = result["questions"]["mean_of"]["message"]
    assert "It gives a vector where the check needs an object that has `result`." in message
    assert "AttributeError" not in message
