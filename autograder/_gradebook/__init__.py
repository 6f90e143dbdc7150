"""Grades, worked out from stored records. Nothing here reads a file, a clock or students' code."""
