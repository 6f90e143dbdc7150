"""Names the cause of a wrong answer. `rules.py` lists the rules in the order they are tried."""
