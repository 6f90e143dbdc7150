"""Rewrites of powers, logarithms, signs, matrices and brackets."""

from ..slip import HALF_THE_IDEA, RARE, SLIP, THE_IDEA, UNCOMMON
from .rewrite import Rewrite, calls, dropped


def _of_squares(template: str) -> list[tuple[str, str]]:
    return [(f"np.{f}(A ** 2, *R)", template.replace("TOTAL", f"np.{f}")) for f in ("sum", "mean")]


REWRITES = [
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
        *(HALF_THE_IDEA, UNCOMMON, dropped("np.abs")),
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
        "no_root", "A square root is missing{where}.", HALF_THE_IDEA, UNCOMMON, dropped("np.sqrt")
    ),
    Rewrite(
        "no_logarithm", "A logarithm is missing{where}.", HALF_THE_IDEA, RARE, dropped("np.log")
    ),
    Rewrite(
        "logarithm_base",
        "A logarithm is to base 2 or 10{where}. Use the natural one.",
        *(SLIP, RARE, calls("np.log np.log2", "np.log np.log10")),
    ),
    Rewrite(
        "other_base",
        "A logarithm is to the wrong base{where}.",
        SLIP,
        UNCOMMON,
        calls("np.log2 np.log", "np.log2 np.log10", "np.log10 np.log", "np.log10 np.log2"),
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
        [("np.linalg.solve(A, B)", "A @ B"), *dropped("np.linalg.inv", "np.linalg.pinv")],
    ),
    Rewrite(
        "reciprocals_for_inverse",
        "One over each entry of a matrix is taken where its inverse belongs.",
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
]
