"""Reads Python code without running it: its statements, their names, and each answer's outline."""
