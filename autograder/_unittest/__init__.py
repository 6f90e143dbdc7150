"""Reads a course whose tests are written for unittest, with gradescope-utils or not, or pytest."""
