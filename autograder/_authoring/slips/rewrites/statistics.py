"""Rewrites of sums, means, spreads and extremes, and of where a total starts."""

from ..slip import COMMON, HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON
from .rewrite import Rewrite, calls, dropped

REWRITES = [
    Rewrite(
        "sum_for_mean",
        "A sum is taken where a mean belongs{where}.",
        *(SLIP, COMMON, calls("np.mean np.sum")),
    ),
    Rewrite(
        "mean_for_sum",
        "A mean is taken where a sum belongs{where}.",
        *(SLIP, UNCOMMON, calls("np.sum np.mean")),
    ),
    Rewrite(
        "sample_variance",
        "The variance is divided by n - 1, where it should be divided by n.",
        *(SLIP, COMMON, [(f"np.{f}(*R)", f"np.{f}(*R, ddof=1)") for f in ("std", "var")]),
    ),
    Rewrite(
        "variance_for_deviation",
        "The variance stands where the standard deviation belongs.",
        *(HALF_THE_IDEA, UNCOMMON, calls("np.std np.var")),
    ),
    Rewrite(
        "deviation_for_variance",
        "The standard deviation stands where the variance belongs.",
        *(HALF_THE_IDEA, UNCOMMON, calls("np.var np.std")),
    ),
    Rewrite(
        "range_for_deviation",
        "The range stands where the standard deviation belongs.",
        *(HALF_THE_IDEA, UNCOMMON, calls("np.std np.ptp")),
    ),
    Rewrite(
        "deviation_scale",
        "The standard deviation is off by sqrt(n): divide by n once, and inside the root.",
        SLIP,
        UNCOMMON,
        [("np.std(A, *R)", f"np.std(A, *R) {sign} np.sqrt(len(A))") for sign in "*/"],
    ),
    Rewrite(
        "skips_one",
        "A sum leaves out its first or its last item{where}. Check the range.",
        SLIP,
        RARE,
        [("np.mean(A)", f"np.sum(A[{kept}]) / len(A)") for kept in ("1:", ":-1")],
    ),
    Rewrite(
        "one_item_alone",
        "Only one item counts{where}, as when a loop overwrites its total or returns too soon.",
        *(THE_IDEA, RARE, [("np.mean(A)", f"A[{kept}] / len(A)") for kept in (0, -1)]),
    ),
    Rewrite(
        "starts_from_ones",
        "It starts from ones, where it should start from zeros.",
        *(SLIP, COMMON, calls("np.zeros np.ones", "np.zeros_like np.ones_like")),
    ),
    Rewrite(
        "smallest_for_largest",
        "The smallest is taken where the largest belongs{where}.",
        HALF_THE_IDEA,
        UNCOMMON,
        calls("max min", "np.max np.min", "np.argmax np.argmin", "np.maximum np.minimum"),
    ),
    Rewrite(
        "largest_for_smallest",
        "The largest is taken where the smallest belongs{where}.",
        HALF_THE_IDEA,
        UNCOMMON,
        calls("min max", "np.min np.max", "np.argmin np.argmax", "np.minimum np.maximum"),
    ),
    Rewrite(
        "position_for_value",
        "It gives the position of the best one, where its value is wanted.",
        *(SLIP, UNCOMMON, [(f"A[np.{f}(B)]", f"np.{f}(B)") for f in ("argmin", "argmax")]),
    ),
    Rewrite(
        "score_for_choice",
        "It gives the best score, where the choice that has that score is wanted.",
        HALF_THE_IDEA,
        UNCOMMON,
        [
            *((f"A[np.arg{f}(B)]", f"np.{f}(B)") for f in ("min", "max")),
            *calls("np.argmin np.min", "np.argmax np.max"),
        ],
    ),
    Rewrite(
        "not_summed",
        "A sum or a mean is missing{where}: the entries are left as they are.",
        *(HALF_THE_IDEA, UNCOMMON, dropped("np.sum", "np.mean", "sum")),
    ),
]
