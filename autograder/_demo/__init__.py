"""A synthetic class, graded by the real engine."""
