"""Runs a course's unittest or pytest tests, one at a time."""
