"""Explains a wrong answer by the smallest edits that make it right. `search.py` is the way in."""
