"""Pairs of students whose work is alike in ways that are rare in their class."""

from .stored import Pair, Reason, read_pairs

__all__ = ["Pair", "Reason", "read_pairs"]
