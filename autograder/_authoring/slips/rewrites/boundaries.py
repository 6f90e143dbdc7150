"""Rewrites of comparisons, thresholds, ranges and slices."""

from ..slip import COMMON, HALF_THE_IDEA, RARE, SLIP, UNCOMMON
from .rewrite import Rewrite


def _ranges(first: str, stop: str) -> list[tuple[str, str]]:
    return [
        *((f"{f}(B)", f"{f}({first.replace('A', '0')}, {stop})") for f in ("range", "np.arange")),
        ("range(A, B)", f"range({first}, {stop})"),
    ]


REWRITES = [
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
        "A test for being different catches one side only, as `>` does. It should catch both.",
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
        "It gives the sign of the score: -1 and 1, and 0 on the boundary. It should give labels "
        "of 0 and 1.",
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
