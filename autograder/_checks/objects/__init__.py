"""Lets an instructor's code use an answer's objects, which stay where they are.

`proxy.py` is the instructor's side, and `holder.py` the answer's.
"""
