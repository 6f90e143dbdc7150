"""Proves, before a release, that the checks pass right answers and catch wrong ones."""
