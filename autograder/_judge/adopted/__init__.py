"""Grades a submission to an adopted assignment, whose tests run beside the answers."""
