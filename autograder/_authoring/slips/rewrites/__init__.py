"""The edits of the reference that one pattern describes.

A student reads the wording, so it says what is wrong and never quotes the reference. `{where}`
becomes words such as " in the term with `lam`".
"""

from . import boundaries, formulas, statistics

# Of two that give the same results, the earlier one is named.
REWRITES = [*statistics.REWRITES, *formulas.REWRITES, *boundaries.REWRITES]
