"""Pairs of students whose work is alike in ways that are rare in their class."""
