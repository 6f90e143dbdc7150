"""Checks, comparison and diagnosis. Students get a copy as `hwcheck`, so it needs only NumPy."""
