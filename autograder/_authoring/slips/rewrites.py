"""The edits of the reference that one pattern describes.

A student reads the wording, so it says what is wrong and never quotes the reference. `{where}`
becomes words such as " in the term with `lam`".
"""

from typing import NamedTuple

from .slip import COMMON, HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON


class Rewrite(NamedTuple):
    name: str
    said: str
    gravity: float
    rarity: int
    changes: list[tuple[str, str]]
    """Each is a pattern and its replacement. See `patterns.py`."""


def _calls(*pairs: str) -> list[tuple[str, str]]:
    """For pairs such as "np.max np.min", the changes that call the second in place of the first."""
    return [(f"{old}(*R)", f"{new}(*R)") for old, new in map(str.split, pairs)]


def _dropped(*functions: str) -> list[tuple[str, str]]:
    return [(f"{function}(A, *R)", "A") for function in functions]


def _of_squares(template: str) -> list[tuple[str, str]]:
    return [(f"np.{f}(A ** 2, *R)", template.replace("TOTAL", f"np.{f}")) for f in ("sum", "mean")]


def _ranges(first: str, stop: str) -> list[tuple[str, str]]:
    return [
        *((f"{f}(B)", f"{f}({first.replace('A', '0')}, {stop})") for f in ("range", "np.arange")),
        ("range(A, B)", f"range({first}, {stop})"),
    ]


