"""Holds only the name by which zips of version 1.0 load the otter plugin."""
