"""Runs an otter assignment's notebook, and its tests' source, as a kernel under otter would."""