REWRITES = [
    Rewrite(
        "sum_for_mean",
        "A sum is taken where a mean belongs{where}.",
        *(SLIP, COMMON, _calls("np.mean np.sum")),
    ),
    Rewrite(
        "mean_for_sum",
        "A mean is taken where a sum belongs{where}.",
        *(SLIP, UNCOMMON, _calls("np.sum np.mean")),
    ),
    Rewrite(
        "sample_variance",
        "The variance is divided by n - 1. Here it is divided by n.",
        *(SLIP, COMMON, [(f"np.{f}(*R)", f"np.{f}(*R, ddof=1)") for f in ("std", "var")]),
    ),
    Rewrite(
        "variance_for_deviation",
        "The variance stands where the standard deviation belongs.",
        *(HALF_THE_IDEA, UNCOMMON, _calls("np.std np.var")),
    ),
    Rewrite(
        "deviation_for_variance",
        "The standard deviation stands where the variance belongs.",
        *(HALF_THE_IDEA, UNCOMMON, _calls("np.var np.std")),
    ),
    Rewrite(
        "range_for_deviation",
        "The range stands where the standard deviation belongs.",
        *(HALF_THE_IDEA, UNCOMMON, _calls("np.std np.ptp")),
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
        *(SLIP, COMMON, _calls("np.zeros np.ones", "np.zeros_like np.ones_like")),
    ),
    Rewrite(
        "smallest_for_largest",
        "The smallest is taken where the largest belongs{where}.",
        HALF_THE_IDEA,
        UNCOMMON,
        _calls("max min", "np.max np.min", "np.argmax np.argmin", "np.maximum np.minimum"),
    ),
    Rewrite(
        "largest_for_smallest",
        "The largest is taken where the smallest belongs{where}.",
        HALF_THE_IDEA,
        UNCOMMON,
        _calls("min max", "np.min np.max", "np.argmin np.argmax", "np.minimum np.maximum"),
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
            *_calls("np.argmin np.min", "np.argmax np.max"),
        ],
    ),
    Rewrite(
        "not_summed",
        "A sum or a mean is missing{where}: the entries are left as they are.",
        *(HALF_THE_IDEA, UNCOMMON, _dropped("np.sum", "np.mean", "sum")),
    ),
    Rewrite(
        "not_squared", "A square is missing{where}.", HALF_THE_IDEA, UNCOMMON, [("A ** 2", "A")]
    ),
    Rewrite(
        "doubled_for_squared",
        "Something is doubled where it should be squared{where}: `*` stands for `**`.",
        *(HALF_THE_IDEA, RARE, [("A ** 2", "A * 2")]),
    ),
    Rewrite(
        "absolute_for_squared",
        "Absolute values stand where squares belong{where}.",
        *(HALF_THE_IDEA, UNCOMMON, [("A ** 2", "np.abs(A)")]),
    ),
    Rewrite(
        "square_of_sum",
        "The entries are added up before they are squared{where}. Square each one first.",
        *(HALF_THE_IDEA, UNCOMMON, _of_squares("TOTAL(A, *R) ** 2")),
    ),
    Rewrite(
        "root_of_squares",
        "A root is taken of the total of the squares{where}, as by a norm. It should stay squared.",
        HALF_THE_IDEA,
        UNCOMMON,
        [
            *_of_squares("np.sqrt(TOTAL(A ** 2, *R))"),
            ("np.mean(A ** 2)", "np.linalg.norm(A) / np.size(A)"),
            ("A @ A", "np.sqrt(A @ A)"),
        ],
    ),
    Rewrite(
        "no_absolute_value",
        "An absolute value is missing{where}.",
        *(HALF_THE_IDEA, UNCOMMON, _dropped("np.abs")),
    ),
    Rewrite(
        "squared_for_absolute",
        "Squares stand where absolute values belong{where}.",
        *(THE_IDEA, UNCOMMON, [("np.abs(A)", "A ** 2")]),
    ),
    Rewrite(
        "absolute_of_sum",
        "The absolute value is taken of the sum{where}. Take it of each entry first.",
        *(HALF_THE_IDEA, UNCOMMON, [("np.sum(np.abs(A), *R)", "np.abs(np.sum(A, *R))")]),
    ),
    Rewrite(
        "euclidean_norm",
        "The Euclidean norm stands where the sum of absolute values belongs{where}.",
        *(HALF_THE_IDEA, UNCOMMON, [("np.sum(np.abs(A))", "np.linalg.norm(A)")]),
    ),
    Rewrite(
        "no_root", "A square root is missing{where}.", HALF_THE_IDEA, UNCOMMON, _dropped("np.sqrt")
    ),
    Rewrite(
        "no_logarithm", "A logarithm is missing{where}.", HALF_THE_IDEA, RARE, _dropped("np.log")
    ),
    Rewrite(
        "logarithm_base",
        "A logarithm is to base 2 or 10{where}. Use the natural one.",
        *(SLIP, RARE, _calls("np.log np.log2", "np.log np.log10")),
    ),
    Rewrite(
        "other_base",
        "A logarithm is to the wrong base{where}.",
        SLIP,
        UNCOMMON,
        _calls("np.log2 np.log", "np.log2 np.log10", "np.log10 np.log", "np.log10 np.log2"),
    ),
    Rewrite(
        "large_epsilon",
        "An epsilon inside a logarithm is large enough to change the result.",
        SLIP,
        UNCOMMON,
        [
            change
            for e in ("1e-3", "1e-4", "1e-5", "1e-6")
            for change in [
                ("np.log(A)", f"np.log(A + {e})"),
                (
                    "np.logaddexp(0, A) - B * A",
                    f"-B * np.log(1 / (1 + np.exp(-A)) + {e})"
                    f" - (1 - B) * np.log(1 / (1 + np.exp(A)) + {e})",
                ),
            ]
        ],
    ),
    Rewrite(
        "exponent_sign",
        "The sign inside an exponential is wrong{where}.",
        SLIP,
        RARE,
        [("np.exp(A)", "np.exp(-A)"), ("np.logaddexp(A, B)", "np.logaddexp(A, -B)")],
    ),
    Rewrite(
        "no_exponential",
        "An exponential is missing{where}.",
        *(THE_IDEA, RARE, [("np.exp(A)", "A"), ("np.exp(A - B)", "A")]),
    ),
    Rewrite(
        "no_sign",
        "The signs are lost{where}.",
        *(HALF_THE_IDEA, UNCOMMON, [("np.sign(A) * B", "B"), ("B * np.sign(A)", "B")]),
    ),
    Rewrite(
        "not_stopped_at_zero",
        "Values that should stop at zero go past it.",
        *(HALF_THE_IDEA, UNCOMMON, [("np.maximum(A, 0)", "A"), ("np.maximum(0, A)", "A")]),
    ),
    Rewrite(
        "not_shrunk",
        "Small values become zero, but the others keep their size. They should shrink too.",
        *(HALF_THE_IDEA, UNCOMMON, [("np.maximum(A - B, 0)", "np.where(A > B, A, 0)")]),
    ),
    Rewrite(
        "not_centred",
        "The values are divided, but nothing is subtracted from them first.",
        *(HALF_THE_IDEA, UNCOMMON, [("(A - B) / C", "A / C")]),
    ),
    Rewrite(
        "not_inverted",
        "A matrix is multiplied in where its inverse belongs.",
        THE_IDEA,
        UNCOMMON,
        [("np.linalg.solve(A, B)", "A @ B"), *_dropped("np.linalg.inv", "np.linalg.pinv")],
    ),
    Rewrite(
        "reciprocals_for_inverse",
        "One over each entry of a matrix is not its inverse.",
        HALF_THE_IDEA,
        UNCOMMON,
        [("np.linalg.solve(A, B)", "(1 / A) @ B"), ("np.linalg.inv(A)", "1 / A")],
    ),
    Rewrite(
        "diagonal_alone",
        "Only the diagonal of a matrix is used.",
        *(HALF_THE_IDEA, RARE, [("np.linalg.solve(A, B)", "B / np.diag(A)")]),
    ),
    Rewrite(
        "entry_by_entry",
        "A product is taken entry by entry where a matrix product belongs{where}.",
        HALF_THE_IDEA,
        RARE,
        [("A @ B", "A * B"), ("np.linalg.solve(A, B)", "np.linalg.inv(A) * B")],
    ),
    Rewrite(
        "reshaped_for_transposed",
        "An array is reshaped where it should be transposed, which scrambles its entries.",
        *(HALF_THE_IDEA, RARE, [("A.T", "A.reshape(A.shape[::-1])")]),
    ),
    Rewrite(
        "added_for_joined",
        "A number is added to every entry where it should be put beside them. For an array, "
        "`[a] + array` adds, and does not join.",
        *(SLIP, UNCOMMON, [("np.r_[A, B]", "np.add(A, B)")]),
    ),
    Rewrite(
        "joined_in_wrong_order",
        "The two parts of an array are joined in the wrong order.",
        *(SLIP, UNCOMMON, [("np.r_[A, B]", "np.r_[B, A]")]),
    ),
    Rewrite("no_minus", "A minus sign is missing{where}.", SLIP, UNCOMMON, [("-A", "A")]),
    Rewrite(
        "denominator_brackets",
        "Part of a denominator is multiplied, and not divided{where}: check the brackets.",
        *(SLIP, UNCOMMON, [("A / (B * C)", "A / B * C"), ("A / (B * C)", "A / C * B")]),
    ),
    Rewrite(
        "sum_brackets",
        "A division takes in only one term of a sum{where}: check the brackets.",
        HALF_THE_IDEA,
        UNCOMMON,
        [("(A - B) / C", "A - B / C"), ("(A + B) / C", "A + B / C"), ("A / (B + C)", "A / B + C")],
    ),
    Rewrite(
        "no_division", "A division is missing{where}.", HALF_THE_IDEA, UNCOMMON, [("A / B", "A")]
    ),
    Rewrite(
        "multiplied_for_divided",
        "It multiplies where it should divide{where}.",
        *(HALF_THE_IDEA, RARE, [("A / B", "A * B")]),
    ),
    Rewrite(
        "no_factor_2",
        "A factor of 2 or of 1/2 is missing{where}.",
        *(SLIP, UNCOMMON, [("2 * A", "A"), ("A * 2", "A"), ("A / 2", "A"), ("0.5 * A", "A")]),
    ),
    Rewrite(
        "tie_on_wrong_side",
        "A tie falls on the wrong side: check whether a comparison should include equality.",
        SLIP,
        COMMON,
        [("A < B", "A <= B"), ("A <= B", "A < B"), ("A > B", "A >= B"), ("A >= B", "A > B")],
    ),
    Rewrite(
        "comparison_reversed",
        "A comparison points the wrong way.",
        SLIP,
        UNCOMMON,
        [("A < B", "A > B"), ("A <= B", "A >= B"), ("A > B", "A < B"), ("A >= B", "A <= B")],
    ),
    Rewrite(
        "test_inverted",
        "A test for being equal and one for being different are mixed up.",
        *(HALF_THE_IDEA, UNCOMMON, [("A == B", "A != B"), ("A != B", "A == B")]),
    ),
    Rewrite(
        "one_sided_test",
        "A test for being different catches one side only, as `>` does. The other side counts too.",
        *(HALF_THE_IDEA, UNCOMMON, [("A != B", "A > B"), ("A != B", "A < B")]),
    ),
    Rewrite(
        "differences_cancel",
        "Differences in opposite directions cancel, since they keep their signs in the sum.",
        HALF_THE_IDEA,
        UNCOMMON,
        [
            *(("A != B", each) for each in ("A - B", "B - A")),
            ("np.mean(A != B)", "np.abs(np.mean(A - B))"),
        ],
    ),
    Rewrite(
        "cut_at_half",
        "A score is cut at 0.5, which is the threshold for a probability.",
        *(HALF_THE_IDEA, UNCOMMON, [("A >= 0", "A >= 0.5"), ("A >= 0", "A > 0.5")]),
    ),
    Rewrite(
        "sign_for_label",
        "It gives the sign of the score: -1 and 1, and 0 on the boundary. The labels are 0 and 1.",
        *(SLIP, UNCOMMON, [("np.where(A >= 0, 1, 0)", "np.sign(A)")]),
    ),
    Rewrite(
        "range_ends_early",
        "A loop or a range ends one too early.",
        *(SLIP, UNCOMMON, _ranges("A", "B - 1")),
    ),
    Rewrite(
        "range_ends_late",
        "A loop or a range ends one too late.",
        *(SLIP, UNCOMMON, _ranges("A", "B + 1")),
    ),
    Rewrite(
        "range_starts_late",
        "A loop or a range starts one too late. Python counts from 0.",
        *(SLIP, UNCOMMON, [*_ranges("A + 1", "B"), ("enumerate(A)", "enumerate(A, 1)")]),
    ),
    Rewrite(
        "slice_starts_late",
        "Entry 1 is left out as well as entry 0{where}. Python counts from 0.",
        *(SLIP, RARE, [("A[1:]", "A[2:]")]),
    ),
    Rewrite(
        "one_entry_for_many",
        "Only one entry counts{where}, where all but entry 0 should.",
        *(HALF_THE_IDEA, UNCOMMON, [("A[1:]", "A[1:2]"), ("A[1:]", "A[-1:]")]),
    ),
]
