"""Prints the gradient table of docs/accuracy.md: our verdicts beside SciPy's `check_grad`."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import check_grad

from autograder import check_gradient

sys.path.insert(0, str(Path(__file__).parents[1]))
from gradient_cases import CASES, SEEDS

THRESHOLD = 1e-4

print("| Case | Should | Ours | `check_grad`: median error | Right verdicts, absolute | relative |")
print("|---|---|---|--:|--:|--:|")
for name, (case, allowed) in CASES.items():
    problems = [case(seed) for seed in SEEDS]
    ours = Counter(check_gradient(*problem).verdict for problem in problems)
    errors = np.array([check_grad(*problem) for problem in problems])
    sizes = np.array([np.linalg.norm(gradient(at)) for _, gradient, at in problems])
    right = [
        int(np.sum((errors > limit) == ("fail" in allowed)))
        for limit in (THRESHOLD, THRESHOLD * sizes)
    ]
    should = "not fail" if len(allowed) > 1 else next(iter(allowed))
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in ours.most_common())
    print(f"| {name} | {should} | {verdicts} | {np.median(errors):.0e} | {right[0]} | {right[1]} |")
