# The slips that one pattern describes, as edits of the reference.
# Of two that give the same results, the earlier one is named.
#
# Each key is a cause's id, so a released one must not change.
#   said     What a student reads. It says what is wrong, and never quotes the reference.
#            `{where}` becomes words such as " in the term with `lam`".
#   gravity  What it costs: slip, half the idea or the idea (see slip.py).
#   rarity   How often students make it: common, uncommon or rare.
#   changes  Each is `pattern -> replacement`. `A`, `B` and `C` stand for any expression, and `*R`
#            for the rest of a call's arguments.

# Sums, means, spreads and extremes, and where a total starts

sum_for_mean:
  said: A sum is taken where a mean belongs{where}.
  gravity: slip
  rarity: common
  changes:
    - np.mean(*R) -> np.sum(*R)

mean_for_sum:
  said: A mean is taken where a sum belongs{where}.
  gravity: slip
  rarity: uncommon
  changes:
    - np.sum(*R) -> np.mean(*R)

sample_variance:
  said: The variance is divided by n - 1, where it should be divided by n.
  gravity: slip
  rarity: common
  changes:
    - np.std(*R) -> np.std(*R, ddof=1)
    - np.var(*R) -> np.var(*R, ddof=1)

variance_for_deviation:
  said: The variance stands where the standard deviation belongs.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.std(*R) -> np.var(*R)

deviation_for_variance:
  said: The standard deviation stands where the variance belongs.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.var(*R) -> np.std(*R)

range_for_deviation:
  said: The range stands where the standard deviation belongs.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.std(*R) -> np.ptp(*R)

deviation_scale:
  said: >-
    The standard deviation is off by sqrt(n): divide by n once, and inside the root.
  gravity: slip
  rarity: uncommon
  changes:
    - np.std(A, *R) -> np.std(A, *R) * np.sqrt(len(A))
    - np.std(A, *R) -> np.std(A, *R) / np.sqrt(len(A))

skips_one:
  said: A sum leaves out its first or its last item{where}. Check the range.
  gravity: slip
  rarity: rare
  changes:
    - np.mean(A) -> np.sum(A[1:]) / len(A)
    - np.mean(A) -> np.sum(A[:-1]) / len(A)

one_item_alone:
  said: Only one item counts{where}.
  gravity: the idea
  rarity: rare
  changes:
    - np.mean(A) -> A[0] / len(A)
    - np.mean(A) -> A[-1] / len(A)

starts_from_ones:
  said: It starts from ones, where it should start from zeros.
  gravity: slip
  rarity: common
  changes:
    - np.zeros(*R) -> np.ones(*R)
    - np.zeros_like(*R) -> np.ones_like(*R)

