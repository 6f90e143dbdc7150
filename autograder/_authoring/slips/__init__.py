"""Explains a wrong answer as the reference with up to three slips. `search.py` is the way in."""
