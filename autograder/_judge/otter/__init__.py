"""The second kind of check: an otter assignment's tests, whose source runs beside the answers."""