smallest_for_largest:
  said: The smallest is taken where the largest belongs{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - max(*R) -> min(*R)
    - np.max(*R) -> np.min(*R)
    - np.argmax(*R) -> np.argmin(*R)
    - np.maximum(*R) -> np.minimum(*R)

largest_for_smallest:
  said: The largest is taken where the smallest belongs{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - min(*R) -> max(*R)
    - np.min(*R) -> np.max(*R)
    - np.argmin(*R) -> np.argmax(*R)
    - np.minimum(*R) -> np.maximum(*R)

position_for_value:
  said: It gives the position of the best one, where its value is wanted.
  gravity: slip
  rarity: uncommon
  changes:
    - A[np.argmin(B)] -> np.argmin(B)
    - A[np.argmax(B)] -> np.argmax(B)

score_for_choice:
  said: It gives the best score, where the choice that has that score is wanted.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A[np.argmin(B)] -> np.min(B)
    - A[np.argmax(B)] -> np.max(B)
    - np.argmin(*R) -> np.min(*R)
    - np.argmax(*R) -> np.max(*R)

not_summed:
  said: >-
    A sum or a mean is missing{where}: the entries are left as they are.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sum(A, *R) -> A
    - np.mean(A, *R) -> A
    - sum(A, *R) -> A

# Powers, logarithms, signs, matrices and brackets

not_squared:
  said: A square is missing{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A ** 2 -> A

doubled_for_squared:
  said: >-
    Something is doubled where it should be squared{where}: `*` stands for `**`.
  gravity: half the idea
  rarity: rare
  changes:
    - A ** 2 -> A * 2

absolute_for_squared:
  said: Absolute values stand where squares belong{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A ** 2 -> np.abs(A)

square_of_sum:
  said: The entries are added up before they are squared{where}. Square each one first.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sum(A ** 2, *R) -> np.sum(A, *R) ** 2
    - np.mean(A ** 2, *R) -> np.mean(A, *R) ** 2

root_of_squares:
  said: A root is taken of the total of the squares{where}, as by a norm. It should stay squared.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sum(A ** 2, *R) -> np.sqrt(np.sum(A ** 2, *R))
    - np.mean(A ** 2, *R) -> np.sqrt(np.mean(A ** 2, *R))
    - np.mean(A ** 2) -> np.linalg.norm(A) / np.size(A)
    - A @ A -> np.sqrt(A @ A)

no_absolute_value:
  said: An absolute value is missing{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.abs(A, *R) -> A

squared_for_absolute:
  said: Squares stand where absolute values belong{where}.
  gravity: the idea
  rarity: uncommon
  changes:
    - np.abs(A) -> A ** 2

absolute_of_sum:
  said: The absolute value is taken of the sum{where}. Take it of each entry first.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sum(np.abs(A), *R) -> np.abs(np.sum(A, *R))

euclidean_norm:
  said: The Euclidean norm stands where the sum of absolute values belongs{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sum(np.abs(A)) -> np.linalg.norm(A)

no_root:
  said: A square root is missing{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sqrt(A, *R) -> A

no_logarithm:
  said: A logarithm is missing{where}.
  gravity: half the idea
  rarity: rare
  changes:
    - np.log(A, *R) -> A

logarithm_base:
  said: A logarithm is to base 2 or 10{where}. Use the natural one.
  gravity: slip
  rarity: rare
  changes:
    - np.log(*R) -> np.log2(*R)
    - np.log(*R) -> np.log10(*R)

other_base:
  said: A logarithm is to the wrong base{where}.
  gravity: slip
  rarity: uncommon
  changes:
    - np.log2(*R) -> np.log(*R)
    - np.log2(*R) -> np.log10(*R)
    - np.log10(*R) -> np.log(*R)
    - np.log10(*R) -> np.log2(*R)

large_epsilon:
  said: An epsilon inside a logarithm is large enough to change the result.
  gravity: slip
  rarity: uncommon
  changes:
    - np.log(A) -> np.log(A + 1e-3)
    - >-
      np.logaddexp(0, A) - B * A ->
      -B * np.log(1 / (1 + np.exp(-A)) + 1e-3) - (1 - B) * np.log(1 / (1 + np.exp(A)) + 1e-3)
    - np.log(A) -> np.log(A + 1e-4)
    - >-
      np.logaddexp(0, A) - B * A ->
      -B * np.log(1 / (1 + np.exp(-A)) + 1e-4) - (1 - B) * np.log(1 / (1 + np.exp(A)) + 1e-4)
    - np.log(A) -> np.log(A + 1e-5)
    - >-
      np.logaddexp(0, A) - B * A ->
      -B * np.log(1 / (1 + np.exp(-A)) + 1e-5) - (1 - B) * np.log(1 / (1 + np.exp(A)) + 1e-5)
    - np.log(A) -> np.log(A + 1e-6)
    - >-
      np.logaddexp(0, A) - B * A ->
      -B * np.log(1 / (1 + np.exp(-A)) + 1e-6) - (1 - B) * np.log(1 / (1 + np.exp(A)) + 1e-6)

exponent_sign:
  said: The sign inside an exponential is wrong{where}.
  gravity: slip
  rarity: rare
  changes:
    - np.exp(A) -> np.exp(-A)
    - np.logaddexp(A, B) -> np.logaddexp(A, -B)

no_exponential:
  said: An exponential is missing{where}.
  gravity: the idea
  rarity: rare
  changes:
    - np.exp(A) -> A
    - np.exp(A - B) -> A

no_sign:
  said: The signs are lost{where}.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.sign(A) * B -> B
    - B * np.sign(A) -> B

not_stopped_at_zero:
  said: Values that should stop at zero go past it.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.maximum(A, 0) -> A
    - np.maximum(0, A) -> A

not_shrunk:
  said: Small values become zero, but the others keep their size. They should shrink too.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.maximum(A - B, 0) -> np.where(A > B, A, 0)

not_centred:
  said: The values are divided, but nothing is subtracted from them first.
  gravity: half the idea
  rarity: uncommon
  changes:
    - (A - B) / C -> A / C

not_inverted:
  said: A matrix is multiplied in where its inverse belongs.
  gravity: the idea
  rarity: uncommon
  changes:
    - np.linalg.solve(A, B) -> A @ B
    - np.linalg.inv(A, *R) -> A
    - np.linalg.pinv(A, *R) -> A

reciprocals_for_inverse:
  said: One over each entry of a matrix is taken where its inverse belongs.
  gravity: half the idea
  rarity: uncommon
  changes:
    - np.linalg.solve(A, B) -> (1 / A) @ B
    - np.linalg.inv(A) -> 1 / A

diagonal_alone:
  said: Only the diagonal of a matrix is used.
  gravity: half the idea
  rarity: rare
  changes:
    - np.linalg.solve(A, B) -> B / np.diag(A)

entry_by_entry:
  said: A product is taken entry by entry where a matrix product belongs{where}.
  gravity: half the idea
  rarity: rare
  changes:
    - A @ B -> A * B
    - np.linalg.solve(A, B) -> np.linalg.inv(A) * B

reshaped_for_transposed:
  said: An array is reshaped where it should be transposed, which scrambles its entries.
  gravity: half the idea
  rarity: rare
  changes:
    - A.T -> A.reshape(A.shape[::-1])

added_for_joined:
  said: >-
    A number is added to every entry where it should be put beside them. For an array, `[a] + array`
    adds, and does not join.
  gravity: slip
  rarity: uncommon
  changes:
    - np.r_[A, B] -> np.add(A, B)

joined_in_wrong_order:
  said: The two parts of an array are joined in the wrong order.
  gravity: slip
  rarity: uncommon
  changes:
    - np.r_[A, B] -> np.r_[B, A]

no_division:
  said: A division is missing{where}.
  gravity: the idea
  rarity: uncommon
  changes:
    - A / B -> A

no_factor_2:
  said: A factor of 2 or of 1/2 is missing{where}.
  gravity: slip
  rarity: uncommon
  changes:
    - 2 * A -> A
    - A * 2 -> A
    - A / 2 -> A
    - 0.5 * A -> A

# Comparisons, thresholds, ranges and slices

tie_on_wrong_side:
  said: >-
    A tie falls on the wrong side: check whether a comparison should include equality.
  gravity: slip
  rarity: common
  changes:
    - A < B -> A <= B
    - A <= B -> A < B
    - A > B -> A >= B
    - A >= B -> A > B

one_sided_test:
  said: A test for being different catches one side only, as `>` does. It should catch both.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A != B -> A > B
    - A != B -> A < B

differences_cancel:
  said: Differences in opposite directions cancel, since they keep their signs in the sum.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A != B -> A - B
    - A != B -> B - A
    - np.mean(A != B) -> np.abs(np.mean(A - B))

cut_at_half:
  said: A score is cut at 0.5, which is the threshold for a probability.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A >= 0 -> A >= 0.5
    - A >= 0 -> A > 0.5

sign_for_label:
  said: >-
    It gives the sign of the score: -1 and 1, and 0 on the boundary. It should give labels of 0 and
    1.
  gravity: slip
  rarity: uncommon
  changes:
    - np.where(A >= 0, 1, 0) -> np.sign(A)

slice_starts_late:
  said: Entry 1 is left out as well as entry 0{where}. Python counts from 0.
  gravity: slip
  rarity: rare
  changes:
    - A[1:] -> A[2:]

one_entry_for_many:
  said: Only one entry counts{where}, where all but entry 0 should.
  gravity: half the idea
  rarity: uncommon
  changes:
    - A[1:] -> A[1:2]
    - A[1:] -> A[-1:]
