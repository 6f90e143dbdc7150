"""Reads an nbgrader assignment, and scores its tests by nbgrader's rules. It needs no nbgrader."""
