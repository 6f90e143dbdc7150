"""Reads an assignment that `otter assign` or `otter generate` made."""
