"""Starts a course or an assignment."""
