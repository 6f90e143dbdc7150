"""Runs a notebook as a kernel does: for the grader, and for the hand-in cell."""
