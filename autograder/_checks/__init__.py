"""Tolerances, gradient checks and diagnosis. Students get a copy, so it needs NumPy alone."""
