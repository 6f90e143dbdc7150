"""Runs another tool's tests beside the student's objects. There is one file for each tool."""
