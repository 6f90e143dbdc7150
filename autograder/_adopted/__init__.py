"""What all adopted assignments share: those that were written for another tool, and are graded as
they are. Their own tests decide the score, and their solution explains a failure.
"""
