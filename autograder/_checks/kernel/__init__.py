"""Runs a notebook as a kernel does: for the grader, for an otter zip and for the hand-in cell."""
